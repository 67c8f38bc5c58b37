// Package presentation lists words for a machine to label, so that each word
// comes sooner or later: a complete presentation.
//
// For an acceptor that is every word over its alphabet. For a Moore or Mealy
// machine it is every word that has an output; those may be finitely many.
package presentation

import (
	"cmp"
	"context"
	"iter"
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Kind is a way to list words.
type Kind int

// The kinds of presentation.
const (
	Shortlex Kind = iota // each word once, by length and then lexicographic
	Random               // uniform symbols; for a Moore or Mealy machine, the same as Walks
	Walks                // along the machine's transitions; for an acceptor, with a few slips
)

// DefaultMeanLength is the mean length of random words where users set none.
const DefaultMeanLength = 10

// sweepEvery is how often a random presentation gives the next word in shortlex
// order, which makes it complete by construction and not merely almost surely.
const sweepEvery = 16

// Options choose a presentation.
type Options struct {
	Kind       Kind
	Seed       uint64
	MeanLength int // of random words, whose lengths are geometric; 0 is the default
}

// Words yields a presentation in a slice that it reuses. It stops early when ctx ends.
func Words(ctx context.Context, a *automaton.Automaton, options Options) iter.Seq[[]automaton.Symbol] {
	domain := a.Trim()
	if a.Kind == automaton.Acceptor {
		domain = everyWord(a.Alphabet)
	}
	return func(yield func([]automaton.Symbol) bool) {
		w := walker{guide: domain, rng: rand.New(rand.NewPCG(options.Seed, 0)), meanLength: cmp.Or(options.MeanLength, DefaultMeanLength)}
		if options.Kind == Walks && a.Kind == automaton.Acceptor {
			w.guide, w.slips = a.Trim(), len(a.Alphabet) > 0
		}
		offer := func(word []automaton.Symbol) bool {
			return ctx.Err() == nil && (a.Kind != automaton.Acceptor && a.Run(word) == automaton.None || yield(word))
		}
		for word := range paths(domain) {
			for i := 1; i < sweepEvery && options.Kind != Shortlex; i++ {
				if !offer(w.walk()) {
					return
				}
			}
			if !offer(word) {
				return
			}
		}
	}
}

func everyWord(alphabet []string) *automaton.Automaton {
	d := automaton.Draft{Alphabet: alphabet, Labels: []automaton.Label{automaton.Accept}}
	for s := range automaton.Symbol(len(alphabet)) {
		d.Transitions = append(d.Transitions, automaton.Transition{Symbol: s})
	}
	return d.Build()
}

// paths yields the words that stay within a deterministic machine, in shortlex
// order. It searches depth first for each length, to hold just one word.
func paths(a *automaton.Automaton) iter.Seq[[]automaton.Symbol] {
	return func(yield func([]automaton.Symbol) bool) {
		var (
			word   []automaton.Symbol
			found  = true
			extend func(q automaton.State, depth int) bool
		)
		extend = func(q automaton.State, depth int) bool {
			if depth == len(word) {
				found = true
				return yield(word)
			}
			for _, e := range a.Out(q) {
				word[depth] = e.Symbol
				if !extend(e.To, depth+1) {
					return false
				}
			}
			return true
		}
		for ; found; word = append(word, 0) {
			found = false
			if !extend(0, 0) {
				return
			}
		}
	}
}

type walker struct {
	guide      *automaton.Automaton
	rng        *rand.Rand
	meanLength int
	// slips makes a walk put in a stray symbol, or leave one out, about once, so
	// that a sparse acceptor gets negatives close to its positives.
	slips bool
	word  []automaton.Symbol
}

// walk follows uniform transitions until it stops by chance or at a dead end.
func (w *walker) walk() []automaton.Symbol {
	w.word = w.word[:0]
	for q := automaton.State(0); w.rng.IntN(w.meanLength+1) > 0; {
		out := w.guide.Out(q)
		switch {
		case w.slip():
			w.word = append(w.word, w.rng.Int32N(int32(len(w.guide.Alphabet))))
		case len(out) == 0:
			return w.word
		default:
			e := out[w.rng.IntN(len(out))]
			q = e.To
			if !w.slip() {
				w.word = append(w.word, e.Symbol)
			}
		}
	}
	return w.word
}

// slip decides on one of the two kinds of slip.
func (w *walker) slip() bool { return w.slips && w.rng.IntN(2*(w.meanLength+1)) == 0 }
