// Package dfa holds the commands under "conjecture dfa".
package dfa

import (
	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/cli/app"
)

func Command(a *app.App) *cobra.Command {
	return app.Group("dfa", "Learn, apply and study finite automata",
		learnCommand(a),
		queryCommand(a),
		classifyCommand(a),
		evaluateCommand(a),
		monitorCommand(a),
		sampleCommand(a),
		checkCommand(a),
		presentCommand(a),
		compareCommand(a),
		diffCommand(a),
		minimizeCommand(a),
		drawCommand(a),
		regexCommand(a),
		orderCommand(a),
	)
}
