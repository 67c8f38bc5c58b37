package client_test

import (
	"log"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

// dial stands for client.Dial("localhost:7350") in the examples.
func dial() *client.Client {
	own, err := embedded.Start(embedded.Options{})
	if err != nil {
		log.Fatal(err)
	}
	return own.Client
}
