package search

import (
	"math"
	"runtime"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/suffix"
)

// endless returns a beam without a budget, which adds up its steps.
func endless(width int, steps *uint64) *beam {
	return &beam{
		width: width, maxReds: math.MaxInt,
		spend:     func(n uint64) bool { *steps += n; return true },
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
		steps              uint64
	)
	for seed := range problems {
		rng := at.Rand(seed)
		target := at.Random(rng, at.Shape{States: 40, Symbols: 2})
		store, test := st.Label(target, st.Uniform(rng, 2, 13, 600)), st.Uniform(rng, 2, 13, 500)
		e := newLabelEvidence(must(merge.New(t.Context(), store.Snapshot(), merge.Options{Weights: true})))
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

// opened returns a track whose rounds have an opening.
func opened(t *testing.T, store *sample.Store, first *automaton.Automaton) *Track {
	t.Helper()
	ctx, meter, cancel := anytime.Start(t.Context(), work(5000))
	t.Cleanup(cancel)
	e := newLabelEvidence(must(merge.New(ctx, store.Snapshot(), merge.Options{Weights: true})))
	track := NewTrack(ctx, meter, at.Rand(1), e, first, func(*automaton.Automaton) {})
	track.indexes = []*suffix.Index{suffix.New(ctx, store.Snapshot(), e.priors.learnable)}
	return track
}

func TestSearchGoesOnWhenOnlyItsOpeningHasRoom(t *testing.T) {
	// The opening of so small a sample is over in a few moves.
	rng := at.Rand(1)
	store := st.Label(at.Random(rng, at.Shape{States: 60, Symbols: 2}), st.Uniform(rng, 2, 15, 30))
	track := opened(t, store, must(Auto(t.Context(), store.Snapshot(), nil)).Automaton)
	for range 4 {
		track.Round()
	}
	if !track.roomyOpening || track.Roomy() {
		t.Errorf("the opening had room: %v; the round: %v", track.roomyOpening, track.Roomy())
	}
}

func TestATrackCountsTheSameWorkOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	store, _, _ := sparse(2)
	first := must(Auto(t.Context(), store.Snapshot(), nil)).Automaton
	var want *Track
	for _, cores := range []int{1, 3} {
		runtime.GOMAXPROCS(cores)
		track := opened(t, store, first)
		track.Round()
		track.Round()
		track.Poll()
		if want == nil {
			want = track
		}
		if !track.polled || track.steps != want.steps || !track.best.Equal(want.best) {
			t.Errorf("%d steps on %d cores, against %d on one; polled: %v", track.steps, cores, want.steps, track.polled)
		}
	}
}

func TestARebuildSometimesSplitsAState(t *testing.T) {
	store, target, _ := sparse(1)
	e := newLabelEvidence(must(merge.New(t.Context(), store.Snapshot(), merge.Options{Weights: true})))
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
	e := newLabelEvidence(must(merge.New(b.Context(), examples, merge.Options{Weights: true})))
	x, prior := suffix.New(b.Context(), examples, e.priors.learnable), e.Prior(rng, math.MaxInt)
	for name, run := range map[string]func(*beam){
		"heaviest": func(wide *beam) { finish(wide, []Evidence{e}, prior) },
		"surest":   func(wide *beam) { opening(wide, []*suffix.Index{x}, prior) },
	} {
		b.Run(name, func(b *testing.B) {
			var steps uint64
			for b.Loop() {
				run(endless(300, &steps))
			}
			b.ReportMetric(b.Elapsed().Seconds()*1000*anytime.StepsPerUnit/float64(steps), "ms/unit")
		})
	}
}
