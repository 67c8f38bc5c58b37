package auto

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/characteristic"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func seeds(n int) int {
	if testing.Short() {
		return (n + 4) / 5
	}
	return n
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func units(n uint64) Options { return Options{Budget: work.Budget{Work: n}} }

func consistent(t *testing.T, store *sample.Store, a *automaton.Automaton) {
	t.Helper()
	if i := store.Checker(a).Refuting(0); i != automaton.None {
		t.Fatalf("%s disagrees with the example at %d", at.Format(a), store.Position(i))
	}
}

// small goes through all kinds of machine, and several alphabets, as the seed grows.
func small(seed int) *sample.Store {
	rng, symbols := at.Rand(seed), []int{1, 2, 2, 3, 7}[seed%5]
	target := at.Random(rng, at.Shape{Kind: automaton.Kind(seed % 3), States: 2 + seed%13, Symbols: symbols, Outputs: 2 + seed%2})
	return st.Label(target, st.Uniform(rng, symbols, 2+14/symbols, rng.IntN(120)))
}

func plain(t *testing.T, examples *sample.Snapshot) (rpni, edsm *automaton.Automaton) {
	g := must(merge.New(t.Context(), examples, merge.Options{Weights: true}))
	h := g.Clone()
	if err := errors.Join(merge.RPNI(work.NewMeter(t.Context()), g, nil, nil), merge.EDSM(work.NewMeter(t.Context()), h)); err != nil {
		t.Fatal(err)
	}
	return g.Automaton().Minimise(), h.Automaton().Minimise()
}

func TestTheRaceKeepsTheAutomataWithFewestStates(t *testing.T) {
	losses := map[bool]int{}
	for seed := range seeds(300) {
		examples, m := small(seed).Snapshot(), work.NewMeter(t.Context())
		r := must(newRace(t.Context(), m, examples, nil, true))
		if examples.Kind() == automaton.Mealy { // a resumed EDSM may know more outputs to break ties by
			r.run(m, work.Unlimited)
		}
		for steps := int64(50); r.rpni.h != nil || r.edsm.h != nil; steps *= 2 {
			r.run(m, steps)
		}
		rpni, edsm := plain(t, examples)
		for e, want := range map[*entrant]*automaton.Automaton{r.rpni: rpni, r.edsm: edsm} {
			lost := want.States() > min(rpni.States(), edsm.States())
			if lost != (e.result == nil) || !lost && !e.result.Equal(want) {
				t.Fatalf("seed %d: got %v for %s", seed, e.result, at.Format(want))
			}
			if lost {
				losses[e == r.rpni]++
			}
		}
	}
	if len(losses) < 2 {
		t.Errorf("losses: %v", losses)
	}
}

func TestEDSMIsLeftOutOnlyWhereRPNIHasFoundTheTarget(t *testing.T) {
	for _, c := range []struct {
		states  int
		settles bool
	}{{30, true}, {3000, false}} {
		rng := at.Rand(1)
		target := at.Random(rng, at.Shape{States: c.states, Symbols: 2})
		examples := st.Label(target, st.Uniform(rng, 2, 16, 30_000)).Snapshot()
		got := agreement(work.NewMeter(t.Context()), must(merge.New(t.Context(), examples, merge.Options{Weights: true})), nil)
		if (got != nil) != c.settles || c.settles && !at.Equivalent(got, target) {
			t.Errorf("%d states: settled on %v", c.states, got)
		}
	}
}

func TestSupersetsOfACharacteristicSampleGiveTheTarget(t *testing.T) {
	for seed := range seeds(60) {
		rng := at.Rand(seed)
		target := at.Random(rng, at.Shape{Kind: automaton.Kind(seed % 3), States: 2 + seed%9, Symbols: 2 + seed%4, Outputs: 3})
		extra := st.Uniform(rng, len(target.Alphabet), 8, seed)
		if seed%2 == 0 {
			target = st.Software(rng, 2+seed%9, at.Alphabet(3+seed%7))
			extra = st.Traces(rng, target, 3*seed)
		}
		o := order.Order{}
		if seed%5 == 0 {
			o.Kind = order.LongestFirst
		}
		for word := range must(characteristic.New(t.Context(), target, characteristic.Options{Learner: order.RPNI, Order: o})).Words() {
			extra = append(extra, slices.Clone(word))
		}
		examples, compare := st.Label(target, extra).Snapshot(), o.Bind(target.Alphabet).Compare
		for _, got := range []Result{must(Learn(t.Context(), examples, Options{Order: compare})), must(Learn(t.Context(), examples, Options{Order: compare, Budget: work.Budget{Work: 2}}))} {
			if got.Learner != ByRPNI || got.Cut || !at.Equivalent(got.Automaton, target) {
				t.Fatalf("seed %d: learner %d gave %s for %s", seed, got.Learner, at.Format(got.Automaton), at.Format(target))
			}
		}
	}
}

func TestAutoLearnsFromTracesWhereLabelsFail(t *testing.T) {
	for seed := range seeds(5) {
		rng := at.Rand(seed)
		target := st.Software(rng, 20, at.Alphabet(15))
		store, test := st.Label(target, st.Traces(rng, target, 400)), st.Traces(rng, target, 1000)
		got := must(Learn(t.Context(), store.Snapshot(), units(30)))
		consistent(t, store, got.Automaton)
		_, edsm := plain(t, store.Snapshot())
		if ours, theirs := st.Accuracy(got.Automaton, target, test), st.Accuracy(edsm, target, test); ours < 0.95 || theirs > 0.9 {
			t.Errorf("seed %d: accuracy %.3f, and EDSM's %.3f", seed, ours, theirs)
		}
	}
}

func TestManyTracesGiveExactlyTheTarget(t *testing.T) {
	for seed := range seeds(5) {
		rng := at.Rand(seed)
		target := st.Software(rng, 6, at.Alphabet(8))
		got := must(Learn(t.Context(), st.Label(target, st.Traces(rng, target, 8000)).Snapshot(), Options{}))
		if !at.Equivalent(got.Automaton, target) {
			t.Errorf("seed %d: got %s for %s", seed, at.Format(got.Automaton), at.Format(target))
		}
	}
}

func TestAutoStopsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	store, _, _ := sparseSample(1)
	if _, err := Learn(ctx, store.Snapshot(), Options{}); !errors.Is(err, context.Canceled) {
		t.Errorf("error %v", err)
	}
}
