package score

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func edsm(t *testing.T, examples *sample.Snapshot) *automaton.Automaton {
	t.Helper()
	h, err := merge.New(t.Context(), examples, merge.Options{Weights: true})
	if err == nil {
		err = merge.EDSM(work.NewMeter(t.Context()), h)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h.Automaton().Minimise()
}

func TestEstimatesFollowTestAccuracy(t *testing.T) {
	const problems = 90
	levels, missed := map[trust.Level]int{}, 0.0
	oversold := 0
	for seed := range problems {
		rng := at.Rand(seed)
		target := at.Random(rng, at.Shape{Kind: automaton.Kind(seed % 3), States: 10 + seed%20, Symbols: 2, Outputs: 2})
		examples := st.Label(target, st.Uniform(rng, 2, 12, 30<<rng.IntN(7))).Snapshot()
		a := edsm(t, examples)
		got, accuracy := Assess(examples, a), st.Accuracy(a, target, st.Uniform(rng, 2, 12, 500))
		if got.Level == trust.Strong && accuracy < 0.93 {
			t.Errorf("seed %d: accuracy %.3f, but %+v", seed, accuracy, got)
		}
		if got.Accuracy > accuracy+0.05 {
			oversold++
		}
		levels[got.Level]++
		missed += math.Abs(got.Accuracy-accuracy) / problems
	}
	if missed > 0.1 || oversold > problems/20 || levels[trust.Weak] < problems/5 || levels[trust.Strong] < problems/5 {
		t.Errorf("mean error %.3f, %d oversold, with levels %v", missed, oversold, levels)
	}
}

func TestTracesVouchForASparseMachine(t *testing.T) {
	rng := at.Rand(1)
	target := st.Software(rng, 30, at.Alphabet(20))
	examples := st.Label(target, st.Traces(rng, target, 600)).Snapshot()
	if got := Assess(examples, target); got.Level < trust.Fair || !strings.Contains(got.Reason, "of the words") {
		t.Errorf("the target: %+v", got)
	}
	if got := Assess(examples, edsm(t, examples)); got.Level != trust.Weak {
		t.Errorf("EDSM's automaton: %+v", got)
	}
}

func TestTinySamples(t *testing.T) {
	even := at.Parse("[0a1 0b0 1a0 1b1; F=0]")
	for _, test := range []struct {
		words  string
		level  trust.Level
		reason string
	}{
		{"", trust.Weak, "no examples"},
		{"a ab", trust.Weak, "no example is positive"},
		{"λ aa", trust.Weak, "no example is negative"},
		{"λ a aa b", trust.Weak, "3 bits of labels"},
	} {
		var words []st.Word
		for text := range strings.FieldsSeq(test.words) {
			words = append(words, at.Word(text))
		}
		if got := Assess(st.Label(even, words).Snapshot(), even); got.Level != test.level || !strings.Contains(got.Reason, test.reason) {
			t.Errorf("%q: %+v", test.words, got)
		}
	}
	all := st.Label(even, slices.Collect(at.Words(2, 6))).Snapshot()
	if got := Assess(all, even); got.Level != trust.Strong {
		t.Errorf("all words of up to six symbols: %+v", got)
	}
	if got := Assess(all, at.Parse("[0a0 0a1 0b0; F=1]")); got.Level != trust.Unknown {
		t.Errorf("a non-deterministic automaton: %+v", got)
	}
}

func TestUsageMatchesANaiveCount(t *testing.T) {
	for seed := range 50 {
		rng := at.Rand(seed)
		a := st.Software(rng, 2+seed%12, at.Alphabet(5))
		examples := st.Label(a, st.Traces(rng, a, seed)).Snapshot()
		users, steps := map[int32]map[int]bool{}, make([]uint64, len(a.Edges))
		use := func(part int32, example int) {
			if users[part] == nil {
				users[part] = map[int]bool{}
			}
			users[part][example] = true
		}
		cases := 0
		var before st.Word
		for example := range examples.All() {
			if example.Label == automaton.Accept {
				if len(before) == 0 || !slices.Equal(before, example.Word[:min(len(before), len(example.Word))]) {
					cases++
				}
				before = slices.Clone(example.Word)
				q := automaton.State(0)
				for _, symbol := range example.Word {
					edge := a.Find(q, symbol)
					use(edge, cases)
					steps[edge]++
					q = a.Edges[edge].To
				}
				use(^q, cases)
			}
		}
		lonely := map[int]bool{}
		for _, set := range users {
			for example := range set {
				if len(set) == 1 {
					lonely[example] = true
				}
			}
		}
		u := measure(examples, a)
		_, share := u.lonely(singletons(len(a.Alphabet)))
		if want := float64(len(lonely)) / float64(max(cases, 1)); share != want || !slices.Equal(u.counted.EdgeCounts, steps) {
			t.Fatalf("seed %d: a lonely share of %v and steps %v, want %v and %v", seed, share, u.counted.EdgeCounts, want, steps)
		}
	}
}

func TestExceptionsChangeOnlyTheirOwnWords(t *testing.T) {
	for seed := range 90 {
		rng := at.Rand(seed)
		shape := at.Shape{Kind: automaton.Kind(seed % 3), States: 5, Symbols: 2, Outputs: 2}
		store := st.Label(at.Random(rng, shape), st.Uniform(rng, 2, 5, 30))
		shape.Missing = 0.2
		examples, a := store.Snapshot(), at.Random(rng, shape)
		if len(examples.Outputs()) != len(a.Outputs) {
			continue
		}
		patched := WithExceptions(a, examples, New(examples).Rate(Candidate{Automaton: a}).Exceptions)
		if store.Checker(patched).Refuting(0) != automaton.None {
			t.Fatalf("seed %d: %s disagrees with the sample", seed, at.Format(patched))
		}
		for _, word := range st.Uniform(rng, 2, 12, 50) {
			if len(word) > 5 && patched.Run(word) != a.Run(word) {
				t.Fatalf("seed %d: the label of %v has changed", seed, word)
			}
		}
	}
}

func TestSymbolsThatBehaveAlikeAreChargedOnce(t *testing.T) {
	identifiers := func(symbols int) *automaton.Automaton {
		d := automaton.Draft{Alphabet: at.Alphabet(symbols), Labels: []automaton.Label{automaton.Reject, automaton.Accept}}
		for s := range automaton.Symbol(symbols) {
			d.Transitions = append(d.Transitions, automaton.Transition{From: 1, Symbol: s, To: 1})
			if int(s) > symbols/2 {
				d.Transitions = append(d.Transitions, automaton.Transition{Symbol: s, To: 1})
			}
		}
		return d.Build()
	}
	if few, many := Table(identifiers(4)), Table(identifiers(26)); many > few+10 {
		t.Errorf("%.0f bits on 4 symbols, and %.0f on 26", few, many)
	}
}

func TestWordsWithinLabelsMatchEnumeration(t *testing.T) {
	for seed := range 30 {
		rng := at.Rand(seed)
		a := at.Random(rng, at.Shape{States: 4, Symbols: 3, Missing: 0.2}).Minimise()
		examples := st.Label(a, st.Uniform(rng, 3, 5, 40)).Snapshot()
		words := map[[2]int]float64{}
		for word := range at.Words(3, 5) {
			words[[2]int{len(word), int(a.Run(word))}]++
		}
		w := newWordCodes(examples)
		want := w.labelBits + w.lengthBits
		for example := range examples.All() {
			want += math.Log2(words[[2]int{len(example.Word), int(example.Label)}])
		}
		if got := w.withinLabels(measure(examples, a), equalColumns(a)); math.Abs(got-want) > 1e-6 {
			t.Errorf("seed %d: %v bits, want %v", seed, got, want)
		}
	}
}

func TestTheTablesOfTheWalkModelMatchItsFormulas(t *testing.T) {
	m := UniformWalks(5)
	terms := m.Terms()
	for _, stops := range []int32{0, 1, 7, tabulated} {
		for _, steps := range []int32{0, 3, tabulated - 1, tabulated} {
			state := terms.StateBits(stops, steps) - m.StateBits(int64(stops), int64(steps))
			transition := terms.TransitionBits(steps) - m.TransitionBits(2, int64(steps))
			if math.Abs(state)+math.Abs(transition) > 1e-6 {
				t.Errorf("%d stops and %d steps: off by %v and %v", stops, steps, state, transition)
			}
		}
	}
}

func TestOnlyTracesLookLikeTraces(t *testing.T) {
	rng := at.Rand(1)
	target := st.Software(rng, 10, at.Alphabet(4))
	windows := slices.DeleteFunc(st.Traces(rng, target, 600), func(w st.Word) bool { return len(w) < 8 })
	for i := range windows {
		windows[i] = windows[i][:8]
	}
	random := at.Random(rng, at.Shape{States: 20, Symbols: 2})
	for name, test := range map[string]struct {
		store *sample.Store
		want  bool
	}{
		"traces":               {st.Label(target, st.Traces(rng, target, 200)), true},
		"traces of one length": {st.Label(target, windows), true},
		"a few traces":         {st.Label(target, st.Traces(rng, target, 10)), false},
		"uniform words":        {st.Label(random, st.Uniform(rng, 2, 14, 2000)), false},
	} {
		if got := LooksLikeTraces(test.store.Snapshot()); got != test.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestASampleWithOneOutputIsNotTrusted(t *testing.T) {
	constant := at.Random(at.Rand(1), at.Shape{Kind: automaton.Moore, States: 1, Symbols: 2, Outputs: 1})
	examples := st.Label(constant, slices.Collect(at.Words(2, 7))).Snapshot()
	if got := Determined(examples, Assess(examples, constant)); got.Level != trust.Weak {
		t.Errorf("%+v", got)
	}
}
