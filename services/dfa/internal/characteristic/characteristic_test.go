package characteristic

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	. "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/quotient"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

type word = []automaton.Symbol

func rounds(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func collect(words iter.Seq[word]) (all []word) {
	for w := range words {
		all = append(all, slices.Clone(w))
	}
	return all
}

// label labels words by a target, and leaves out those without an output.
func label(target *automaton.Automaton, words []word) *sample.Snapshot {
	store := sample.New(target.Kind, false)
	for _, name := range target.Alphabet {
		store.Symbol(name)
	}
	for _, name := range target.Outputs {
		store.Output(name)
	}
	for i, w := range words {
		if label := target.Run(w); label != automaton.None {
			store.Add(w, label, uint64(i+1))
		}
	}
	return store.Snapshot()
}

// learn returns the trim result of a learner. A block seed of 0 takes the least block.
func learn(t *testing.T, examples *sample.Snapshot, o Options, blockSeed uint64) *automaton.Automaton {
	if o.Learner == order.Quotient {
		return must(quotient.Learn(t.Context(), examples, quotient.Options{Order: o.Order, Random: blockSeed > 0, Seed: blockSeed})).Automaton
	}
	h := must(merge.New(t.Context(), examples, merge.Options{}))
	if err := merge.RPNI(work.NewMeter(t.Context()), h, o.Order.Bind(examples.Alphabet()).Compare, nil); err != nil {
		t.Fatal(err)
	}
	return h.Automaton().Trim()
}

func randomWords(rng *rand.Rand, symbols, count, maxLength int) []word {
	words := make([]word, count)
	for i := range words {
		for range rng.IntN(maxLength + 1) {
			words[i] = append(words[i], rng.Int32N(int32(symbols)))
		}
	}
	return words
}

func randomTarget(rng *rand.Rand, kind automaton.Kind) *automaton.Automaton {
	return Random(rng, Shape{Kind: kind, States: 1 + rng.IntN(7), Symbols: 1 + rng.IntN(3), Outputs: 2 + rng.IntN(2), Missing: 0.2 * float64(rng.IntN(2))})
}

// randomOrder draws an order of a kind: its symbols are shuffled, and half the time it has moved words.
func randomOrder(rng *rand.Rand, kind order.Kind, alphabet []string) order.Order {
	o := order.Order{Kind: kind, Seed: rng.Uint64(), Weights: map[string]uint32{}}
	for _, s := range rng.Perm(len(alphabet)) {
		o.Alphabet, o.Weights[alphabet[s]] = append(o.Alphabet, alphabet[s]), 2+rng.Uint32N(3)
	}
	words := randomWords(rng, len(alphabet), rng.IntN(2)*rng.IntN(5), 3)
	slices.SortFunc(words, slices.Compare)
	words = slices.CompactFunc(words, slices.Equal)
	for _, i := range rng.Perm(len(words)) {
		o.Front = append(o.Front, automaton.Names(alphabet, words[i]))
	}
	return o
}

func counter(states int) *automaton.Automaton {
	var text strings.Builder
	for q := range states {
		fmt.Fprintf(&text, "%da%d %db%d ", q, (q+1)%states, q, q)
	}
	return Parse(text.String() + "; F=0")
}

func TestSeparatorsAreShortest(t *testing.T) {
	for seed := range rounds(900) {
		rng := Rand(seed)
		p, err := newPlan(t.Context(), randomTarget(rng, automaton.Kind(seed%3)), Options{})
		if err != nil {
			continue
		}
		for _, u := range p.access {
			for _, v := range p.access {
				if u == v {
					continue
				}
				separates := func(z word) bool {
					return (len(z) > 0 || p.target.Kind != automaton.Mealy) &&
						differ(p.target.Run(slices.Concat(u.key.Word, z)), p.target.Run(slices.Concat(v.key.Word, z)))
				}
				name := p.separators.between(u.state, v.state)
				z := p.suffixes.appendTo(nil, name)
				shorter := len(z) > 0 && slices.ContainsFunc(collect(Words(len(p.target.Alphabet), len(z)-1)), separates)
				if !separates(z) || shorter || !slices.Contains(slices.Collect(p.separators.of(u.state, p.ranks[v.state]+1)), name) {
					t.Fatalf("%s: %v is given for states %d and %d", Format(p.target), z, u.state, v.state)
				}
			}
		}
	}
}

func TestSamplesOfSmallLanguages(t *testing.T) {
	for _, c := range []struct {
		target  string
		learner order.Learner
		want    string
	}{
		{"[0a1 1a0; F=0]", order.RPNI, "[[] [0] [0 0]]"},
		{"[0a0; F=]", order.RPNI, "[[] [0]]"},
		{"[0a0; F=]", order.Quotient, "[[]]"},
		{"[0a0 0b0; F=0]", order.Quotient, "[[] [0] [1]]"},
	} {
		words := collect(must(New(t.Context(), Parse(c.target), Options{Learner: c.learner})).Words())
		if got := fmt.Sprint(words); got != c.want {
			t.Errorf("%s for %s: got %s, want %s", c.target, c.learner, got, c.want)
		}
	}
}

func TestSampleHasNoRepeatsAndPassesItsCheck(t *testing.T) {
	for seed := range rounds(600) {
		rng := Rand(seed)
		target := randomTarget(rng, automaton.Acceptor)
		o := Options{Learner: order.Learner(seed % 2), Order: randomOrder(rng, order.Kind(rng.IntN(4)), target.Alphabet)}
		words := collect(must(New(t.Context(), target, o)).Words())
		examples := label(target, words)
		if report := must(Check(t.Context(), target, examples, o, 1)); examples.Len() != len(words) || report.Count > 0 {
			t.Fatalf("seed %d: %d words, %d distinct, gaps %v", seed, len(words), examples.Len(), report.Gaps)
		}
	}
}

// naiveGaps counts gaps by the definition: every example is tried as a source of suffixes.
func naiveGaps(p *plan, words []word) (gaps int) {
	has := func(w word) bool {
		return p.target.Run(w) != automaton.None && slices.ContainsFunc(words, func(x word) bool { return slices.Equal(x, w) })
	}
	after := func(x *prefix, test func(z word) bool) bool {
		n := len(x.key.Word)
		return slices.ContainsFunc(words, func(w word) bool { return len(w) >= n && slices.Equal(w[:n], x.key.Word) && has(w) && test(w[n:]) })
	}
	for _, v := range p.tested {
		counts := func(w word) bool {
			return p.target.Run(w) != automaton.None && (p.Learner == order.RPNI || p.target.Run(w) == automaton.Accept)
		}
		reached := after(v, func(z word) bool { return counts(slices.Concat(v.key.Word, z)) })
		if v.kernel && (!reached || counts(v.key.Word) && !has(v.key.Word)) {
			gaps++
		}
		for _, u := range p.access {
			separates := func(z word) bool {
				uz := slices.Concat(u.key.Word, z)
				return (len(z) > 0 || p.target.Kind != automaton.Mealy) && has(uz) && p.target.Run(uz) != p.target.Run(slices.Concat(v.key.Word, z))
			}
			if u.state != v.state && (!v.access && !p.lean || p.ranks[u.state] < p.ranks[v.state]) && !after(v, separates) {
				gaps++
			}
		}
	}
	return gaps
}

func TestCheckFollowsTheDefinitionAndItsMissingExamplesSuffice(t *testing.T) {
	passed, failed := 0, 0
	for seed := range rounds(1200) {
		rng := Rand(seed)
		target := randomTarget(rng, automaton.Kind(seed%4%3))
		o := Options{Order: randomOrder(rng, order.Kind(rng.IntN(4)), target.Alphabet)}
		if seed%4 == 3 {
			o.Learner = order.Quotient
		}
		p, err := newPlan(t.Context(), target, o)
		if err != nil || p.trivial() || len(p.tested) > 50 {
			continue
		}
		words := randomWords(rng, len(target.Alphabet), rng.IntN(80), 6)
		p.lean = p.Learner == order.RPNI && rng.IntN(2) == 0
		report := must(p.check(t.Context(), label(target, words), 0))
		if want := naiveGaps(p, words); report.Count != want {
			t.Fatalf("seed %d: %d gaps, want %d", seed, report.Count, want)
		}
		passed, failed = passed+1-min(report.Count, 1), failed+min(report.Count, 1)
		examples := label(target, slices.Concat(words, collect(report.Missing.Words())))
		if must(p.check(t.Context(), examples, 0)).Count > 0 || Format(learn(t, examples, o, 0)) != Format(target.Minimise()) {
			t.Fatalf("seed %d: the missing examples do not suffice", seed)
		}
	}
	if passed == 0 || failed == 0 {
		t.Errorf("%d samples passed and %d failed", passed, failed)
	}
}

func TestCheckNamesWrongLabelsAndForeignSymbols(t *testing.T) {
	even := Parse("[0a1 1a0; F=0]")
	report := must(Check(t.Context(), even, label(Parse("[0a1; F=0,1]"), []word{Word("λ"), Word("a"), Word("aaa")}), Options{}, 5))
	if got := fmt.Sprint(report.Count, report.Gaps); got != fmt.Sprint(1, []Gap{{Lack: WrongLabel, Word: Word("a"), Position: 2}}) {
		t.Errorf("got %s", got)
	}
	words := []word{Word("λ"), Word("a"), Word("aa"), Word("b")}
	wider := even.Widen(Alphabet(2), nil)
	if must(Check(t.Context(), even, label(wider, words[:3]), Options{}, 0)).Count > 0 || must(Check(t.Context(), even, label(wider, words), Options{}, 0)).Count == 0 {
		t.Error("a negative with a new symbol should open gaps")
	}
}

func TestLeanSamplesForceRPNI(t *testing.T) {
	for seed := range rounds(6000) {
		rng := Rand(seed)
		target := randomTarget(rng, automaton.Kind(seed%3))
		o := Options{Order: randomOrder(rng, order.Kind(rng.IntN(8)), target.Alphabet)}
		if p, err := newPlan(t.Context(), target, o); err == nil {
			p.lean = true
			forces(t, seed, target, must(p.sample(t.Context())), o)
		}
	}
}

func TestALargeSparseTargetGetsALeanSample(t *testing.T) {
	target := Random(Rand(1), Shape{States: 300, Symbols: 100, Missing: 0.97})
	p := must(newPlan(t.Context(), target, Options{}))
	examples := label(target, collect(must(p.sample(t.Context())).Words()))
	if !p.lean || must(Check(t.Context(), target, examples, Options{}, 0)).Count > 0 || !Equivalent(learn(t, examples, Options{}, 0), target) {
		t.Errorf("lean: %v, %d examples", p.lean, examples.Len())
	}
}

func TestRefusals(t *testing.T) {
	for _, c := range []struct {
		target  *automaton.Automaton
		options Options
		want    string
	}{
		{counter(16), Options{Learner: order.Quotient, Order: order.Order{Kind: order.Hash}}, "exponential"},
		{counter(1000), Options{Learner: order.Quotient, Order: order.Order{Front: [][]string{{"b"}}}}, "exponential"},
		{counter(100), Options{MaxExamples: 1000}, "limit of 1000 examples"},
		{counter(2), Options{Learner: order.Quotient, Order: order.Order{Kind: order.Lex}}, "may never converge"},
		{Parse("[0a0/x]"), Options{Learner: order.Quotient}, "learns acceptors"},
		{Parse("[0a1/x 1b0/y]"), Options{}, `after "" and after "a"`},
	} {
		if _, err := New(t.Context(), c.target, c.options); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func BenchmarkNew(b *testing.B) {
	random := Random(Rand(1), Shape{States: 1250, Symbols: 2})
	for _, c := range []struct {
		name    string
		target  *automaton.Automaton
		options Options
	}{
		{"rpni", random, Options{}},
		{"rpni-lex", random, Options{Order: order.Order{Kind: order.Lex}}},
		{"rpni-quotient", random, Options{Learner: order.Quotient}},
		{"mealy", Random(Rand(1), Shape{Kind: automaton.Mealy, States: 1000, Symbols: 10, Outputs: 4}), Options{}},
		{"counter", counter(1000), Options{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			var s *Sample
			for b.Loop() {
				s = must(New(b.Context(), c.target, c.options))
			}
			b.ReportMetric(float64(s.Len()), "examples")
		})
	}
}
