package cli

import (
	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/server"
)

func serveCommand() *cobra.Command {
	cmd := server.Command("serve", "Serve both services over gRPC", "127.0.0.1:7350", app.Services...)
	cmd.Example = server.Example("conjecture serve")
	return cmd
}
