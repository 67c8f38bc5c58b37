package main

import (
	"cmp"
	"context"
	"io"
	"strings"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// failure is a complete presentation that defeats rpni-quotient under an order.
// Round k adds all words of length k, and one long positive that the order takes
// up before any negative can keep its prefixes apart.
type failure struct {
	order    dfav1.OrderKind
	language string
	target   *dfav1.Model
	positive func(k int) string
}

var containsB = acceptor("ab", "01 11", 1)

func as(n int) string { return strings.Repeat("a", n) }

var failures = []failure{
	{dfav1.OrderKind_ORDER_KIND_LEX, "contains b", containsB, func(k int) string { return as(k+1) + "b" + as(k+1) }},
	{dfav1.OrderKind_ORDER_KIND_LONGEST_FIRST, "(aa)*", acceptor("a", "1 0", 0), func(k int) string { return as(2*k + 4) }},
	{dfav1.OrderKind_ORDER_KIND_SWAPPED_LENGTHS, "contains b", containsB, func(k int) string { return strings.Repeat("b", 2*k+2) + as(k+1) }},
}

// sample returns the examples of the rounds up to k.
func (f failure) sample(ctx context.Context, e *experiment, k int) (*dfav1.Examples, error) {
	sample := new(dfav1.Examples)
	for round := 1; round <= k; round++ {
		sample.List = append(sample.List, &dfav1.Example{Text: f.positive(round), Accept: new(true)})
	}
	for batch, err := range e.service.Present(ctx, &dfav1.PresentRequest{Model: f.target}) {
		if err != nil {
			return nil, err
		}
		for _, example := range batch.All() {
			if len(example.Word()) > k {
				return sample, nil
			}
			sample.List = append(sample.List, example)
		}
	}
	return sample, nil
}

// mistake learns from a sample, and returns the shortest word that the result gets wrong.
func (f failure) mistake(ctx context.Context, e *experiment, learner dfav1.Algorithm, sample *dfav1.Examples) (string, error) {
	conjecture, err := e.service.Infer(ctx, &dfav1.Config{Algorithm: learner, Order: &dfav1.Order{Kind: f.order}}, sample)
	if err != nil {
		return "", err
	}
	comparison, err := e.service.Compare(ctx, &dfav1.CompareRequest{Left: conjecture.Model, Right: f.target})
	if err != nil || comparison.GetEquivalent() {
		return "none", err
	}
	return strings.Join(comparison.Left.Word(), ""), nil
}

func (e *experiment) showFailures(ctx context.Context, w io.Writer) error {
	table := [][]string{{"order", "language", "round", "examples", "rpni_wrong_on", "rpni_quotient_wrong_on"}}
	for _, f := range failures {
		for k := 1; k <= e.rounds; k++ {
			sample, err := f.sample(ctx, e, k)
			if err != nil {
				return err
			}
			cells := row(name(f.order), f.language, k, sample.Len())
			for _, learner := range learners {
				word, err := f.mistake(ctx, e, learner, sample)
				if err != nil {
					return err
				}
				cells = append(cells, word)
			}
			table = append(table, cells)
		}
	}
	return cmp.Or(e.saveCSV("failures.csv", table), printTable(w, "Presentations on which rpni-quotient never converges", table))
}
