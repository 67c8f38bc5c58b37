// Package pattern holds the commands under "conjecture pattern".
package pattern

import (
	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/cli/app"
)

// Command returns the group.
func Command(a *app.App) *cobra.Command {
	return app.Group("pattern", "Learn and match patterns in lines of text",
		learnCommand(a),
		matchCommand(a),
		diffCommand(a),
		compareCommand(a),
		includesCommand(a),
		sampleCommand(a),
		exportCommand(a),
	)
}
