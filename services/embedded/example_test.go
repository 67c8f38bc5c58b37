package embedded_test

import (
	"context"
	"fmt"
	"log"
	"net"
	"os"
	"path/filepath"

	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/client"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func ExampleStart() {
	c, err := embedded.Start(embedded.Options{})
	check(err)
	defer c.Close()

	lines := &patternv1.Examples{Lines: []string{"job 17 done", "job 4 done", "job 230 done"}}
	conjecture, err := c.Patterns().Infer(context.Background(), nil, lines)
	check(err)
	fmt.Println(conjecture.Model.Patterns[0].Text)
	// Output: job <+> done
}

func ExampleRegister() {
	folder, err := os.MkdirTemp("", "example")
	check(err)
	defer os.RemoveAll(folder)

	server := grpc.NewServer()
	services, err := embedded.Register(server, embedded.Options{
		Store:  filepath.Join(folder, "studies.db"),
		Limits: embedded.Limits{Memory: 1 << 30},
	})
	check(err)
	defer services.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(err)
	go func() { check(server.Serve(listener)) }()
	defer server.GracefulStop()
	defer services.Drain()

	c, err := client.Dial(listener.Addr().String())
	check(err)
	defer c.Close()
	stream, err := c.DFA().Learn(context.Background(), nil, client.DFAOptions{Study: "pairs"})
	check(err)
	check(stream.AddText("ab", true))
	check(stream.AddText("a", false))
	_, err = stream.Close()
	check(err)
	study, err := c.Study(context.Background(), "pairs")
	check(err)
	fmt.Println(study.Name, "holds", study.Examples, "examples")
	// Output: pairs holds 2 examples
}
