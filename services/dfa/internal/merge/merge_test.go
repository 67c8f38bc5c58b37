package merge_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

var orders = map[string]merge.Order{
	"shortlex":      shortlex,
	"lexicographic": slices.Compare[word],
	"longest first": func(u, v word) int { return cmp.Or(len(v)-len(u), slices.Compare(u, v)) },
	"b before a":    func(u, v word) int { return cmp.Or(len(u)-len(v), slices.Compare(v, u)) },
}

func seeds(n int) int {
	if testing.Short() {
		return n / 5
	}
	return n
}

func tree(t testing.TB, examples *sample.Snapshot, options merge.Options) *merge.Hypothesis {
	t.Helper()
	h, err := merge.New(t.Context(), examples, options)
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func rpni(t testing.TB, examples *sample.Snapshot, order merge.Order, earlier *merge.History) *merge.Hypothesis {
	t.Helper()
	h := tree(t, examples, merge.Options{})
	if err := merge.RPNI(work.NewMeter(t.Context()), h, order, earlier); err != nil {
		t.Fatal(err)
	}
	return h
}

func edsm(t testing.TB, examples *sample.Snapshot, edges bool) *merge.Hypothesis {
	t.Helper()
	h := tree(t, examples, merge.Options{Weights: true, Edges: edges})
	if err := merge.EDSM(work.NewMeter(t.Context()), h); err != nil {
		t.Fatal(err)
	}
	return h
}

func same(t *testing.T, what string, got, want *automaton.Automaton) {
	t.Helper()
	if !got.Equal(want) {
		t.Fatalf("%s:\n got %s\nwant %s", what, at.Format(got), at.Format(want))
	}
}

func consistent(t *testing.T, store *sample.Store, a *automaton.Automaton) {
	t.Helper()
	if i := store.Checker(a).Refuting(0); i != automaton.None {
		t.Fatalf("the result disagrees with the example at %d", store.Position(i))
	}
}

// teacher labels random words by a random machine.
type teacher struct {
	rng       *rand.Rand
	target    *automaton.Automaton
	store     *sample.Store
	maxLength int
}

func newTeacher(seed int, shape at.Shape, maxLength int) *teacher {
	rng := at.Rand(seed)
	return &teacher{rng, at.Random(rng, shape), sample.New(shape.Kind, false), maxLength}
}

// smallTeacher goes through all kinds of machine and both layouts as the seed grows.
func smallTeacher(seed int) *teacher {
	symbols := []int{1, 2, 2, 3, 7}[seed%5]
	return newTeacher(seed, at.Shape{Kind: automaton.Kind(seed % 3), States: 2 + seed%7, Symbols: symbols, Outputs: 3}, 3+12/symbols)
}

func (c *teacher) teach(n int) *sample.Snapshot {
	for range n {
		w := make(word, c.rng.IntN(c.maxLength+1))
		stored := make(word, len(w))
		for i := range w {
			w[i] = c.rng.Int32N(int32(len(c.target.Alphabet)))
			stored[i] = c.store.Symbol(c.target.Alphabet[w[i]])
		}
		if c.target.Kind == automaton.Acceptor {
			c.store.Add(stored, c.target.Run(w), c.store.Total())
			continue
		}
		var outputs []automaton.Label
		for length := len(w) - c.rng.IntN(min(len(w), 3)+1); length <= len(w); length++ {
			output := c.target.Run(w[:length])
			if output != automaton.None {
				output = c.store.Output(c.target.Outputs[output])
			}
			outputs = append(outputs, output)
		}
		c.store.AddTrace(stored, outputs, c.store.Total())
	}
	return c.store.Snapshot()
}

func signed(positives, negatives string) *sample.Snapshot {
	store := sample.New(automaton.Acceptor, false)
	store.Declare("a")
	store.Declare("b")
	for label, words := range []string{negatives, positives} {
		for text := range strings.FieldsSeq(words) {
			store.Add(at.Word(text), automaton.Label(label), store.Total())
		}
	}
	return store.Snapshot()
}

func TestRPNIVectors(t *testing.T) {
	for _, c := range []struct{ positives, negatives, order, want string }{
		{"aa", "λ", "shortlex", "[0a1 1a1; F=1]"},
		{"aaa", "λ", "shortlex", "[0a1 1a0; F=1]"},
		{"λ", "ab", "shortlex", "[0a0 0b1; F=0]"},
		{"ab ba", "λ", "shortlex", "[0a0 0b1 1a1; F=1]"},
		{"ab ba", "λ", "b before a", "[0a1 0b0 1b1; F=1]"},
		{"ab ba", "b", "shortlex", "[0a1 0b0 1b1; F=1]"},
		{"ab ba", "b", "lexicographic", "[0a1 0b1 1a0 1b0; F=0]"},
		{"b ab ba bb", "λ a", "shortlex", "[0a0 0b1 1a1 1b1; F=1]"},
		{"λ b aa aba", "a ab", "shortlex", "[0a1 0b0 1a0 1b1; F=0]"},
		{"b aabaa", "λ a", "lexicographic", "[0a0 0b1 1a1; F=1]"},
		{"λ aaaaaa", "a", "longest first", "[0a1 1a0; F=0]"},
		{"", "", "shortlex", "[; F=]"},
		{"", "a b", "shortlex", "[0a0 0b0; F=]"},
	} {
		if got := at.Format(rpni(t, signed(c.positives, c.negatives), orders[c.order], nil).Automaton()); got != c.want {
			t.Errorf("+%q -%q under %s: got %s, want %s", c.positives, c.negatives, c.order, got, c.want)
		}
	}
}

func TestAnAgreeingExampleCanChangeTheBatchResult(t *testing.T) {
	before := rpni(t, signed("ba", "b"), nil, nil)
	after := rpni(t, signed("ba a", "b"), nil, before.History()).Automaton()
	if before.Automaton().Run(at.Word("a")) != automaton.Accept || after.Equal(before.Automaton()) {
		t.Errorf("from %s to %s", at.Format(before.Automaton()), at.Format(after))
	}
}

func TestRPNIMatchesTheNaiveOne(t *testing.T) {
	for seed := range seeds(300) {
		c := smallTeacher(seed)
		examples := c.teach(seed % 31)
		for name, order := range orders {
			got := rpni(t, examples, order, nil).Automaton()
			same(t, fmt.Sprint(name, ", seed ", seed), got, newNaive(examples).rpni(order))
			consistent(t, c.store, got)
		}
		same(t, "the default order", rpni(t, examples, nil, nil).Automaton(), rpni(t, examples, shortlex, nil).Automaton())
	}
}

func TestEDSMMatchesTheNaiveOne(t *testing.T) {
	for seed := range seeds(300) {
		c := smallTeacher(seed)
		examples := c.teach(seed % 31)
		want := newNaive(examples).edsm()
		same(t, fmt.Sprint("seed ", seed), edsm(t, examples, false).Automaton(), want)
		same(t, fmt.Sprint("sparse layout, seed ", seed), edsm(t, examples, true).Automaton(), want)
		consistent(t, c.store, want)
	}
}

// exhaustiveEDSM tries every pair at every step, for samples past the naive
// learner's reach. It does not know the Mealy rule for ties.
func exhaustiveEDSM(h *merge.Hypothesis) *automaton.Automaton {
	for len(h.Blues()) > 0 {
		best, bestScore := merge.Decision{}, int32(-1)
		for _, b := range slices.SortedFunc(slices.Values(h.Blues()), func(a, b merge.Blue) int {
			return cmp.Or(cmp.Compare(h.Weight(b.Node), h.Weight(a.Node)), h.CompareShortlex(a, b))
		}) {
			merges := false
			for r := range merge.Red(h.Reds()) {
				evidence, ok := h.Try(r, b)
				merges = merges || ok
				if ok && evidence.Labels > bestScore {
					best, bestScore = merge.Decision{Blue: b, Into: r}, evidence.Labels
				}
			}
			if !merges {
				best = merge.Decision{Blue: b, Into: automaton.None}
				break
			}
		}
		h.Apply(best)
	}
	return h.Automaton()
}

func TestEDSMKeepsNoStaleScoreOnAnyNumberOfCores(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(0))
	for seed := range seeds(20) {
		symbols := []int{2, 3, 12, 40}[seed%4]
		shape := at.Shape{Kind: automaton.Kind(seed % 3 % 2), States: 4 + 120/symbols, Symbols: symbols, Outputs: 2}
		examples := newTeacher(seed, shape, 4+24/symbols).teach(100 + 3000/symbols)
		want := exhaustiveEDSM(tree(t, examples, merge.Options{Weights: true}))
		for _, cores := range []int{1, 5} {
			runtime.GOMAXPROCS(cores)
			same(t, fmt.Sprint(cores, " cores, seed ", seed), edsm(t, examples, false).Automaton(), want)
		}
	}
}

func TestEDSMSendsARareTransitionWhereItsOutputLeads(t *testing.T) {
	store := sample.New(automaton.Mealy, false)
	for _, trace := range []string{"a1 a1 b0 a0 b0 c0 a0", "b0 b0 a0 c0 c0 b0 a0", "a1 b0 a0 a0", "c0"} {
		var symbols, outputs word
		for step := range strings.FieldsSeq(trace) {
			symbols, outputs = append(symbols, store.Symbol(step[:1])), append(outputs, store.Output(step[1:]))
		}
		store.AddTrace(symbols, outputs, 0)
	}
	if got, want := at.Format(edsm(t, store.Snapshot(), false).Automaton()), "[0a0/1 0b1/0 0c1/0 1a1/0 1b1/0 1c1/0]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestIncrementalRPNIIsExactAndSavesWork(t *testing.T) {
	var incrementalWork, batchWork int64
	for seed := range seeds(100) {
		for name, order := range orders {
			c := smallTeacher(seed)
			var history *merge.History
			for step := range 30 {
				examples := c.teach(1 + step%3)
				incremental, batch := rpni(t, examples, order, history), rpni(t, examples, order, nil)
				same(t, fmt.Sprint(name, ", seed ", seed), incremental.Automaton(), batch.Automaton())
				history = incremental.History()
				incrementalWork, batchWork = incrementalWork+incremental.Work(), batchWork+batch.Work()
			}
		}
	}
	if incrementalWork >= batchWork {
		t.Errorf("replaying visited %d nodes, and starting again %d", incrementalWork, batchWork)
	}
}

func TestDenseSamplesIdentifyTheTarget(t *testing.T) {
	for seed := range seeds(30) {
		c := newTeacher(seed, at.Shape{Kind: automaton.Kind(seed % 3), States: 5, Symbols: 2 + seed%2, Outputs: 3}, 7)
		examples := c.teach(5000)
		heaviest := tree(t, examples, merge.Options{Weights: true})
		if err := merge.HeaviestFirst(work.NewMeter(t.Context()), heaviest); err != nil {
			t.Fatal(err)
		}
		for _, h := range []*merge.Hypothesis{rpni(t, examples, nil, nil), edsm(t, examples, false), heaviest} {
			if !at.Equivalent(h.Automaton(), c.target) {
				t.Fatalf("seed %d: got %s, want %s", seed, at.Format(h.Automaton()), at.Format(c.target))
			}
		}
	}
}

// A random walk of decisions is checked against the naive tree, then undone step by step.
func TestEvidenceWeightsAndUndo(t *testing.T) {
	for seed := range seeds(300) {
		c := smallTeacher(seed)
		examples, edges := c.teach(25), seed%2 == 0
		h, n := tree(t, examples, merge.Options{Weights: true, Edges: edges}), newNaive(examples)
		var marks []merge.Mark
		var states []string
		state := func() string {
			text := fmt.Sprint(at.Format(h.Automaton()), h.Reds(), h.Blues())
			for _, b := range h.Blues() {
				text += fmt.Sprint(" ", h.Weight(b.Node))
			}
			return text
		}
		for len(h.Blues()) > 0 {
			marks, states = append(marks, h.Mark()), append(states, state())
			b, r := h.Blues()[c.rng.IntN(len(h.Blues()))], c.rng.Int32N(int32(h.Reds()))
			access := append(h.Access(nil, b.Parent), b.Symbol)
			blues := n.blues()
			twin := blues[slices.IndexFunc(blues, func(b naiveBlue) bool { return slices.Equal(b.access, access) })]
			if got, want := int(h.Weight(b.Node)), n.weight(twin); got != want || len(blues) != len(h.Blues()) {
				t.Fatalf("seed %d: weight %d, want %d; %d blue nodes, want %d", seed, got, want, len(h.Blues()), len(blues))
			}
			nodes, want := n.merged(n.reds[r], twin)
			got, ok := h.Merge(r, b)
			if examples.Kind() != automaton.Acceptor {
				got.Accepts = want.Accepts
			}
			if ok != (nodes != nil) || ok && got != want {
				t.Fatalf("seed %d: got %v %v, want %v %v", seed, ok, got, nodes != nil, want)
			}
			if ok {
				n.nodes = nodes
			} else {
				h.Promote(b)
				n.promote(twin)
			}
		}
		h = h.Clone()
		for i := len(marks) - 1; i >= 0; i -= 1 + seed%3 {
			h.Undo(marks[i])
			if state() != states[i] {
				t.Fatalf("seed %d: undone to %s, want %s", seed, state(), states[i])
			}
		}
	}
}

func TestLongWordsAndLargeAlphabetsTakeWorkInProportion(t *testing.T) {
	for name, c := range map[string]struct{ symbols, length, words int }{
		"long binary words": {2, 100_000, 6},
		"long words":        {5, 100_000, 6},
		"large alphabet":    {3000, 6, 3000},
	} {
		t.Run(name, func(t *testing.T) {
			teacher := newTeacher(1, at.Shape{States: 4, Symbols: c.symbols}, c.length)
			examples := teacher.teach(c.words)
			for _, h := range []*merge.Hypothesis{rpni(t, examples, nil, nil), edsm(t, examples, false)} {
				consistent(t, teacher.store, h.Automaton())
				if perNode := h.Work() / int64(h.Nodes()); perNode > 500 {
					t.Errorf("%d visits for each node", perNode)
				}
			}
		})
	}
}

func TestLearnersStopWithTheirContext(t *testing.T) {
	examples := smallTeacher(6).teach(50)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, building := merge.New(ctx, examples, merge.Options{})
	for i, err := range []error{
		building,
		merge.RPNI(work.NewMeter(ctx), tree(t, examples, merge.Options{}), nil, nil),
		merge.EDSM(work.NewMeter(ctx), tree(t, examples, merge.Options{Weights: true})),
	} {
		if !errors.Is(err, context.Canceled) {
			t.Errorf("call %d returned %v", i, err)
		}
	}
}

func TestLearnersStopAtTheLimitOnRedNodes(t *testing.T) {
	examples := newTeacher(1, at.Shape{States: 20, Symbols: 2}, 12).teach(500)
	var limit atomic.Int32
	limit.Store(3)
	for i, learn := range []func(*work.Meter, *merge.Hypothesis) error{
		func(m *work.Meter, h *merge.Hypothesis) error { return merge.RPNI(m, h, nil, nil) },
		merge.EDSM, merge.HeaviestFirst,
	} {
		h := tree(t, examples, merge.Options{Weights: true})
		h.LimitReds(&limit)
		if err := learn(work.NewMeter(t.Context()), h); !errors.Is(err, merge.ErrTooLarge) || h.Reds() != 4 {
			t.Errorf("learner %d stopped at %d red nodes with %v", i, h.Reds(), err)
		}
	}
}
