package pattern_test

import (
	"fmt"
	"maps"
	"os/exec"
	"regexp"
	"testing"

	"github.com/elastic/go-grok"

	"github.com/conjecture-lab/conjecture/client"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

func exportClient(t *testing.T) *client.Patterns {
	services, err := embedded.Start(embedded.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { services.Close() })
	return services.Patterns()
}

func exported(t *testing.T, c *client.Patterns, model *patternv1.Model, syntax patternv1.Syntax) []*patternv1.Expression {
	t.Helper()
	expressions, err := c.Export(t.Context(), model, syntax)
	if err != nil {
		t.Fatal(err)
	}
	return expressions
}

// capturer returns a line's fields, or nil if it does not match.
type capturer func(line string) map[string]string

func compileRE2(_ *testing.T, text string) capturer {
	re := regexp.MustCompile(text)
	return func(line string) map[string]string {
		groups := re.FindStringSubmatch(line)
		if groups == nil {
			return nil
		}
		fields := map[string]string{}
		for i := 1; i < len(groups); i++ {
			fields[re.SubexpNames()[i]] = groups[i]
		}
		return fields
	}
}

func compileGrok(t *testing.T, text string) capturer {
	g := grok.New()
	if err := g.Compile(text, true); err != nil {
		t.Fatalf("%s: %v", text, err)
	}
	return func(line string) map[string]string {
		if !g.MatchString(line) {
			return nil
		}
		fields, err := g.ParseString(line)
		if err != nil {
			t.Fatal(err)
		}
		return fields
	}
}

func TestExportsCaptureWhatMatchGives(t *testing.T) {
	var lines []string
	for i := range 60 {
		stamp := fmt.Sprintf("Mar %2d 10:%02d:01 node%d", 1+i%28, i, i%3)
		lines = append(lines,
			fmt.Sprintf("%s sshd[%d]: Accepted key for u%d from 10.0.0.%d port %d", stamp, 100+i, i*7, i, 4000+i),
			fmt.Sprintf("%s cron[%d]: job (%d%%{done}) wrote /var/tmp/f%d.txt in %d.5 s", stamp, 300+i, i, i, i),
			fmt.Sprintf("2026-03-01T10:%02d:00Z \x1b[32mINFO\x1b[0m  cache holds %d entries", i, i*31))
	}
	c := exportClient(t)
	for _, config := range []*patternv1.Config{{}, {MaxPatterns: 3}, {Unit: patternv1.Unit_UNIT_TOKEN}} {
		learned, err := c.Infer(t.Context(), config, &patternv1.Examples{Lines: lines})
		if err != nil {
			t.Fatal(err)
		}
		matches, err := c.Match(t.Context(), learned.Model, lines...)
		if err != nil {
			t.Fatal(err)
		}
		for syntax, compile := range map[patternv1.Syntax]func(*testing.T, string) capturer{
			patternv1.Syntax_SYNTAX_RE2: compileRE2, patternv1.Syntax_SYNTAX_GROK: compileGrok,
		} {
			var capturers []capturer
			for _, e := range exported(t, c, learned.Model, syntax) {
				capturers = append(capturers, compile(t, e.Text))
			}
			for _, m := range matches {
				want := map[string]string{}
				for i, name := range m.Names {
					want[name] = m.Fields[i]
				}
				var got map[string]string
				for i := 0; i < len(capturers) && got == nil; i++ {
					got = capturers[i](m.Line)
				}
				empty := func(_, value string) bool { return value == "" } // which grok leaves out
				maps.DeleteFunc(got, empty)
				maps.DeleteFunc(want, empty)
				if len(want) == 0 || !maps.Equal(got, want) {
					t.Fatalf("%v with %v on %q: got %q, want %q", syntax, config, m.Line, got, want)
				}
			}
		}
	}
}

func TestLoki(t *testing.T) {
	c := exportClient(t)
	stamp := &patternv1.Variable{Gap: 1, Name: "time", Type: patternv1.Type_TYPE_TIME, Strict: true}
	for text, want := range map[string]string{
		"[<+>] <+> took <+> ms":  "[<time>] <value_2> took <value_3> ms",
		"<+> <+> sshd[<+>]: bye": "<_> sshd[<value_3>]: bye",
		"<+> <+> is ready":       "",
		"[<+>] sent <b><+></b>":  "",
	} {
		model := &patternv1.Model{Patterns: []*patternv1.Pattern{{Text: text, Variables: []*patternv1.Variable{stamp}}}}
		if got := exported(t, c, model, patternv1.Syntax_SYNTAX_LOKI)[0]; got.Text != want || (got.Omitted != "") != (want == "") {
			t.Errorf("%s: got %v, want %q", text, got, want)
		}
	}
}

func TestGlobsHoldUnderExtglob(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("there is no bash")
	}
	c := exportClient(t)
	for text, lines := range map[string][2]string{
		"call <+>(ok)": {"call f(ok)", "call f"},
		"<*>(a|b)":     {"x(a|b)", "ab"},
		"!(x) @(y)<*>": {"!(x) @(y)", "z y"},
		"+(1)<*>":      {"+(1)", "11"},
	} {
		glob := exported(t, c, client.NewPatternModel(text), patternv1.Syntax_SYNTAX_GLOB)[0].Text
		const script = `[[ $2 == $1 ]] && [[ $3 != $1 ]]`
		if err := exec.Command("bash", "-O", "extglob", "-c", script, "-", glob, lines[0], lines[1]).Run(); err != nil {
			t.Errorf("%s must match the first of %q alone: %v", glob, lines, err)
		}
	}
}
