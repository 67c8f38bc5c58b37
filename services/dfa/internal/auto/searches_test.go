package auto

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// sparseSample returns a sample that is mostly too small for EDSM, and words to test on.
func sparseSample(seed int) (store *sample.Store, target *automaton.Automaton, test []st.Word) {
	rng := at.Rand(seed)
	target = at.Random(rng, at.Shape{States: 36, Symbols: 2})
	return st.Label(target, st.Uniform(rng, 2, 13, 620)), target, st.Uniform(rng, 2, 13, 1000)
}

// fewTraces returns traces that leave walk evidence in doubt.
func fewTraces(seed int) *sample.Store {
	rng := at.Rand(seed)
	target := st.Software(rng, 24, at.Alphabet(4))
	return st.Label(target, st.Traces(rng, target, 100))
}

func TestTheBeamSolvesWhatMergingCannot(t *testing.T) {
	if testing.Short() {
		t.Skip("needs seconds of search")
	}
	const solved = 0.95
	problems, byMerging, byDefault := 6, 0, 0
	for seed := range problems {
		store, target, test := sparseSample(seed)
		if st.Accuracy(Merge(work.NewMeter(t.Context()), store.Snapshot()), target, test) > solved {
			byMerging++
		}
		if st.Accuracy(must(Learn(t.Context(), store.Snapshot(), units(250))).Automaton, target, test) > solved {
			byDefault++
		}
	}
	if byDefault < problems-1 || byMerging > problems/2 {
		t.Errorf("of %d problems auto solved %d, and merging %d", problems, byDefault, byMerging)
	}
}

// announced returns each better result of a run, and then the final one.
func announced(t *testing.T, store *sample.Store, options Options) (results []Result) {
	options.Better = func(better func() Result) { results = append(results, better()) }
	final := must(Learn(t.Context(), store.Snapshot(), options))
	return append(results, final)
}

func TestEachResultAgreesWithTheSample(t *testing.T) {
	improved := map[automaton.Kind]bool{}
	for seed := range seeds(150) {
		store := small(seed)
		results := announced(t, store, units(4))
		for _, r := range results {
			consistent(t, store, r.Automaton)
		}
		scorer := score.New(store.Snapshot())
		bits := func(r Result) float64 { return scorer.Rate(score.Candidate{Automaton: r.Automaton}).Bits }
		if final := results[len(results)-1]; bits(final) < bits(results[0]) {
			improved[final.Automaton.Kind] = true
		}
	}
	if len(improved) < 3 {
		t.Errorf("improved on these kinds only: %v", improved)
	}
}

func TestWorkGivesOneResultOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	rng := at.Rand(1)
	hard := st.Label(at.Random(rng, at.Shape{States: 60, Symbols: 2}), st.Uniform(rng, 2, 13, 400))
	// On this one the budget stops RPNI and EDSM.
	wide := st.Label(at.Random(rng, at.Shape{States: 9000, Symbols: 3}), st.Uniform(rng, 3, 12, 20_000))
	stores := []*sample.Store{hard, fewTraces(1), wide}
	if testing.Short() {
		stores = stores[:2]
	}
	for i, store := range stores {
		var want []Result
		for _, cores := range []int{1, 2, 5} {
			runtime.GOMAXPROCS(cores)
			got := announced(t, store, units([]uint64{40, 40, 1}[i]))
			if want == nil {
				want = got
			}
			if !slices.EqualFunc(got, want, func(a, b Result) bool { return a.Automaton.Equal(b.Automaton) }) {
				t.Errorf("sample %d: %d results on %d cores, against %d on one", i, len(got), cores, len(want))
			}
		}
		if stopped := want[len(want)-1].Trust == score.Unfinished; stopped != (store == wide) {
			t.Errorf("sample %d: %+v", i, want[len(want)-1].Trust)
		}
	}
}

func TestARunEndsEarlyWhenMoreIsPointless(t *testing.T) {
	rng := at.Rand(1)
	target := at.Random(rng, at.Shape{States: 10, Symbols: 2})
	for _, words := range []int{0, 8, 400} {
		// Only the test's own deadline could end these otherwise.
		store := st.Label(target, st.Uniform(rng, 2, 12, words))
		got := must(Learn(t.Context(), store.Snapshot(), units(math.MaxUint64)))
		if strong := got.Trust.Level == trust.Strong; strong != (words == 400) {
			t.Errorf("%d words: %+v", words, got.Trust)
		}
	}
}

func TestACancelledRunReturnsTheBestSoFar(t *testing.T) {
	store, _, _ := sparseSample(1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last Result
	options := units(math.MaxUint64)
	options.Better = func(better func() Result) {
		last = better()
		if last.Learner == ByBeam {
			cancel()
		}
	}
	if got := must(Learn(ctx, store.Snapshot(), options)); got != last || got.Learner != ByBeam {
		t.Errorf("got %+v after %+v", got, last)
	}
}

func TestABudgetTooShortForMergingStillGivesAnAutomaton(t *testing.T) {
	store, _, _ := sparseSample(1)
	got := must(Learn(t.Context(), store.Snapshot(), Options{Budget: work.Budget{Time: time.Nanosecond}}))
	consistent(t, store, got.Automaton)
	if got.Trust != score.Unfinished {
		t.Errorf("trust %+v", got.Trust)
	}
}
