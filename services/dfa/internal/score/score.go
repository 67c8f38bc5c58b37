package score

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

const (
	// An exception costs the bits that name its example, and exceptionBits more, so
	// that a state or a pattern that explains it is preferred.
	exceptionBits = 24
	// An acceptor that its labels alone make this certain needs no closer look.
	certain = 0.999
)

// Unfinished is the trust in a hypothesis that state merging did not finish.
var Unfinished = trust.Assessment{Level: trust.Weak, Reason: "merging was not finished, so it mostly lists the examples"}

// Scorer rates candidates for one sample. It belongs to one goroutine.
type Scorer struct {
	examples *sample.Snapshot
	words    *wordCodes // nil unless the sample is an acceptor's
}

// Rating is how well a candidate explains a sample.
type Rating struct {
	// Bits is the length of the whole description. It leaves out what no automaton
	// changes, so it compares only with other ratings on the same sample.
	Bits float64
	// WalkBits is Bits if an acceptor's positive words must be written as walks. Of all
	// the codes, only that one rewards an automaton for ruling out lengths.
	WalkBits   float64
	Exceptions []int // the indices of the examples that the candidate gets wrong
	// Steps counts, by edge, the other examples that take it. Of an acceptor's
	// examples, only the positive ones count.
	Steps []uint64
	Trust trust.Assessment
}

// New reads the sample once.
func New(examples *sample.Snapshot) *Scorer {
	s := &Scorer{examples: examples}
	if examples.Kind() == automaton.Acceptor {
		s.words = newWordCodes(examples)
	}
	return s
}

// Rate takes one pass over the sample, and one over the automaton for each length of word.
func (s *Scorer) Rate(c Candidate) Rating {
	u := measure(s.examples, c.Automaton)
	t := shortestTable(c.Automaton, u.counted.EdgeCounts)
	model := min(t.bits(), cmp.Or(c.Bits, math.Inf(1)))
	exceptions := float64(len(u.wrong)) * (exceptionBits + math.Log2(float64(s.examples.Len()+1)))
	r := Rating{Bits: model + exceptions, Steps: u.counted.EdgeCounts}
	for _, e := range u.wrong {
		r.Exceptions = append(r.Exceptions, e.index)
	}
	m := s.measures(u)
	m.ModelBits = model
	// A formula leaves fewer transitions to chance than its table would.
	bySymbol, byAny := u.lonely(t.classes)
	m.Lonely = byAny
	if model < t.bits() && c.Description != "" {
		m.Lonely = max(bySymbol, byAny*model/t.bits())
	}
	if w := s.words; w != nil {
		walks := w.asWalks(u, t.classes) + min(t.rest, model) - model
		words := min(w.plain, w.withinLabels(u, t.classes), walks)
		r.WalkBits = r.Bits + w.fresh*walks
		r.Bits += w.fresh * words
		// Positive words vouch for what is rejected only as far as negative ones test that.
		tested := min(float64(u.labels[automaton.Reject])/float64(u.labels[automaton.Accept]+1), 1)
		m.WordBits = w.fresh * tested * max(min(w.plain, w.bigrams)-words, 0)
	}
	cases := "new words"
	if u.stretched {
		cases = fmt.Sprintf("new traces of %d steps", stretch)
	} else if u.partial {
		cases = "new traces, counting only as many outputs as the examples have"
	} else if m.Traces {
		cases = "new traces, every output counted"
	}
	r.Trust = cmp.Or(unjudged(s.examples, u.labels), trust.Assess(m, cases))
	r.Trust.FewStarts = u.stretched
	return r
}

// measures returns those that follow from the labels and the exceptions.
func (s *Scorer) measures(u *usage) trust.Measures {
	if s.examples.Kind() == automaton.Acceptor {
		m := labelMeasures(u.labels)
		for _, e := range u.wrong {
			m.Exceptions += 0.5 / float64(u.labels[e.label])
		}
		return m
	}
	labels := 0
	for _, count := range u.labels {
		labels += count
	}
	m := trust.Measures{
		LabelBits: Information(u.labels), Scarcity: 1 / float64(u.cases+1), Traces: labels > s.examples.Len(),
		Exceptions: float64(len(u.wrong)) / float64(max(s.examples.Len(), 1)),
	}
	if !m.Traces {
		m.Chance = min(float64(slices.Max(u.labels)+1)/float64(labels+2), 0.5)
	}
	return m
}

// labelMeasures takes the numbers of negative and of positive examples.
func labelMeasures(labels []int) trust.Measures {
	return trust.Measures{LabelBits: Information(labels), Scarcity: 0.5/float64(labels[0]+1) + 0.5/float64(labels[1]+1), Chance: 0.5}
}

// unjudged says why a sample allows no estimate, or is zero if it does.
func unjudged(examples *sample.Snapshot, labels []int) trust.Assessment {
	var reason string
	switch {
	case examples.Len() == 0:
		reason = "there are no examples"
	case examples.Kind() == automaton.Acceptor && labels[automaton.Accept] == 0:
		reason = "no example is positive, so nothing shows what to accept"
	case examples.Kind() == automaton.Acceptor && labels[automaton.Reject] == 0:
		reason = "no example is negative, so nothing shows what to reject"
	case examples.Kind() != automaton.Acceptor && len(examples.Outputs()) < 2:
		reason = "no two outputs differ, so nothing tells states apart"
	default:
		return trust.Assessment{}
	}
	return trust.Assessment{Level: trust.Weak, Reason: reason}
}

// Assess judges a trim automaton that agrees with a sample and has its alphabet. It
// does not read the words if the labels alone settle the matter.
func Assess(examples *sample.Snapshot, a *automaton.Automaton) trust.Assessment {
	if !a.Deterministic() {
		return trust.Assessment{Reason: "there is no estimate for a non-deterministic automaton"}
	}
	examples = examples.Joined()
	if a.Kind == automaton.Acceptor {
		positives := examples.Labelled(automaton.Accept)
		labels := []int{examples.Len() - positives, positives}
		if r := unjudged(examples, labels); r.Level != trust.Unknown {
			return r
		}
		m := labelMeasures(labels)
		m.ModelBits = Table(a)
		if r := trust.Assess(m, "new words"); r.Accuracy >= certain {
			return r
		}
	}
	return New(examples).Rate(Candidate{Automaton: a}).Trust
}

// Determined raises the trust in an automaton that the sample determines, in that no other
// with as few states agrees with it. Such samples are designed, and give no accuracy.
func Determined(examples *sample.Snapshot, estimate trust.Assessment) trust.Assessment {
	const fewExamples = 30 // so few determine a small automaton by chance
	r := trust.Assessment{Level: trust.Strong, Reason: "the sample is characteristic: it shows every transition, and leaves each one target"}
	if examples.Len() < fewExamples {
		r.Level = trust.Fair
		r.Reason += ", but a larger automaton could still be the right one"
	}
	if r.Level > estimate.Level && (examples.Kind() == automaton.Acceptor || len(examples.Outputs()) > 1) {
		return r
	}
	return estimate
}

// AssessLabels is a quicker Assess of a deterministic automaton. It gives no credit
// for what the automaton says of the words themselves.
func AssessLabels(examples *sample.Snapshot, a *automaton.Automaton) trust.Assessment {
	s := &Scorer{examples: examples.Joined()}
	return s.Rate(Candidate{Automaton: a}).Trust
}
