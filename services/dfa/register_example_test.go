package dfa_test

import (
	"context"
	"fmt"
	"log"
	"net"

	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa"
)

func ExampleRegister() {
	server := grpc.NewServer()
	dfa.Register(server)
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
	_, err = c.DFA().Infer(context.Background(), nil, &dfav1.Examples{List: []*dfav1.Example{
		{Text: "ab", Accept: new(true)},
		{Text: "ab", Accept: new(false)},
	}})
	fmt.Println(status.Code(err), status.Convert(err).Message())
	// Output: InvalidArgument example 2: the same word is both accepted and rejected (see example 1)
}
