// Package trust estimates how well an automaton does on words that it has not seen.
//
// Agreeing with the sample shows nothing, for a large enough automaton agrees with
// any. Compressing it does. An automaton is believed as far as its description is
// shorter than what it explains. What the sample cannot show is then taken off:
// after Good and Turing, a new word needs an unseen transition about as often as a
// word of the sample has one to itself.
//
// The DFA service takes the measures, and bench/trust fits the weights.
package trust

import (
	"fmt"
	"math"
)

// Level is a coarse verdict.
type Level int

// The levels, in order.
const (
	Unknown Level = iota
	Weak
	Fair
	Strong
)

// The least estimated accuracy of each level.
const (
	fairAccuracy   = 0.9
	strongAccuracy = 0.97
)

// baseBits are added to every description, so that a handful of examples convinces of nothing.
const baseBits = 4

// usualBits is the size of description against which others are small or large.
const usualBits = 200

// Measures say how an automaton stands to a sample.
type Measures struct {
	ModelBits float64 // describe the automaton
	LabelBits float64 // of the labels, which it explains
	WordBits  float64 // that it saves on the words, beyond a model of adjacent symbols
	// Lonely is the share of examples that alone use a transition, a final state or a
	// symbol. Of an acceptor's examples, only the positive ones count.
	Lonely float64
	// Scarcity is 1/(n+1) for n examples, averaged over the two labels of an acceptor.
	Scarcity float64
	// Exceptions is the share of examples that it merely lists, averaged likewise.
	Exceptions float64
	Chance     float64 // the accuracy of guessing
	Traces     bool    // an example has several outputs, and is right only if all are
}

// Weights turn measures into an estimate.
type Weights struct {
	Bias, Compression, Small float64 // of the log odds that the automaton is mostly right
	Words                    float64 // the worth of a bit saved on words, against one of labels
	Lonely                   float64
	// In traces, the lonely examples stand for more doubtful transitions the larger the machine is.
	LonelyTraces, LonelySize float64
	Scarcity                 float64
}

// Fitted are the weights that bench/trust found.
var Fitted = Weights{
	Bias: -0.68, Compression: 4.27, Small: 6.87, Words: 1.19, Lonely: 2.66, LonelyTraces: 1.76, LonelySize: 0.41, Scarcity: 2.49,
}

// belief returns the chance that the automaton is mostly right.
func (w Weights) belief(m Measures) float64 {
	size := m.ModelBits + baseBits
	explained := max(m.LabelBits+w.Words*m.WordBits, 1)
	compression := math.Log(explained / size)
	// A small automaton that compresses at all is seldom found by luck.
	smallness := max(math.Log(usualBits/size), 0)
	logOdds := w.Bias + w.Compression*compression + w.Small*smallness*max(compression, 0)
	return 1 / (1 + math.Exp(-logOdds))
}

// coverage returns the chance that a new word needs no transition that is in doubt.
func (w Weights) coverage(m Measures) float64 {
	if m.Traces {
		return math.Pow(1-m.Lonely, w.LonelyTraces*math.Pow(m.ModelBits/usualBits, w.LonelySize))
	}
	return math.Pow(1-m.Lonely, w.Lonely)
}

// support returns how far the number of examples lets any claim go.
func (w Weights) support(m Measures) float64 { return math.Pow(1-m.Scarcity, w.Scarcity) }

// Accuracy returns the expected accuracy on new words like the sample's.
func (w Weights) Accuracy(m Measures) float64 {
	room := max(1-m.Chance-m.Exceptions, 0)
	return m.Chance + room*w.belief(m)*w.coverage(m)*w.support(m)
}

// Grade returns the level of an estimated accuracy.
func Grade(accuracy float64) Level {
	switch {
	case accuracy >= strongAccuracy:
		return Strong
	case accuracy >= fairAccuracy:
		return Fair
	}
	return Weak
}

// Assessment is an estimate, not a proof.
type Assessment struct {
	// Accuracy is the expected accuracy on new words like the sample's, with both
	// labels of an acceptor weighing the same. It is 0 if there is no estimate.
	Accuracy float64
	Level    Level
	Reason   string // one line, for people
	Measures Measures
	// FewStarts says that the estimate rests on stretches of a few long traces.
	FewStarts bool
}

// Reported returns the assessment as users get it. A few long traces can settle every
// transition, and so end a search, and still be wrong about the state in which a trace begins.
func (a Assessment) Reported() Assessment {
	const mostFromFewStarts = 0.95
	if a.FewStarts && a.Accuracy > mostFromFewStarts {
		a.Accuracy = mostFromFewStarts
		a.Level = Grade(a.Accuracy)
		a.Reason = "expect about 95% right on new traces: the transitions are well supported, but few traces show where one begins"
	}
	return a
}

// Assess estimates by the fitted weights. Cases names what the estimate counts, such as "new words".
func Assess(m Measures, cases string) Assessment {
	r := Assessment{Accuracy: Fitted.Accuracy(m), Measures: m}
	r.Level = Grade(r.Accuracy)
	r.Reason = fmt.Sprintf("expect %s right on %s: a description of %.0f bits explains %.0f bits of labels",
		percent(r.Accuracy), cases, m.ModelBits+baseBits, m.LabelBits)
	if Fitted.Words*m.WordBits > m.LabelBits {
		r.Reason += fmt.Sprintf(" and %.0f bits of the words", m.WordBits)
	}
	if r.Level != Strong {
		r.Reason += Fitted.doubt(m)
	}
	return r
}

// doubt names what lowers the estimate most.
func (w Weights) doubt(m Measures) string {
	belief := w.belief(m)
	coverage := w.coverage(m)
	support := w.support(m)
	regular := 1 - m.Exceptions/(1-m.Chance)
	switch least := min(belief, coverage, support, regular); {
	case least == regular:
		return ", but it lists some examples as exceptions"
	case least == support && m.Traces:
		return ", but there are few traces"
	case least == support || m.Scarcity > 0.1:
		return ", but some label has few examples"
	case least == coverage:
		return fmt.Sprintf(", but %.0f%% of the examples go where no other does", math.Ceil(100*m.Lonely))
	case belief < 0.5:
		return ", so it may only have memorised them"
	}
	return ""
}

func percent(accuracy float64) string {
	if accuracy >= 0.99 {
		return "over 99%"
	}
	return fmt.Sprintf("about %.0f%%", math.Floor(100*accuracy))
}
