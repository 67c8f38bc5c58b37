package pattern

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
)

// patternMatch is the command `pattern match`.
type patternMatch struct {
	*app.App
	text                  textFlags
	output, trace         string
	ids, lines, unmatched bool

	index    text.Index
	sequence sequenceIDs
}

// matches calls a function with the matches of each batch, and the number of the lines before it.
type matches func(each func(before uint64, batch []client.Match) error) error

func matchCommand(a *app.App) *cobra.Command {
	m := &patternMatch{App: a}
	m.text.BatchBytes = text.LargeBatch
	cmd := &cobra.Command{
		Use:   "match MODEL FILE",
		Short: "Give each line's pattern and the values of its variables",
		Long: `Print a JSON object for each line:
{"pattern":"job <+> left","values":["7"],"fields":{"job":"7"}}

The most specific pattern wins, and it is null if none matches. With the pattern,
the values spell the line. The fields are the values under their names, without
padding. If a value is not UTF-8, "values_base64" gives them all without loss.`,
		Example: `  conjecture pattern match model.json today.log -o today.csv
  tail -f server.log | conjecture pattern match model.json - --unmatched
  conjecture pattern match model.json shop.log --trace order | conjecture dfa learn - -o flow.svg`,
		Args: app.Takes("MODEL", "FILE"),
		RunE: m.run,
	}
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVarP(&m.output, "output", "o", "", "write to `FILE`: a table with a column for each field if it ends in .csv")
	flags.BoolVar(&m.unmatched, "unmatched", false, "print only the lines that no pattern matches")
	flags.StringVar(&m.trace, "trace", "", "print a table of events for dfa learn, with a trace for each value of `FIELD`")
	flags.BoolVar(&m.ids, "ids", false, `add each pattern's "id"`)
	flags.BoolVar(&m.lines, "lines", false, `add each "line" itself`)
	m.text.addFlags(cmd)
	return cmd
}

func (m *patternMatch) run(cmd *cobra.Command, args []string) error {
	if m.unmatched && m.trace != "" {
		return app.UsageError(cmd, errors.New("--unmatched cannot go with --trace"))
	}
	ext := files.Ext(m.output)
	if ext != "" && ext != ".csv" && ext != ".json" && ext != ".jsonl" && !m.unmatched {
		return fmt.Errorf("%s: matches are written as .csv or as .jsonl", m.output)
	}
	c, models, err := patternModels(cmd.Context(), m.App, args[:1], args[1])
	err = cmp.Or(err, app.CheckOutput(m.output, args...))
	if err != nil {
		return err
	}
	m.text.Records = models[0].Records
	m.text.Hint = m.hint
	m.text.OnID = m.sequence.push
	all := func(each func(uint64, []client.Match) error) error {
		var done uint64
		return c.MatchAll(cmd.Context(), models[0], m.text.source(args[1], false).Batches(cmd.Context(), &m.index), func(batch []client.Match) error {
			done += uint64(len(batch))
			return cmp.Or(each(done-uint64(len(batch)), batch), m.Out.Flush())
		})
	}
	if m.unmatched && ext != ".csv" {
		return m.writeUnmatched(all)
	}
	return m.WriteTo(m.output, func(w io.Writer) error {
		switch {
		case m.trace != "":
			return m.writeEvents(w, models[0], all)
		case ext == ".csv":
			return m.writeTable(w, all)
		}
		return m.writeJSON(w, all)
	})
}

func (m *patternMatch) hint(message string) { m.Notef("%s", message) }

// writeUnmatched prints the lines that no pattern matches, so that `pattern learn` can read them.
func (m *patternMatch) writeUnmatched(all matches) error {
	return StreamLines(m.App, m.output, func(emit func(string) error) error {
		return all(func(_ uint64, batch []client.Match) (err error) {
			ids := m.sequence.pop(len(batch))
			for i, match := range batch {
				record := []string{match.Line}
				switch {
				case match.Pattern != nil:
					continue
				case m.JSON:
				case ids != nil:
					record = []string{">" + ids[i], match.Line}
				default:
					record = strings.Split(match.Line, "\n")
				}
				for _, line := range record {
					err = cmp.Or(err, emit(line))
				}
			}
			return err
		})
	})
}
