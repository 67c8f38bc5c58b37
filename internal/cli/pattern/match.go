package pattern

import (
	"bufio"
	"bytes"
	"encoding/base64"
	"encoding/json"
	"slices"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func matchCommand(a *app.App) *cobra.Command {
	flags := textFlags{text.Options{BatchBytes: text.LargeBatch}}
	printer := newMatchPrinter()
	cmd := &cobra.Command{
		Use:   "match MODEL FILE",
		Short: "Give each line's pattern and the values of its variables",
		Long: `Print a JSON object for each line: {"pattern":"a <+>","values":["b"]}.

The most specific pattern wins, and it is null if none matches. If a value is
not UTF-8, "values_base64" gives all the line's values without loss.`,
		Example: `  conjecture pattern match model.json today.log
  tail -f server.log | conjecture pattern match model.json - | grep '"pattern":null'`,
		Args: app.Takes("MODEL", "FILE"),
		RunE: func(cmd *cobra.Command, args []string) error {
			c, models, err := patternModels(a, cmd.Context(), args[:1], args[1])
			if err != nil {
				return err
			}
			batches := flags.source(args[1], false).Batches(cmd.Context(), nil)
			return c.MatchAll(cmd.Context(), models[0], batches, func(matches []client.Match) error {
				printer.print(a.Out, matches)
				return a.Out.Flush()
			})
		},
	}
	cmd.Flags().BoolVar(&printer.ids, "ids", false, `add each pattern's "id"`)
	cmd.Flags().BoolVar(&printer.lines, "lines", false, `add each "line" itself`)
	flags.addFlags(cmd)
	return cmd
}

// matchPrinter writes matches as JSON Lines. Reflection would take longer than matching does.
type matchPrinter struct {
	ids, lines bool
	openings   map[*patternv1.Pattern]string // up to the first value
	out        []byte
	quoted     bytes.Buffer
	encoder    *json.Encoder
}

func newMatchPrinter() *matchPrinter {
	p := &matchPrinter{openings: map[*patternv1.Pattern]string{nil: `{"pattern":null,"values":[`}}
	p.encoder = json.NewEncoder(&p.quoted)
	p.encoder.SetEscapeHTML(false)
	return p
}

func (p *matchPrinter) print(w *bufio.Writer, matches []client.Match) {
	const writeBytes = 128 << 10
	out := p.out[:0]
	for i := range matches {
		out = p.appendMatch(out, &matches[i])
		if len(out) >= writeBytes || i == len(matches)-1 {
			_, _ = w.Write(out) // the error sticks until the flush
			out = out[:0]
		}
	}
	p.out = out
}

func (p *matchPrinter) appendMatch(out []byte, m *client.Match) []byte {
	out = append(out, p.opening(m.Pattern)...)
	plain := true
	for i, value := range m.Values {
		if i > 0 {
			out = append(out, ',')
		}
		before := len(out)
		out = p.appendString(out, value)
		plain = plain && len(out) == before+len(value)+2
	}
	out = append(out, ']')
	if !plain && slices.ContainsFunc(m.Values, func(value string) bool { return !utf8.ValidString(value) }) {
		out = append(out, `,"values_base64":[`...)
		for _, value := range m.Values {
			out = append(base64.StdEncoding.AppendEncode(append(out, '"'), []byte(value)), '"', ',')
		}
		out[len(out)-1] = ']'
	}
	out = append(out, `,"fields":{`...)
	for i, name := range m.Names {
		if i > 0 {
			out = append(out, ',')
		}
		out = append(p.appendString(out, name), ':')
		out = p.appendString(out, m.Fields[i])
	}
	out = append(out, '}')
	if p.lines {
		out = p.appendString(append(out, `,"line":`...), m.Line)
	}
	return append(out, '}', '\n')
}

func (p *matchPrinter) opening(pattern *patternv1.Pattern) string {
	opening, known := p.openings[pattern]
	if !known {
		out := p.appendString([]byte(`{"pattern":`), pattern.Text)
		if p.ids {
			out = p.appendString(append(out, `,"id":`...), pattern.Id)
		}
		opening = string(out) + `,"values":[`
		p.openings[pattern] = opening
	}
	return opening
}

func (p *matchPrinter) appendString(out []byte, s string) []byte {
	for i := range len(s) {
		if b := s[i]; b < ' ' || b > '~' || b == '"' || b == '\\' {
			p.quoted.Reset()
			_ = p.encoder.Encode(s) // a string always encodes
			return append(out, p.quoted.Bytes()[:p.quoted.Len()-1]...)
		}
	}
	return append(append(append(out, '"'), s...), '"')
}
