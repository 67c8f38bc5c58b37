package pattern

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"slices"
	"strconv"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// shownPattern is how many characters of a pattern or a line are printed for people.
const shownPattern = 1000

// loadPatterns reads a model, or takes it out of what `pattern learn --json` prints. The service checks it.
func loadPatterns(ctx context.Context, path string) (*patternv1.Model, error) {
	data, err := files.Read(ctx, path)
	if err != nil {
		return nil, err
	}
	var conjecture struct{ Model json.RawMessage }
	model := new(patternv1.Model)
	err = files.ParseMessage(path, data, model)
	if err != nil && json.Unmarshal(data, &conjecture) == nil && conjecture.Model != nil {
		err = files.ParseMessage(path, conjecture.Model, model)
	}
	return model, err
}

func SavePatterns(a *app.App, path string, model *patternv1.Model) error {
	return a.WriteTo(path, func(w io.Writer) error { return files.WriteMessage(w, model) })
}

func showPattern(text string) string {
	if text == "" {
		return "(the empty line)"
	}
	return safe.Line(safe.Short(text, shownPattern))
}

// PrintPatternConjecture prints a conjecture for people, the most frequent pattern first.
func PrintPatternConjecture(a *app.App, c client.PatternConjecture) {
	patterns := slices.Clone(c.GetModel().GetPatterns())
	counts := c.Counts.GetLines()
	a.Printf("%s, learned from %s\n", app.Counted(len(patterns), "pattern"), app.Counted(c.Counts.GetTotal(), "line"))
	a.Printf("Guarantee: %s\n", safe.Line(c.GetGuarantee().GetSummary()))
	if len(patterns) == 0 {
		return
	}
	slices.SortStableFunc(patterns, func(p, q *patternv1.Pattern) int { return cmp.Compare(counts[q.Id], counts[p.Id]) })
	width := max(len("lines"), len(strconv.FormatUint(counts[patterns[0].Id], 10)))
	a.Printf("\n%*s  pattern\n", width, "lines")
	for _, p := range patterns {
		note := ""
		if p.Pinned {
			note = "  (pinned)"
		}
		a.Printf("%*d  %s%s\n", width, counts[p.Id], showPattern(p.Text), note)
	}
}

// printChanges prints the patterns that have gone and those that have come.
func printChanges(a *app.App, before, after *patternv1.Model) {
	missing := func(sign string, from, in *patternv1.Model) {
		ids := map[string]bool{}
		for _, p := range in.GetPatterns() {
			ids[p.Id] = true
		}
		for _, p := range from.GetPatterns() {
			if !ids[p.Id] {
				a.Printf("  %s %s\n", sign, showPattern(p.Text))
			}
		}
	}
	missing("-", before, after)
	missing("+", after, before)
}

// printPatternJSON prints a conjecture's fields, and its counts beside them.
func printPatternJSON(a *app.App, c client.PatternConjecture, changes, model bool) error {
	var fields map[string]json.RawMessage
	conjecture, err := app.ProtoJSON{Message: c.Conjecture}.MarshalJSON()
	if err == nil {
		err = json.Unmarshal(conjecture, &fields)
	}
	if err == nil {
		fields["counts"], err = app.ProtoJSON{Message: c.Counts}.MarshalJSON()
	}
	if err != nil {
		return err
	}
	if !changes {
		delete(fields, "changes")
	}
	if !model {
		delete(fields, "model")
	}
	return a.PrintJSON(fields)
}
