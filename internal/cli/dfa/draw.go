package dfa

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// pictureFlags say which paths a picture hides.
type pictureFlags struct {
	minCount uint64
	minShare float64
}

func (f *pictureFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().Uint64Var(&f.minCount, "min-count", 0, "in an .svg, hide the paths that the sample takes fewer than `N` times")
	cmd.Flags().Float64Var(&f.minShare, "min-share", 0, "the same as a `SHARE` of the sample's words, such as 0.05")
}

// save is SaveAutomaton, with the flags applied to a picture.
func (f pictureFlags) save(a *app.App, path string, model *dfav1.Model) error {
	if !isPicture(path) {
		return SaveAutomaton(a, path, model)
	}
	return f.saveSVG(context.Background(), a, path, model)
}

func (f pictureFlags) saveSVG(ctx context.Context, a *app.App, path string, model *dfav1.Model) error {
	return saveDrawing(ctx, a, path, &dfav1.DrawRequest{Model: model, MinCount: f.minCount, MinShare: f.minShare})
}

// check refuses flags that no output would use.
func (f pictureFlags) check(outputs []string) error {
	if f != (pictureFlags{}) && !slices.ContainsFunc(outputs, isPicture) {
		return errors.New("--min-count and --min-share need a picture: add -o FILE.svg")
	}
	return nil
}

func drawCommand(a *app.App) *cobra.Command {
	var outputs []string
	var picture pictureFlags
	var dot dotFlags
	cmd := &cobra.Command{
		Use:   "draw MODEL",
		Short: "Draw a model as it is, or convert it",
		Long: `Write a model as an SVG picture, or in the format of each file that -o names.

Unlike minimize, it keeps the model's states and counts. A model learned from
positives alone has counts, which the picture shows as widths and labels.`,
		Example: `  conjecture dfa draw process.json --min-share 0.05 -o process.svg
  conjecture dfa draw tls.dot -o tls.svg -o tls.gv`,
		Args: app.Takes("MODEL"),
		RunE: func(cmd *cobra.Command, args []string) error {
			if err := checkModelOutputs(outputs); err != nil {
				return err
			}
			_, model, err := withModel(cmd.Context(), a, args[0], dot, outputs...)
			if err != nil {
				return err
			}
			if len(outputs) == 0 {
				return picture.saveSVG(cmd.Context(), a, "-", model)
			}
			if err := picture.check(outputs); err != nil {
				return err
			}
			for _, path := range outputs {
				err = cmp.Or(err, picture.save(a, path, model))
			}
			return err
		},
	}
	cmd.Flags().StringArrayVarP(&outputs, "output", "o", nil, "write to `FILE`.svg, .gv, .dot or .json, not SVG to standard output; may be repeated")
	picture.addFlags(cmd)
	dot.addFlags(cmd)
	return cmd
}

func checkModelOutputs(paths []string) error {
	for _, path := range paths {
		if _, err := drawingFormat(path); err != nil {
			return err
		}
	}
	return nil
}
