// Conjecture-dfa serves the DFA service alone.
package main

import (
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/services/dfa"
)

func main() {
	server.Main(server.Command("conjecture-dfa", "Serve the DFA service over gRPC", "127.0.0.1:7351", dfa.Register))
}
