package beam

import (
	"math"
	"runtime"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/suffix"
)

// endless returns a beam without a budget, which adds up its steps.
func endless(width int, steps *int64) *beam {
	return &beam{
		width: width, maxReds: math.MaxInt,
		spend: func(n int64) bool {
			*steps += n
			return true
		},
		cancelled: func() bool { return false },
	}
}

func TestAnOpeningKeepsTheTargetInANarrowerBeam(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a second of search")
	}
	const problems, width, found = 24, 16, 0.8
	var (
		withOpening, plain int
		steps              int64
	)
	for seed := range problems {
		rng := at.Rand(seed)
		target := at.Random(rng, at.Shape{States: 40, Symbols: 2})
		store, test := st.Label(target, st.Uniform(rng, 2, 13, 600)), st.Uniform(rng, 2, 13, 500)
		e := NewLabelEvidence(must(merge.New(t.Context(), store.Snapshot(), merge.Options{Weights: true}))).(*labelEvidence)
		prior := e.Prior(rng, math.MaxInt)
		if st.Accuracy(finish(endless(width, &steps), []Evidence{e}, prior), target, test) > found {
			plain++
		}
		x := suffix.New(t.Context(), store.Snapshot(), e.priors.learnable)
		moves, _ := opening(endless(width, &steps), []*suffix.Index{x}, prior)
		play(e, x, moves)
		if len(e.h.Decisions()) != len(moves) {
			t.Fatalf("seed %d: the engine made %d of %d moves", seed, len(e.h.Decisions()), len(moves))
		}
		a := finish(endless(width, &steps), []Evidence{e}, prior)
		consistent(t, store, a)
		if st.Accuracy(a, target, test) > found {
			withOpening++
		}
	}
	if withOpening < plain+3 {
		t.Errorf("of %d targets, %d were found after an opening and %d without", problems, withOpening, plain)
	}
}

// sparse returns a sample that is mostly too small for EDSM.
func sparse(seed int) (*sample.Store, *automaton.Automaton) {
	rng := at.Rand(seed)
	target := at.Random(rng, at.Shape{States: 36, Symbols: 2})
	return st.Label(target, st.Uniform(rng, 2, 13, 620)), target
}

// opened returns a search from EDSM's automaton, whose rounds have an opening.
func opened(t *testing.T, store *sample.Store) *Search {
	t.Helper()
	m := work.NewMeter(t.Context()).Part(5000 * work.StepsPerUnit)
	h := must(merge.New(t.Context(), store.Snapshot(), merge.Options{Weights: true}))
	e := NewLabelEvidence(h.Clone())
	if err := merge.EDSM(m, h); err != nil {
		t.Fatal(err)
	}
	search := NewSearch(m, at.Rand(1), e, h.Automaton().Minimise(), func(*automaton.Automaton) {})
	search.Opening = true
	return search
}

func TestSearchGoesOnWhenOnlyItsOpeningHasRoom(t *testing.T) {
	// The opening of so small a sample is over in a few moves.
	rng := at.Rand(1)
	store := st.Label(at.Random(rng, at.Shape{States: 60, Symbols: 2}), st.Uniform(rng, 2, 15, 30))
	search := opened(t, store)
	for range 4 {
		search.Round()
	}
	if !search.openingExhaustive || search.Exhaustive() {
		t.Errorf("the opening had room: %v; the round: %v", search.openingExhaustive, search.Exhaustive())
	}
}

func TestASearchCountsTheSameWorkOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	store, _ := sparse(2)
	var want *Search
	for _, cores := range []int{1, 3} {
		runtime.GOMAXPROCS(cores)
		search := opened(t, store)
		search.Round()
		search.Round()
		search.Poll(search.meter)
		if want == nil {
			want = search
		}
		if !search.polled || search.steps != want.steps || !search.best.Equal(want.best) {
			t.Errorf("%d steps on %d cores, against %d on one; polled: %v", search.steps, cores, want.steps, search.polled)
		}
	}
}

func TestARebuildSometimesSplitsAState(t *testing.T) {
	store, target := sparse(1)
	e := NewLabelEvidence(must(merge.New(t.Context(), store.Snapshot(), merge.Options{Weights: true}))).(*labelEvidence)
	start, splits := e.Mark(), 0
	const tries = 40
	for seed := range tries {
		rebuild(e, target, at.Rand(seed), func() bool { return false })
		states := map[automaton.State]bool{}
		for r := range merge.Red(e.h.Reds()) {
			var q automaton.State
			for _, symbol := range e.h.Access(nil, r) {
				q = target.Step(q, symbol)
			}
			states[q] = true
		}
		if len(states) < e.h.Reds() {
			splits++
		}
		e.Undo(start)
	}
	if splits == 0 || splits == tries {
		t.Errorf("%d of %d rebuilds split a state", splits, tries)
	}
}

func BenchmarkBeam(b *testing.B) {
	rng := at.Rand(1)
	examples := st.Label(at.Random(rng, at.Shape{States: 200, Symbols: 2}), st.Uniform(rng, 2, 15, 1500)).Snapshot()
	e := NewLabelEvidence(must(merge.New(b.Context(), examples, merge.Options{Weights: true}))).(*labelEvidence)
	x, prior := suffix.New(b.Context(), examples, e.priors.learnable), e.Prior(rng, math.MaxInt)
	for name, run := range map[string]func(*beam){
		"heaviest": func(wide *beam) { finish(wide, []Evidence{e}, prior) },
		"opening":  func(wide *beam) { opening(wide, []*suffix.Index{x}, prior) },
	} {
		b.Run(name, func(b *testing.B) {
			var steps int64
			for b.Loop() {
				run(endless(300, &steps))
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000*work.StepsPerUnit/float64(steps), "ms/unit")
		})
	}
}
