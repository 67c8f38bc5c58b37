package learn

import (
	"context"
	"fmt"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/positive"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/shape"
)

// lacksNegatives reports whether the sample has positive examples, and no others.
func (j Job) lacksNegatives() bool {
	return j.Sample.Kind() == automaton.Acceptor && j.Sample.Len() > 0 && j.Sample.Labelled(automaton.Reject) == 0
}

func (j Job) positive(ctx context.Context) (*Outcome, error) {
	var (
		r       positive.Result
		shaped  *automaton.Automaton
		summary string
		err     error
	)
	m, cancel := j.start(ctx)
	defer cancel()
	options := positive.Options{Budget: m}
	switch j.Algorithm {
	case KTestable:
		r, err = positive.KTestable(ctx, j.Sample, j.K, options)
	case Alergia:
		r, err = positive.Alergia(ctx, j.Sample, options)
	default:
		r, err = positive.Learn(ctx, j.Sample, options)
		summary = "the sample has no negative example, so this is a statistical guess: "
		if err == nil && !r.AllWords {
			shaped = shape.Improve(m, j.Sample, r.Automaton)
		}
	}
	if shaped != nil {
		r, err = positive.Count(ctx, j.Sample, shaped)
	}
	if err != nil {
		return nil, err
	}
	outcome := &Outcome{Automaton: r.Automaton, Algorithm: KTestable, Improvable: true}
	switch {
	case j.K > 0:
		summary = fmt.Sprintf("the least %d-testable language that holds the examples; identifies every %[1]d-testable language in the limit", r.K)
	case shaped != nil:
		outcome.Algorithm = Auto
		summary += "accepts every example, and other words with the same digits and letters in like places"
	case r.K > 0:
		summary += fmt.Sprintf("the least %d-testable language that holds the examples, with k chosen to fit them", r.K)
	default:
		outcome.Algorithm = Alergia
		summary += "accepts every example, and joins the states from which they go on alike"
	}
	if m.Done() {
		summary += "; the budget ended the search"
	}
	// A complete presentation of any language but that of all words brings a
	// negative, from which on auto and search keep RPNI's guarantee.
	identifies := j.Algorithm != KTestable && j.Algorithm != Alergia && j.Noise == 0 && j.judge(order.RPNI).Identifies
	outcome.Guarantee = Guarantee{Consistent: true, Identifies: identifies, Summary: summary}
	return outcome, nil
}
