package cli

import (
	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/services/dfa"
	"github.com/conjecture-lab/conjecture/services/pattern"
)

func serveCommand() *cobra.Command {
	cmd := server.Command("serve", "Serve both services over gRPC", "127.0.0.1:7350", dfa.Register, pattern.Register)
	cmd.Example = server.Example("conjecture serve")
	return cmd
}
