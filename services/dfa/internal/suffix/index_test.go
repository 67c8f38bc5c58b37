package suffix

import (
	"context"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

// counting returns an index in which every label is worth one, and the engine's tree of the same sample.
func counting(t *testing.T, examples *sample.Snapshot) (*Index, *merge.Hypothesis) {
	t.Helper()
	h, err := merge.New(t.Context(), examples, merge.Options{Weights: true})
	if err != nil {
		t.Fatal(err)
	}
	x := New(t.Context(), examples, 10)
	for s := range x.splits {
		x.holders[s].worth = [2]uint16{1, 1}
	}
	return x, h
}

// overlay counts the labels in a tree that meet an equal one, and another one, beyond a node.
func overlay(h *merge.Hypothesis, onto, tree merge.Node) (agree, clash uint32) {
	if a, b := h.Label(onto), h.Label(tree); a != automaton.None && a == b {
		agree++
	} else if a != automaton.None && b != automaton.None {
		clash++
	}
	for child := range h.Children(tree) {
		if next := h.Child(onto, child.Symbol).Node; next != 0 {
			a, c := overlay(h, next, child.Node)
			agree, clash = agree+a, clash+c
		}
	}
	return agree, clash
}

func slotOf(x *Index, b merge.Blue) Slot { return b.Parent*x.symbols + b.Symbol }

func sameScores(t *testing.T, seed int, x *Index, h *merge.Hypothesis) {
	t.Helper()
	masses := make([]int32, x.Slots())
	for _, b := range h.Blues() {
		masses[slotOf(x, b)] = h.Weight(b.Node)
		var want []uint32
		for r := range merge.Red(h.Reds()) {
			agree, clash := overlay(h, h.Node(r), b.Node)
			want = append(want, agree, clash)
		}
		if got := x.Score(slotOf(x, b)); !slices.Equal(got, want) {
			t.Fatalf("seed %d: scores %v, want %v", seed, got, want)
		}
	}
	for s, want := range masses {
		if got := x.Mass(Slot(s)); got != want {
			t.Fatalf("seed %d: mass %d, want %d", seed, got, want)
		}
	}
}

func TestAnIndexFollowsTheEngineThroughDecisionsAndUndo(t *testing.T) {
	var merged, clashed, longLists int
	for seed := range 150 {
		rng := at.Rand(seed)
		symbols := 1 + seed%3
		target := at.Random(rng, at.Shape{States: 2 + rng.IntN(12), Symbols: symbols})
		x, h := counting(t, st.Label(target, st.Uniform(rng, symbols, []int{40, 8, 5}[symbols-1], 1+rng.IntN(40*symbols))).Snapshot())
		var marks []merge.Mark
		for range 50 {
			sameScores(t, seed, x, h)
			if len(x.holders) > len(x.splits) {
				longLists++
			}
			if len(h.Blues()) == 0 || x.Full() || rng.IntN(10) == 0 {
				if len(marks) > 0 {
					n, old := rng.IntN(len(marks)), x
					x = x.Clone()
					old.Undo(0) // which must not show in the clone
					x.Undo(n)
					h.Undo(marks[n])
					marks = marks[:n]
				}
				continue
			}
			b, r, mark := h.Blues()[rng.IntN(len(h.Blues()))], rng.Int32N(int32(h.Reds())), h.Mark()
			want, wantOK := h.Merge(r, b)
			if got, ok := x.Merge(r, slotOf(x, b)); ok != wantOK || ok && got != uint32(want.Labels) {
				t.Fatalf("seed %d: a merge gave %d, %v, want %d, %v", seed, got, ok, want.Labels, wantOK)
			}
			if wantOK {
				merged++
			} else {
				clashed++
				h.Promote(b)
				x.Promote(slotOf(x, b))
			}
			marks = append(marks, mark)
		}
	}
	if min(merged, clashed, longLists) < 100 {
		t.Errorf("only %d merges, %d clashes and %d long lists", merged, clashed, longLists)
	}
}

func TestALabelThatItsSuffixPredictsIsWorthLess(t *testing.T) {
	endsInB := at.Parse("[0a0 0b1 1a0 1b1; F=1]")
	x := New(t.Context(), st.Label(endsInB, st.Uniform(at.Rand(1), 2, 12, 400)).Snapshot(), 10)
	either, afterB := x.holders[empty].worth, x.holders[x.longer[empty*x.symbols+1]].worth
	if w := either[automaton.Accept]; w < Unit*3/4 || w > Unit*5/4 {
		t.Errorf("a fair coin is worth %d", w)
	}
	if afterB[automaton.Accept] > Unit/8 || afterB[automaton.Reject] < 4*Unit {
		t.Errorf("after b the labels are worth %v", afterB)
	}
}

func TestAMergeThatWouldOverloadTheListsIsRefused(t *testing.T) {
	// One word waits with a long suffix. Closing a cycle gives every red node on it a
	// label on many parts of that suffix.
	const cycle = 80
	store := sample.New(automaton.Acceptor, false)
	a, b := store.Symbol("a"), store.Symbol("b")
	store.Add(append([]automaton.Symbol{b}, slices.Repeat([]automaton.Symbol{a}, 4000)...), automaton.Accept, 0)
	for length := range cycle + 1 {
		store.Add(slices.Repeat([]automaton.Symbol{a}, length), automaton.Accept, 0)
	}
	x, _ := counting(t, store.Snapshot())
	for r := range Slot(cycle - 1) {
		x.Promote(r * x.symbols)
	}
	listed := len(x.listed)
	if _, ok := x.Merge(0, (cycle-1)*x.symbols); ok || x.Full() || len(x.listed) != listed {
		t.Errorf("merged %v, with %d members after %d", ok, len(x.listed), listed)
	}
}

func TestThereIsNoIndexOfAHugeSampleOrAfterCancelling(t *testing.T) {
	store := sample.New(automaton.Acceptor, false)
	a := store.Symbol("a")
	store.Add([]automaton.Symbol{a}, automaton.Reject, 0)
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if New(t.Context(), store.Snapshot(), 10) == nil || New(cancelled, store.Snapshot(), 10) != nil {
		t.Error("the context did not decide")
	}
	store.Add(slices.Repeat([]automaton.Symbol{a}, maxSuffixes), automaton.Accept, 1)
	if New(t.Context(), store.Snapshot(), 10) != nil {
		t.Error("too many suffixes were indexed")
	}
}
