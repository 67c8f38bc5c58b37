package active

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

// randomMachine returns a complete machine, which need not be minimal.
func randomMachine(rng *rand.Rand, states int, inputs, outputs int32, moore bool) *hypothesis {
	m := newHypothesis(states, inputs)
	if moore {
		for q := range m.labels {
			m.labels[q] = rng.Int32N(outputs)
		}
	}
	for t := range m.next {
		m.output[t] = rng.Int32N(outputs)
		redirect(m, transition(t), state(rng.IntN(states)))
	}
	return m
}

func redirect(m *hypothesis, t transition, q state) {
	m.next[t] = q
	if m.labels[q] != none {
		m.output[t] = m.labels[q]
	}
}

// lock returns a machine that gives the output 1 only at the end of one word.
func lock(key []symbol, inputs int32) *hypothesis {
	m := newHypothesis(len(key), inputs)
	clear(m.next)
	clear(m.output)
	for q, a := range key {
		m.next[m.at(state(q), a)] = state((q + 1) % len(key))
	}
	m.output[m.at(state(len(key)-1), key[len(key)-1])] = 1
	return m
}

func equivalent(a, b *hypothesis) bool {
	queue := [][2]state{{0, 0}}
	seen := map[[2]state]bool{}
	for i := 0; i < len(queue); i++ {
		for input := range a.inputs {
			t, u := a.at(queue[i][0], input), b.at(queue[i][1], input)
			if a.output[t] != b.output[u] {
				return false
			}
			if next := [2]state{a.next[t], b.next[u]}; !seen[next] {
				seen[next] = true
				queue = append(queue, next)
			}
		}
	}
	return a.labels[0] == b.labels[0]
}

func configFor(m *hypothesis, seed int) Config {
	return Config{Inputs: int(m.inputs), Moore: m.labels[0] != none, Systems: 1, Seed: uint64(seed), ResetCost: 1, ExtraStates: -1}
}

type example struct {
	word    []symbol
	outputs []label
}

// teacher plays copies of a machine for a learner.
type teacher struct {
	machine *hypothesis
	rng     *rand.Rand
	noise   float64
	partial bool // it cuts queries short

	steps    []symbol
	examples []example
	conflict *Conflict
}

// teach answers queries, in random order of the systems, until there are none or a test says so.
func (tc *teacher) teach(l *Learner, enough func() bool) {
	states := make([]state, len(l.systems))
	for tc.conflict == nil && (enough == nil || !enough()) {
		var open []int
		for i := range l.systems {
			l.Next(i)
			if _, isOpen := l.Open(i); isOpen {
				open = append(open, i)
			}
		}
		if len(open) == 0 {
			return
		}
		i := open[tc.rng.IntN(len(open))]
		tc.answer(l, i, &states[i])
	}
}

func (tc *teacher) answer(l *Learner, system int, q *state) {
	query, _ := l.Open(system)
	var outputs []label
	surprised := false
	for i, step := range query.Steps {
		output := tc.machine.labels[0]
		if step == Reset {
			*q = 0
		} else {
			output = tc.machine.output[tc.machine.at(*q, step)]
			*q = tc.machine.next[tc.machine.at(*q, step)]
		}
		if tc.rng.Float64() < tc.noise {
			output = tc.rng.Int32N(4)
		}
		outputs = append(outputs, output)
		surprised = query.Expected[i] != none && query.Expected[i] != output
		if surprised || tc.partial && tc.rng.IntN(3) == 0 {
			break
		}
	}
	for word, last := range Runs(query.History, query.Steps, outputs, l.config.Moore) {
		tc.examples = append(tc.examples, example{word, last})
		if conflict := l.Observe(word, last); conflict != nil {
			tc.conflict = conflict
		}
	}
	tc.steps = append(tc.steps, query.Steps[:len(outputs)]...)
	l.Pay(query.Steps[:len(outputs)])
	l.Answered(system, len(outputs), surprised)
}

// forMachines runs a test on small machines of all shapes.
func forMachines(t *testing.T, count int, test func(t *testing.T, tc *teacher, config Config)) {
	if testing.Short() {
		count /= 4
	}
	for seed := range count {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			rng := automatontest.Rand(seed)
			m := randomMachine(rng, 1+rng.IntN(7), 1+rng.Int32N(3), 2+rng.Int32N(2), seed%2 == 1)
			test(t, &teacher{machine: m, rng: rng}, configFor(m, seed))
		})
	}
}

func TestLearnsTheSmallestEquivalentMachine(t *testing.T) {
	forMachines(t, 100, func(t *testing.T, tc *teacher, config Config) {
		config.Systems = 1 + tc.rng.IntN(4)
		tc.partial = tc.rng.IntN(2) == 0
		l := New(config)
		tc.teach(l, nil)
		if status := l.Status(); !equivalent(tc.machine, l.h) || !status.Consistent || status.Proven {
			t.Fatalf("the run ended with %+v, and %v for %v", status, l.h, tc.machine)
		}
		for p, x := range l.basis.nodes {
			for _, y := range l.basis.nodes[:p] {
				if !l.tree.apart(x, y) {
					t.Errorf("the basis has %v and %v, which are not apart", l.tree.word(x), l.tree.word(y))
				}
			}
		}
	})
}

func TestASettledHypothesisAgreesWithEveryAnswer(t *testing.T) {
	forMachines(t, 30, func(t *testing.T, tc *teacher, config Config) {
		config.MaxCost = 300
		l := New(config)
		tc.teach(l, func() bool {
			for _, e := range tc.examples {
				if l.settled() && !l.h.produces(e.word, e.outputs[max(len(e.outputs)-len(e.word), 0):]) {
					t.Fatalf("%v contradicts %v", e, l.h)
				}
			}
			return false
		})
	})
}

func TestTheCompleteTestFindsEveryMutantWithinItsBound(t *testing.T) {
	found := 0
	forMachines(t, 40, func(t *testing.T, tc *teacher, config Config) {
		l := New(config)
		tc.teach(l, nil)
		extra := tc.rng.IntN(3)
		// With an empty tree, the test has all its words to ask.
		b := *l.basis
		b.tree = newTree(true, 0)
		suite := slices.Collect(newCompleteTest(l.h, &b, extra).words())
		for range 100 {
			mutant := mutate(tc.rng, l.h, extra)
			caught := slices.ContainsFunc(suite, func(word []symbol) bool {
				return !slices.Equal(outputsOf(mutant, word), outputsOf(l.h, word))
			})
			if caught == equivalent(mutant, l.h) {
				t.Fatalf("with %d extra states, caught is %v for the mutant %v of %v", extra, caught, mutant, l.h)
			}
			if caught {
				found++
			}
		}
	})
	if found < 250 {
		t.Errorf("only %d mutants differed", found)
	}
}

// mutate copies states along a path, each reached only from the one before, and changes a transition of the last.
func mutate(rng *rand.Rand, h *hypothesis, extra int) *hypothesis {
	m := &hypothesis{inputs: h.inputs, next: slices.Clone(h.next), output: slices.Clone(h.output), labels: slices.Clone(h.labels)}
	t := transition(rng.IntN(len(m.next)))
	for range extra {
		original, twin := m.next[t], state(m.states())
		m.next = append(m.next, m.row(m.next, original)...)
		m.output = append(m.output, m.row(m.output, original)...)
		m.labels = append(m.labels, m.labels[original])
		m.next[t] = twin
		t = m.at(twin, rng.Int32N(m.inputs))
	}
	m.output[t] ^= rng.Int32N(2)
	redirect(m, t, state(rng.IntN(m.states())))
	return m
}

func outputsOf(m *hypothesis, word []symbol) (outputs []label) {
	for i, a := range word {
		outputs = append(outputs, m.output[m.at(m.run(0, word[:i]), a)])
	}
	return outputs
}

func TestOnlyALargeEnoughBoundOpensALock(t *testing.T) {
	m := lock([]symbol{2, 0, 3, 1, 1, 3, 0}, 4)
	for extra, opens := range map[int]bool{1: false, 6: true} {
		config := configFor(m, 1)
		config.ExtraStates = extra
		l := New(config)
		tc := teacher{machine: m, rng: automatontest.Rand(1)}
		tc.teach(l, func() bool { return equivalent(m, l.h) })
		if equivalent(m, l.h) != opens || l.Status().Proven == opens {
			t.Errorf("with %d extra states: %+v", extra, l.Status())
		}
	}
}

func TestASeedFixesTheRunHoweverAnswersAreCut(t *testing.T) {
	forMachines(t, 20, func(t *testing.T, whole *teacher, config Config) {
		cut := &teacher{machine: whole.machine, rng: whole.rng, partial: true}
		whole.teach(New(config), nil)
		cut.teach(New(config), nil)
		if !slices.Equal(whole.steps, cut.steps) {
			t.Errorf("the runs differ, with %d and %d steps", len(whole.steps), len(cut.steps))
		}
	})
}

func TestARunKilledAtRandomMomentsEndsWithTheRightModel(t *testing.T) {
	forMachines(t, 40, func(t *testing.T, tc *teacher, config Config) {
		var l *Learner
		for killed := true; killed; {
			before := l
			l = New(config)
			for _, e := range tc.examples {
				l.Observe(e.word, e.outputs)
			}
			if before != nil && (!slices.Equal(l.h.next, before.h.next) || l.survived != before.survived) {
				t.Fatalf("the examples restore %v, not %v", l.Status(), before.Status())
			}
			life := len(tc.steps) + 1 + tc.rng.IntN(10+len(tc.steps))
			tc.teach(l, func() bool { return len(tc.steps) >= life })
			killed = len(tc.steps) >= life
		}
		if !equivalent(tc.machine, l.h) {
			t.Errorf("the run ended with %v for %v", l.h, tc.machine)
		}
	})
}

func TestNoiseIsOutvoted(t *testing.T) {
	forMachines(t, 30, func(t *testing.T, tc *teacher, config Config) {
		config.Noise = 0.03
		config.Systems = 1 + tc.rng.IntN(2)
		tc.noise = config.Noise
		l := New(config)
		tc.teach(l, nil)
		if tc.conflict != nil || !equivalent(tc.machine, l.h) {
			t.Errorf("the run ended with the conflict %v, and %v for %v", tc.conflict, l.h, tc.machine)
		}
	})
}

func TestMoreNoiseThanAllowedIsAConflict(t *testing.T) {
	for _, allowed := range []float64{0, 0.01} {
		rng := automatontest.Rand(1)
		tc := teacher{machine: randomMachine(rng, 5, 3, 2, false), rng: rng, noise: 0.5}
		config := configFor(tc.machine, 1)
		config.Noise = allowed
		config.MaxCost = 100_000
		tc.teach(New(config), nil)
		if c := tc.conflict; c == nil || len(c.Earlier) != len(c.Word) || slices.Equal(c.Earlier, c.Later) {
			t.Errorf("with noise %v the conflict is %v", allowed, c)
		}
	}
}

func TestTheBudgetIsSpentAndNotPassed(t *testing.T) {
	forMachines(t, 40, func(t *testing.T, tc *teacher, config Config) {
		config.Systems = 1 + tc.rng.IntN(3)
		config.ResetCost = tc.rng.IntN(5)
		config.MaxCost = 1 + tc.rng.Uint64N(500)
		l := New(config)
		tc.teach(l, nil)
		if spent := l.total(l.spent); spent > config.MaxCost || spent+uint64(config.ResetCost) < config.MaxCost {
			t.Errorf("%d were spent of %d", spent, config.MaxCost)
		}
	})
}

func TestAResetThatCostsMoreIsRarer(t *testing.T) {
	rng := automatontest.Rand(1)
	m := randomMachine(rng, 8, 4, 4, false)
	resetsPerInput := func(resetCost int) float64 {
		config := configFor(m, 1)
		config.ResetCost = resetCost
		l := New(config)
		(&teacher{machine: m, rng: rng}).teach(l, nil)
		return float64(l.spent.Resets) / float64(l.spent.Inputs)
	}
	if cheap, dear := resetsPerInput(1), resetsPerInput(100); dear > cheap/2 {
		t.Errorf("resets for each input: %.3f at cost 1, and %.3f at cost 100", cheap, dear)
	}
}

func TestHintsAndPartialRunsLeadToWhatTestsMiss(t *testing.T) {
	key := []symbol{2, 0, 3, 1, 1, 3, 0, 2, 2, 1}
	m := lock(key, 4)
	learns := func(hint *hypothesis, runs ...example) bool {
		config := configFor(m, 1)
		if hint != nil {
			config.Hint = &Hint{Next: hint.next, Output: hint.output}
		}
		l := New(config)
		for _, e := range runs {
			l.Observe(e.word, e.outputs)
		}
		(&teacher{machine: m, rng: automatontest.Rand(1)}).teach(l, nil)
		return equivalent(m, l.h)
	}
	if learns(nil) {
		t.Fatal("the lock is too easy for this test")
	}
	if !learns(m) || !learns(nil, example{key, []label{1}}) || !learns(nil, example{key, outputsOf(m, key)}) {
		t.Error("a hint or an example has not opened the lock")
	}
}

func TestAWrongHintIsNotTrusted(t *testing.T) {
	forMachines(t, 20, func(t *testing.T, tc *teacher, config Config) {
		hint := randomMachine(tc.rng, 6, tc.machine.inputs, 3, config.Moore)
		config.Hint = &Hint{Next: hint.next, Output: hint.output}
		l := New(config)
		tc.teach(l, nil)
		if !equivalent(tc.machine, l.h) {
			t.Errorf("the run ended with %v for %v", l.h, tc.machine)
		}
	})
}

func TestTransitionsAreIdentifiedWhereGuessesFail(t *testing.T) {
	for _, moore := range []bool{false, true} {
		rng := automatontest.Rand(1)
		tc := teacher{machine: randomMachine(rng, 50, 10, 2, moore), rng: rng}
		config := configFor(tc.machine, 1)
		config.Systems = 2
		l := New(config)
		tc.teach(l, func() bool { return l.settled() && equivalent(tc.machine, l.h) })
		if l.identifier == nil || len(tc.steps) > 20_000 {
			t.Errorf("the machine took %d steps, with the identifier %v", len(tc.steps), l.identifier)
		}
	}
}
