// Conjecture-pattern serves the pattern service alone.
package main

import (
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/services/pattern"
)

func main() {
	server.Main(server.Command("conjecture-pattern", "Serve the pattern service over gRPC", "127.0.0.1:7352", pattern.Register))
}
