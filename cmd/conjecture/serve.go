package main

import (
	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/services/dfa"
	"github.com/conjecture-lab/conjecture/services/pattern"
)

// services is what `serve` offers, and what a command without --server runs in process.
var services = []server.Service{dfa.Register, pattern.Register}

func serveCommand() *cobra.Command {
	cmd := server.Command("serve", "Serve both services over gRPC", "127.0.0.1:7350", services...)
	cmd.Example = server.Example("conjecture serve")
	return cmd
}
