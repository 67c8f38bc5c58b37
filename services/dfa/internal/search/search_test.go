package search

import (
	"context"
	"math"
	"runtime"
	"slices"
	"testing"
	"time"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/anytime"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/trust"
)

// sparse returns a sample that is mostly too small for EDSM, and words to test on.
func sparse(seed int) (store *sample.Store, target *automaton.Automaton, test []st.Word) {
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

func TestSearchSolvesWhatAutoCannot(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a second of search")
	}
	const solved = 0.95
	problems, byAuto, bySearch := 6, 0, 0
	for seed := range problems {
		store, target, test := sparse(seed)
		if st.Accuracy(must(Auto(t.Context(), store.Snapshot(), nil)).Automaton, target, test) > solved {
			byAuto++
		}
		if st.Accuracy(must(Search(t.Context(), store.Snapshot(), nil, work(80), nil)).Automaton, target, test) > solved {
			bySearch++
		}
	}
	if bySearch < problems-1 || byAuto > problems/2 {
		t.Errorf("of %d problems search solved %d, and auto %d", problems, bySearch, byAuto)
	}
}

func TestEachResultAgreesWithTheSampleAndTheFirstIsAutos(t *testing.T) {
	improved := map[automaton.Kind]bool{}
	for seed := range seeds(150) {
		store := small(seed)
		var told []Result
		got := must(Search(t.Context(), store.Snapshot(), nil, work(2), func(r Result) {
			consistent(t, store, r.Automaton)
			told = append(told, r)
		}))
		auto := must(Auto(t.Context(), store.Snapshot(), nil))
		if !told[0].Automaton.Equal(auto.Automaton) || told[len(told)-1] != got {
			t.Fatalf("seed %d: the results do not lead from auto's to the final one", seed)
		}
		if got.Automaton.States() < auto.Automaton.States() {
			improved[got.Automaton.Kind] = true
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
	for _, store := range []*sample.Store{hard, fewTraces(1)} {
		var want []Result
		for _, cores := range []int{1, 2, 5} {
			runtime.GOMAXPROCS(cores)
			var got []Result
			must(Search(t.Context(), store.Snapshot(), nil, work(uint64(seeds(80))), func(r Result) { got = append(got, r) }))
			if want == nil {
				want = got
			}
			if len(got) < 2 || !slices.EqualFunc(got, want, func(a, b Result) bool { return a.Automaton.Equal(b.Automaton) }) {
				t.Errorf("%d results on %d cores, against %d on one", len(got), cores, len(want))
			}
		}
	}
}

func TestSearchEndsEarlyWhenItIsPointless(t *testing.T) {
	rng := at.Rand(1)
	target := at.Random(rng, at.Shape{States: 10, Symbols: 2})
	for _, words := range []int{0, 8, 400} {
		// Only the test's own deadline could end these otherwise.
		store := st.Label(target, st.Uniform(rng, 2, 12, words))
		got := must(Search(t.Context(), store.Snapshot(), nil, work(math.MaxUint64), nil))
		if strong := got.Trust.Level == trust.Strong; strong != (words == 400) {
			t.Errorf("%d words: %+v", words, got.Trust)
		}
	}
}

func TestACancelledSearchReturnsTheBestSoFar(t *testing.T) {
	store, _, _ := sparse(1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last Result
	got := must(Search(ctx, store.Snapshot(), nil, work(math.MaxUint64), func(r Result) {
		last = r
		if r.Learner == BySearch {
			cancel()
		}
	}))
	if got != last || got.Learner != BySearch {
		t.Errorf("got %+v after %+v", got, last)
	}
}

func TestABudgetTooShortForAutoStillGivesAnAutomaton(t *testing.T) {
	store, _, _ := sparse(1)
	got := must(Search(t.Context(), store.Snapshot(), nil, anytime.Options{Budget: anytime.Budget{Time: time.Nanosecond}}, nil))
	consistent(t, store, got.Automaton)
	if !got.Cut || got.Trust.Level != trust.Weak {
		t.Errorf("cut %v, trust %+v", got.Cut, got.Trust)
	}
}

func TestWalkCountsFollowMergesAndUndo(t *testing.T) {
	for seed := range seeds(20) {
		rng, examples := at.Rand(seed), fewTraces(seed).Snapshot()
		e := newWalkEvidence(must(merge.New(t.Context(), examples, merge.Options{Edges: true})))
		start, before := e.Mark(), slices.Clone(e.nodes)
		for range 40 {
			if place, mass := heaviest(e, nil); mass > 0 {
				b := e.h.Blues()[place]
				if _, ok := e.Merge(rng.Int32N(int32(e.h.Reds())), b); !ok {
					e.h.Promote(b)
				}
			}
		}
		want := make([]walkNode, len(e.nodes))
		for example := range examples.All() {
			if n := merge.Root; example.Label == automaton.Accept {
				for _, symbol := range example.Word {
					child := e.h.Child(n, symbol)
					want[n].left++
					want[child.Edge].entered++
					n = child.Node
				}
				want[n].stopped++
			}
		}
		_, nodes, edges := e.h.Export()
		if slices.ContainsFunc(nodes, func(n merge.Node) bool { return e.nodes[n].visits != want[n].visits }) ||
			slices.ContainsFunc(edges, func(n merge.Node) bool { return e.nodes[n].entered != want[n].entered }) {
			t.Fatalf("seed %d: the counts are not those of the words", seed)
		}
		e.Undo(start)
		if !slices.Equal(e.nodes, before) {
			t.Fatalf("seed %d: undoing left counts behind", seed)
		}
	}
}

func TestThePanelPrefersTheAutomatonThatOthersResemble(t *testing.T) {
	target := at.Parse("[0a1 0b0 1a2 1b0 2a0 2b2; F=2]")
	var p panel
	p.add(at.Parse("[0a1 0b0 1a2 1b1 2a0 2b2; F=2]"), 3, 3)
	p.add(target, 3, 3)
	p.add(at.Parse("[0a1 0b0 1a2 1b0 2a0 2b3 3a0 3b0; F=2,3]"), 4, 3)
	for range 5 {
		p.add(at.Parse("[0a1 0b0 1a2 1b1 2a0 2b2; F=2]"), 5, 3) // too costly to vote
	}
	if got := p.favourite(t.Context(), st.Label(target, st.Uniform(at.Rand(1), 2, 10, 50)).Snapshot(), 3); got != target {
		t.Errorf("got %s", at.Format(got))
	}
}

func TestSelectRankMatchesSorting(t *testing.T) {
	rng := at.Rand(1)
	for range seeds(500) {
		values := make([]float32, 1+rng.IntN(30))
		for i := range values {
			values[i] = float32(rng.IntN(10))
		}
		rank := rng.IntN(len(values))
		if want := slices.Sorted(slices.Values(values))[rank]; selectRank(values, rank) != want {
			t.Fatalf("rank %d of %v", rank, values)
		}
	}
}
