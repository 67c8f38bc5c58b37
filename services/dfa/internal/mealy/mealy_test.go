package mealy

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// device is a Mealy machine that is given by a function on numbers. State 0 is initial.
type device struct {
	inputs int
	step   func(state, input int) (next, output int)
}

// mailbox has a connection (bit 1), a draft (2) and a stored message (4). Hanging up
// stores the draft, which only a later read shows.
var mailbox = device{6, func(state, input int) (int, int) {
	switch connected := state&1 == 1; {
	case input == 0 && !connected:
		return state | 1, 1
	case !connected:
		return state, 0
	case input == 1:
		return state&4 | state&2<<1, 2
	case input == 2:
		return state | 2, 3
	case input == 3:
		return state &^ 4, 3
	case input == 4:
		return state, 4 + state>>2
	}
	return state, 3
}}

// session must get its inputs in order, and any other closes it for good.
var session = device{12, func(state, input int) (int, int) {
	switch {
	case state >= 0 && input >= 6:
		return state, 1
	case state >= 0 && state < 2 && input == state:
		return state + 1, 2 + state
	}
	return -1, 0
}}

func (d device) walks(rng *rand.Rand, kind automaton.Kind, n, steps int) *sample.Snapshot {
	store := sample.New(kind, false)
	for range n {
		var word []automaton.Symbol
		outputs := []automaton.Label{store.Output("0")} // a Moore machine's first
		for state := 0; len(word) < steps; {
			input := rng.IntN(d.inputs)
			next, output := d.step(state, input)
			state = next
			word = append(word, store.Symbol(strconv.Itoa(input)))
			outputs = append(outputs, store.Output(strconv.Itoa(output)))
		}
		store.AddTrace(word, outputs, 0)
	}
	return store.Snapshot()
}

// wrong counts the examples of which a machine has some label wrong.
func wrong(a *automaton.Automaton, examples *sample.Snapshot) (n int) {
	for example := range examples.All() {
		labels := a.RunPrefixes(nil, example.Word)
		for length, label := range example.Labels() {
			if labels[length] != label {
				n++
				break
			}
		}
	}
	return n
}

func learn(t *testing.T, examples *sample.Snapshot) *automaton.Automaton {
	t.Helper()
	a := Learn(work.NewMeter(t.Context()).Part(200_000_000), examples, 1).Automaton
	if a == nil || a.Kind != examples.Kind() || wrong(a, examples) > 0 {
		t.Fatalf("no machine that agrees with the sample: %v", a)
	}
	return a
}

func TestLearnsAHiddenState(t *testing.T) {
	if testing.Short() {
		t.Skip("needs seconds of search")
	}
	for _, test := range []struct {
		name         string
		kind         automaton.Kind
		walks, steps int
	}{
		{"more walks than the window", automaton.Mealy, 3000, 20},
		{"one trace", automaton.Mealy, 1, 20_000},
	} {
		t.Run(test.name, func(t *testing.T) {
			rng := at.Rand(1)
			a := learn(t, mailbox.walks(rng, test.kind, test.walks, test.steps))
			if n := wrong(a, mailbox.walks(rng, test.kind, 500, 40)); n > 0 {
				t.Errorf("%d states have %d walks wrong", a.States(), n)
			}
		})
	}
}

func TestGuessesTransitionsThatNoWalkTakes(t *testing.T) {
	rng := at.Rand(1)
	examples := session.walks(rng, automaton.Mealy, 300, 8)
	a := learn(t, examples)
	walks, _ := newTraces(examples)
	if used := walks.used(a, 0, examples); len(used.Edges) == len(a.Edges) {
		t.Fatal("the walks take every transition")
	}
	if n := wrong(a, session.walks(rng, automaton.Mealy, 5000, 12)); n > 0 {
		t.Errorf("%d states have %d walks wrong", a.States(), n)
	}
}

// turnstile counts coins up to three, and input 1 lets one through.
var turnstile = device{3, func(coins, input int) (int, int) {
	switch {
	case input == 0:
		return min(coins+1, 3), 1
	case input == 1 && coins > 0:
		return coins - 1, 2
	}
	return coins, 0
}}

func TestLearnsAMooreMachineFromAFewLongTraces(t *testing.T) {
	rng := at.Rand(1)
	a := learn(t, turnstile.walks(rng, automaton.Moore, 3, 2000))
	if n := wrong(a, turnstile.walks(rng, automaton.Moore, 500, 40)); n > 0 {
		t.Errorf("%d states have %d walks wrong", a.States(), n)
	}
}

func TestATraceMayBeginInStatesThatItNeverComesBackTo(t *testing.T) {
	booting := device{turnstile.inputs, func(state, input int) (int, int) {
		if state < 3 {
			return state + 1, 6
		}
		next, output := turnstile.step(state-3, input)
		return next + 3, output
	}}
	if a := learn(t, booting.walks(at.Rand(1), automaton.Mealy, 1, 6000)); a.States() > 4+3 {
		t.Errorf("%d states", a.States())
	}
}

func TestAnyResultAgreesWithItsSample(t *testing.T) {
	for seed := range 40 {
		rng := at.Rand(seed)
		cells := rng.Perm(60)
		random := device{3, func(state, input int) (int, int) { return cells[3*state+input] % 7, cells[3*state+input] / 30 }}
		examples := random.walks(rng, []automaton.Kind{automaton.Mealy, automaton.Moore}[seed%2], 1+rng.IntN(4), rng.IntN(400))
		if a := Learn(work.NewMeter(t.Context()).Part(2_000_000), examples, 1).Automaton; a != nil && wrong(a, examples) > 0 {
			t.Errorf("seed %d: the machine has an example wrong", seed)
		}
	}
}

func TestStepsWithoutOutputsAreLeftToOthers(t *testing.T) {
	store := sample.New(automaton.Mealy, false)
	store.Add([]automaton.Symbol{store.Symbol("a"), store.Symbol("b")}, store.Output("x"), 0)
	if a := Learn(work.NewMeter(t.Context()), store.Snapshot(), 1).Automaton; a != nil {
		t.Errorf("got %s", at.Format(a))
	}
}
