package dfa

import (
	"bufio"
	"encoding/json"
	"fmt"
	"math"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// tracePrinter writes verdicts, and counts them.
type tracePrinter struct {
	asJSON                   bool
	traces, unusual, dropped uint64
}

// traceLine is a line of --json.
type traceLine struct {
	Anomalous bool    `json:"anomalous"`
	Trace     string  `json:"trace,omitempty"`
	Line      int     `json:"line,omitempty"`
	Score     float64 `json:"score"`
	Dropped   bool    `json:"dropped,omitempty"`
	*anomalyFields
}

type anomalyFields struct {
	Anomaly     string      `json:"anomaly"`
	Step        uint64      `json:"step"`
	Symbol      *string     `json:"symbol"`
	Expected    []string    `json:"expected"`
	EndExpected bool        `json:"endExpected"`
	Counts      []countLine `json:"counts,omitempty"`
}

type countLine struct {
	Symbol   *string `json:"symbol"`
	Count    uint32  `json:"count"`
	Expected uint32  `json:"expected"`
}

var anomalyNames = map[dfav1.Anomaly]string{
	dfav1.Anomaly_ANOMALY_NEW_STEP:  "new-step",
	dfav1.Anomaly_ANOMALY_RARE_STEP: "rare-step",
	dfav1.Anomaly_ANOMALY_COUNTS:    "counts",
}

// print takes the line on which a word starts, or 0. An error sticks to w until the flush.
func (p *tracePrinter) print(w *bufio.Writer, v *dfav1.TraceVerdict, line int) {
	p.traces++
	if v.Anomalous {
		p.unusual++
	}
	if v.Dropped {
		p.dropped++
	}
	switch {
	case p.asJSON:
		encoder := json.NewEncoder(w)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(newTraceLine(v, line))
	case v.Anomalous && v.Trace != "":
		fmt.Fprintf(w, "trace %s, step %d: %s (score %.1f)\n", shownSymbol(v.Trace), v.Step, describeAnomaly(v), v.Score)
	case v.Anomalous:
		fmt.Fprintf(w, "line %d, step %d: %s (score %.1f)\n", line, v.Step, describeAnomaly(v), v.Score)
	}
}

func newTraceLine(v *dfav1.TraceVerdict, line int) *traceLine {
	l := &traceLine{Anomalous: v.Anomalous, Trace: v.Trace, Line: line, Score: math.Round(100*v.Score) / 100, Dropped: v.Dropped}
	if v.Anomalous {
		l.anomalyFields = &anomalyFields{
			Anomaly: anomalyNames[v.Anomaly], Step: v.Step, Symbol: v.Symbol, Expected: append([]string{}, v.Expected...), EndExpected: v.EndExpected,
		}
		for _, c := range v.Counts {
			l.Counts = append(l.Counts, countLine{c.Symbol, c.Count, c.Expected})
		}
	}
	return l
}

func shownSymbol(name string) string { return safe.Short(safe.Symbol(name), shownWord) }

func describeAnomaly(v *dfav1.TraceVerdict) string {
	var parts []string
	if v.Anomaly == dfav1.Anomaly_ANOMALY_COUNTS {
		for _, c := range v.Counts {
			name := "other symbols"
			if c.Symbol != nil {
				name = shownSymbol(*c.Symbol)
			}
			parts = append(parts, fmt.Sprintf("%d of %s, not %d", c.Count, name, c.Expected))
		}
		return "unusual counts: " + strings.Join(parts, "; ")
	}
	step := "the end"
	if v.Symbol != nil {
		step = shownSymbol(*v.Symbol)
	}
	for _, name := range v.Expected {
		parts = append(parts, shownSymbol(name))
	}
	if v.EndExpected {
		parts = append(parts, "the end")
	}
	what := step + " is new here"
	if v.Anomaly == dfav1.Anomaly_ANOMALY_RARE_STEP {
		what = step + " is rare here"
	}
	if len(parts) == 0 {
		return what
	}
	return what + ", expected " + strings.Join(parts, " or ")
}
