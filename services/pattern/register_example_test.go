package pattern_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"google.golang.org/grpc"

	"github.com/conjecture-lab/conjecture/client"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern"
)

func ExampleRegister() {
	server := grpc.NewServer()
	pattern.Register(server)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		log.Fatal(err)
	}
	go func() { _ = server.Serve(listener) }()
	defer server.Stop()

	c, err := client.Dial(listener.Addr().String())
	if err != nil {
		log.Fatal(err)
	}
	defer c.Close()
	lines := &patternv1.Examples{Lines: []string{"job 17 done", "job 4 done", "job 230 done"}}
	conjecture, err := c.Patterns().Infer(context.Background(), nil, lines)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(conjecture.Model.Patterns[0].Text)
	// Output: job <+> done
}
