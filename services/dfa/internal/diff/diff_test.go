package diff

import (
	"fmt"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	. "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

func compare(t testing.TB, left, right *automaton.Automaton) *Result {
	r, err := Compare(t.Context(), left, right, automaton.DefaultStateLimit)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

// apply rebuilds the right machine from the left one. It looks at the right
// machine only where a change says to.
func apply(r *Result) *automaton.Automaton {
	ofRight := map[automaton.State]automaton.State{}
	d := r.Left.Draft()
	for i, pair := range r.States {
		ofRight[pair.Right] = automaton.State(i)
		if pair.Left == none {
			d.Labels = append(d.Labels, r.Right.Labels[pair.Right])
		}
	}
	for _, c := range r.Changes {
		from := ofRight[c.States.Right]
		if c.Kind == Removed || c.Kind == Changed {
			d.Transitions = slices.DeleteFunc(d.Transitions, func(t automaton.Transition) bool { return t.From == c.States.Left && t.Symbol == c.Symbol })
		}
		switch c.Kind {
		case Added, Changed:
			e := r.Right.Edges[r.Right.Find(c.States.Right, c.Symbol)]
			d.Transitions = append(d.Transitions, automaton.Transition{From: from, Symbol: c.Symbol, To: ofRight[e.To], Output: e.Output})
		case Label:
			d.Labels[from] = r.Right.Labels[c.States.Right]
		case Initial:
			d.Initial = from
		}
	}
	return d.Build()
}

func TestTheChangesTurnOneMachineIntoTheOther(t *testing.T) {
	for seed := range 900 {
		rng := Rand(seed)
		draw := func() *automaton.Automaton {
			return Random(rng, Shape{Kind: automaton.Kind(seed % 3), States: 1 + rng.IntN(7), Symbols: 2 + rng.IntN(2), Outputs: 2, Missing: 0.25})
		}
		left, right := draw(), draw()
		r := compare(t, left, right)
		if !Equivalent(apply(r), right) || (len(r.Changes) == 0) != Equivalent(left, right) {
			t.Fatalf("seed %d: %s to %s gives %+v", seed, Format(left), Format(right), r.Changes)
		}
		for _, c := range r.Changes {
			reachesBoth := false
			for i := range len(c.Word) + 1 {
				reachesBoth = reachesBoth || Pair{run(r.Left, c.Word[:i]), run(r.Right, c.Word[:i])} == c.States
			}
			if reachesBoth && r.Left.Run(c.Word) == r.Right.Run(c.Word) {
				t.Fatalf("seed %d: %s and %s agree on the word of %+v", seed, Format(r.Left), Format(r.Right), c)
			}
		}
	}
}

func TestFindsOnePlantedChangeWithAShortestWord(t *testing.T) {
	tried := 0
	for seed := range 300 {
		rng := Rand(seed)
		left := Random(rng, Shape{Kind: automaton.Kind(seed % 3), States: 40, Symbols: 3, Outputs: 2}).Minimise()
		d := left.Draft()
		planted := &d.Transitions[rng.IntN(len(d.Transitions))]
		planted.To = (planted.To + 1) % automaton.State(left.States())
		right := d.Build()
		if right.Minimise().States() < left.States() {
			continue
		}
		tried++
		shortest, _, _ := automaton.Distinguish(t.Context(), left, right, 0)
		changes := compare(t, left, right).Changes
		if len(changes) != 1 || changes[0].States.Left != planted.From || changes[0].Symbol != planted.Symbol || len(changes[0].Word) != len(shortest) {
			t.Fatalf("seed %d: planted %+v, shown by %v, and found %+v", seed, planted, shortest, changes)
		}
	}
	if tried < 200 {
		t.Errorf("only %d mutants were minimal", tried)
	}
}

func TestANewFirstStepChangesTheInitialStateAlone(t *testing.T) {
	r := compare(t, Parse("[0a1 1b0; F=0]"), Parse("[0a1 1a2 2b1; F=1]"))
	if len(r.Changes) != 2 || r.Changes[0].Kind != Initial || r.Changes[1].Kind != Added {
		t.Errorf("got %+v", r.Changes)
	}
}

// counted accepts a and, unless its count is 0, b.
func counted(a, b uint64) *automaton.Automaton {
	d := Parse("[0a1 0b2; F=1,2]").Draft()
	d.StopCounts = []uint64{0, a, b}
	d.Transitions[0].Count = a
	d.Transitions[1].Count = b
	if b == 0 {
		d.Transitions = d.Transitions[:1]
	}
	return d.Build()
}

func TestARareDifferenceRestsOnFewExamples(t *testing.T) {
	for _, c := range []struct {
		left, right *automaton.Automaton
		pValue      string
		few         bool
	}{
		{counted(98, 2), counted(100, 0), "0.25", true},
		{counted(100, 0), counted(90, 10), "0.00098", false},
		{counted(990, 10), counted(10, 0), "0.91", true}, // the second sample is too small to tell
	} {
		changes := compare(t, c.left, c.right).Changes
		if len(changes) != 1 || fmt.Sprintf("%.2g", changes[0].PValue) != c.pValue || changes[0].FewExamples != c.few {
			t.Errorf("want %s, %v: got %+v", c.pValue, c.few, changes)
		}
	}
}

// The left machine joins the states after x and y. Its common a then seems to
// follow x too, though x is rare in both samples.
func TestACountFromAnotherPathIsNoEvidence(t *testing.T) {
	withCounts := func(text string, stops, counts []uint64) *automaton.Automaton {
		a := *Parse(text)
		a.StopCounts = stops
		a.EdgeCounts = counts
		return &a
	}
	left := withCounts("[0x1 0y1 1a2 1b2; F=2]", []uint64{0, 0, 1000}, []uint64{20, 980, 980, 20})
	right := withCounts("[0x1 0y2 1b3 2a3; F=3]", []uint64{0, 0, 0, 1000}, []uint64{20, 980, 20, 980})
	changes := compare(t, left, right).Changes
	if len(changes) == 0 || slices.ContainsFunc(changes, func(c Change) bool { return !c.FewExamples }) {
		t.Errorf("got %+v", changes)
	}
}

// Unrelated machines are the worst case: nearly every transition differs.
func BenchmarkUnrelated(b *testing.B) {
	for _, symbols := range []int{2, 20} {
		shape := Shape{Kind: automaton.Mealy, States: 1000, Symbols: symbols, Outputs: 2}
		left, right := Random(Rand(1), shape), Random(Rand(2), shape)
		b.Run(fmt.Sprint(symbols, "-inputs"), func(b *testing.B) {
			for b.Loop() {
				compare(b, left, right)
			}
		})
	}
}
