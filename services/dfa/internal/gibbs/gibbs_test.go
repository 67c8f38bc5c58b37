package gibbs

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func TestAChainDrawsEachMachineAsOftenAsThePosteriorSays(t *testing.T) {
	const states, transitions, sweeps = 3, 6, 200_000
	words, labels := []word{{}, {0, 1}, {1, 1, 0}, {0, 0, 0}}, []automaton.Label{0, 1, 0, 0}
	want, total := map[string]float64{}, 0.0
	m := &machine{symbols: 2, next: make([]automaton.State, transitions)}
	for code := range int(math.Pow(states, transitions)) {
		for i := range m.next {
			m.next[i], code = automaton.State(code%states), code/states
		}
		p, says := 1.0, map[automaton.State]automaton.Label{}
		for i, w := range words {
			if label, ok := says[m.run(0, w)]; !ok {
				says[m.run(0, w)], p = labels[i], p/2
			} else if label != labels[i] {
				p = 0
			}
		}
		want[fmt.Sprint(m.next)], total = p, total+p
	}
	c := newChain(newMachine(at.Parse("[0a0 0b1 1a0 1b1; F=1]"), states), words, labels, at.Rand(1))
	got := map[[transitions]automaton.State]float64{}
	for range sweeps {
		c.sweep(t.Context())
		got[[transitions]automaton.State(c.next)]++
	}
	overlap := 0.0
	for next, n := range got {
		if want[fmt.Sprint(next)] == 0 {
			t.Fatalf("%v disagrees with the sample", next)
		}
		overlap += min(n/sweeps, want[fmt.Sprint(next)]/total)
	}
	if overlap < 0.975 {
		t.Errorf("the two distributions have %.3f in common", overlap)
	}
}

// problem returns a sample that leaves a little in doubt, and EDSM's automaton.
func problem(t *testing.T, seed int) (*sample.Store, *automaton.Automaton, []word) {
	t.Helper()
	rng, symbols := at.Rand(seed), 2+seed%2
	target := at.Random(rng, at.Shape{States: 8, Symbols: symbols})
	store := st.Label(target, st.Uniform(rng, symbols, 7, 25*symbols))
	h, err := merge.New(t.Context(), store.Snapshot(), merge.Options{Weights: true})
	if err == nil {
		err = merge.EDSM(work.NewMeter(t.Context()), h)
	}
	if err != nil {
		t.Fatal(err)
	}
	return store, h.Automaton().Minimise(), st.Uniform(rng, symbols, 7, 150)
}

func TestTrafficFollowsAChain(t *testing.T) {
	for seed := range 20 {
		store, a, probes := problem(t, seed)
		p := New(store.Snapshot(), a, probes, 1)
		p.Ballot(t.Context())
		c := p.chains[0]
		want := newChain(c.machine, p.words, p.labels, nil)
		if got := c.examples; !slices.Equal(got.takers, want.examples.takers) || !slices.Equal(got.counts, want.examples.counts) ||
			!slices.Equal(got.ends, want.examples.ends) || !slices.Equal(c.ended, want.ended) {
			t.Fatalf("seed %d: the counts are not those of the machine", seed)
		}
	}
}

func TestAVerdictAgreesWithTheSampleAndWinsVotesWithoutNewStates(t *testing.T) {
	improved := 0
	for seed := range 40 {
		store, first, probes := problem(t, seed)
		p := New(store.Snapshot(), first, probes, 1)
		for range 3 {
			p.Ballot(t.Context())
		}
		support := func(a *automaton.Automaton) (n int32) {
			for _, votes := range p.votes {
				for i, w := range probes {
					n += votes[i] * a.Run(w)
				}
			}
			return n
		}
		cancelled, cancel := context.WithCancel(t.Context())
		cancel()
		for _, ctx := range []context.Context{cancelled, t.Context()} {
			a, _ := p.Verdict(ctx)
			if store.Checker(a).Refuting(0) != automaton.None || a.States() > first.States() || support(a) < support(first) {
				t.Fatalf("seed %d: %s became %s", seed, at.Format(first), at.Format(a))
			}
			if ctx.Err() == nil && support(a) > support(first) {
				improved++
			}
		}
	}
	if improved < 20 {
		t.Errorf("only %d verdicts won votes", improved)
	}
}

func TestThereIsNoPollWithALongWord(t *testing.T) {
	store := sample.New(automaton.Acceptor, false)
	store.Add(slices.Repeat(word{store.Symbol("a")}, maxLength+1), automaton.Accept, 0)
	if New(store.Snapshot(), at.Parse("[0a0; F=0]"), nil, 1) != nil {
		t.Error("it was not refused")
	}
}
