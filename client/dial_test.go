package client_test

import (
	"log"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/services/dfa"
	"github.com/conjecture-lab/conjecture/services/pattern"
)

// dial stands for client.Dial("localhost:7350") in the examples.
func dial() *client.Client {
	own, err := server.StartInProcess(limits.Default(), dfa.Register, pattern.Register)
	if err != nil {
		log.Fatal(err)
	}
	return own.Client
}
