package noise

import (
	"context"
	"math"
	"math/rand/v2"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/auto"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

// garble labels words by a target, and changes each label with some probability.
// A Mealy machine labels every step.
func garble(rng *rand.Rand, target *automaton.Automaton, words []sampletest.Word, rate float64) *sample.Snapshot {
	store := sample.New(target.Kind, true)
	for _, name := range target.Alphabet {
		store.Declare(name)
	}
	for _, name := range target.Outputs {
		store.Output(name)
	}
	labels := int32(max(len(target.Outputs), 2))
	change := func(label automaton.Label) automaton.Label {
		if rng.Float64() < rate {
			return (label + 1 + rng.Int32N(labels-1)) % labels
		}
		return label
	}
	for i, w := range words {
		if target.Kind != automaton.Mealy {
			store.Add(w, change(target.Run(w)), uint64(i))
		} else if outputs := target.Transduce(nil, w); len(w) > 0 {
			for step, output := range outputs {
				outputs[step] = change(output)
			}
			store.AddTrace(w, outputs, uint64(i))
		}
	}
	return store.Snapshot()
}

// disagreeing lists the examples on which a machine says otherwise, by running each.
func disagreeing(a *automaton.Automaton, examples *sample.Snapshot) (indices []int) {
	for i := range examples.Len() {
		example := examples.At(i)
		for length, label := range example.Labels() {
			if a.Run(example.Word[:length]) != label {
				indices = append(indices, i)
				break
			}
		}
	}
	return indices
}

func learn(t *testing.T, examples *sample.Snapshot, rate float64, units uint64) Result {
	t.Helper()
	r, err := Learn(t.Context(), examples, Options{Rate: rate, Budget: work.Budget{Work: units}}, nil)
	if err != nil {
		t.Fatal(err)
	}
	if want := disagreeing(r.Automaton, examples); !slices.Equal(r.Suspects, want) {
		t.Fatalf("the suspects are %v, want %v", r.Suspects, want)
	}
	return r
}

func problem(seed int, kind automaton.Kind, words int, rate float64) (*automaton.Automaton, *sample.Snapshot) {
	rng := automatontest.Rand(seed)
	target := automatontest.Random(rng, automatontest.Shape{Kind: kind, States: 12, Symbols: 2, Outputs: 3}).Minimise()
	return target, garble(rng, target, sampletest.Uniform(rng, 2, 11, words), rate)
}

func TestRecoversMachinesOfEveryKind(t *testing.T) {
	for kind, words := range map[automaton.Kind]int{automaton.Acceptor: 2000, automaton.Moore: 1500, automaton.Mealy: 200} {
		for seed := range 3 {
			target, examples := problem(seed, kind, words, 0.1)
			if r := learn(t, examples, 0.1, 100); !automatontest.Equivalent(r.Automaton, target) || r.Trust.Level != trust.Strong {
				t.Errorf("%s, seed %d: %d states for %d; %s", kind.Phrase(), seed, r.Automaton.States(), target.States(), r.Trust.Reason)
			}
		}
	}
}

func TestTheStatedRateIsOnlyAGuess(t *testing.T) {
	for _, rates := range [][2]float64{{0, 0.1}, {0.002, 0.1}, {0.1, 0.03}, {0.1, 0.3}} {
		target, examples := problem(1, automaton.Acceptor, 2000, rates[0])
		if r := learn(t, examples, rates[1], 200); !automatontest.Equivalent(r.Automaton, target) {
			t.Errorf("noise %v stated as %v: %d states for %d", rates[0], rates[1], r.Automaton.States(), target.States())
		}
	}
}

func TestTracesAreSifted(t *testing.T) {
	for _, rate := range []float64{0, 0.05} {
		rng := automatontest.Rand(1)
		target := sampletest.Software(rng, 30, automatontest.Alphabet(20))
		examples, test := garble(rng, target, sampletest.Traces(rng, target, 1500), rate), sampletest.Traces(rng, target, 2000)
		consistent := auto.Merge(work.NewMeter(t.Context()), examples)
		got := sampletest.Accuracy(learn(t, examples, 0.05, 200).Automaton, target, test)
		if plain := sampletest.Accuracy(consistent, target, test); got < max(plain-0.005, 0.98) {
			t.Errorf("noise %v: accuracy %v, and %v without tolerance", rate, got, plain)
		}
	}
}

// Many traces fit no walk exactly, which must not pay for states that hide wrong labels.
func TestFrequenciesBuyNoStates(t *testing.T) {
	target, rng := automatontest.Parse("[0a1 1b2 1c3 2d4 2e1 4d4 4e1 4f5 5g5 5h1 3a1; F=3]"), automatontest.Rand(1)
	words := sampletest.Traces(rng, target, 3000)
	slices.SortFunc(words, slices.Compare)
	examples := garble(rng, target, slices.CompactFunc(words, slices.Equal), 0.02)
	if r := learn(t, examples, 0.02, 50); !automatontest.Equivalent(r.Automaton, target) {
		t.Errorf("got %s", automatontest.Format(r.Automaton))
	}
}

func parse(text string) *sample.Snapshot {
	store := sample.New(automaton.Acceptor, true)
	store.Symbol("a")
	store.Symbol("b")
	for i, field := range strings.Fields(text) {
		store.Add(automatontest.Word(field[1:]), automaton.Label(strings.Index("-+", field[:1])), uint64(i))
	}
	return store.Snapshot()
}

func TestTinySamples(t *testing.T) {
	const containsB = "-λ -a +b -aa +ba +bb "
	for text, want := range map[string][]int{
		"":                        nil,
		containsB + "+ab":         nil,
		containsB + "+ab -ab +ab": {7},
		containsB + "+ab -ab -ab -ab -ab -ab -ab": {6},
		"+a -a -a":      {0},
		"+a +a -a":      {1},
		"+ab +b -a -ab": {3},
	} {
		if r := learn(t, parse(text), 0.1, 0); !slices.Equal(r.Suspects, want) {
			t.Errorf("%s: %s suspects %v, want %v", text, automatontest.Format(r.Automaton), r.Suspects, want)
		}
	}
}

func TestAHardCleanSampleIsNotGivenUpOn(t *testing.T) {
	rng, store := automatontest.Rand(1), sample.New(automaton.Acceptor, true)
	store.Symbol("a")
	store.Symbol("b")
	for i, w := range sampletest.Uniform(rng, 2, 30, 300) {
		store.Add(w, automaton.Label(min(i%5, 1)), uint64(i))
	}
	if r := learn(t, store.Snapshot(), 0.02, 10); len(r.Suspects) > 30 {
		t.Errorf("%d suspects", len(r.Suspects))
	}
}

func TestCoinTossesAreNotTrusted(t *testing.T) {
	_, examples := problem(1, automaton.Acceptor, 300, 0.5)
	if r := learn(t, examples, 0.1, 50); r.Trust.Level != trust.Weak {
		t.Errorf("trusted: %s", r.Trust.Reason)
	}
}

func TestWorkIsReproducibleOnAnyNumberOfCores(t *testing.T) {
	_, examples := problem(2, automaton.Acceptor, 300, 0.15)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	one := learn(t, examples, 0.15, 60)
	runtime.GOMAXPROCS(4)
	if four := learn(t, examples, 0.15, 60); !one.Automaton.Equal(four.Automaton) {
		t.Error("the results differ")
	}
}

func TestCancellingKeepsTheBestSoFar(t *testing.T) {
	_, examples := problem(1, automaton.Acceptor, 2000, 0.1)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var last Result
	r, err := Learn(ctx, examples, Options{Rate: 0.1}, func(better Result) {
		last = better
		if better.Automaton.States() > 1 {
			cancel()
		}
	})
	if err != nil || r.Automaton != last.Automaton || r.Automaton.States() == 1 {
		t.Errorf("got %v", err)
	}
}

// With two labels, majorities lose nothing: a meeting gains the exact log Bayes factor.
func TestAMeetingGainsTheBayesFactor(t *testing.T) {
	const rate, positiveShare = 0.2, 0.25
	c := newChannel(&tree{votes: []float64{74, 24}, total: 98}, rate)
	likelihood := func(against, inFavour int32) float64 {
		given := func(right, wrong int32) float64 {
			return math.Pow(1-rate, float64(right)) * math.Pow(rate, float64(wrong))
		}
		return positiveShare*given(inFavour, against) + (1-positiveShare)*given(against, inFavour)
	}
	count := func(against, inFavour int32) majority {
		return majority{automaton.Reject, against}.plus(majority{automaton.Accept, inFavour})
	}
	for i := range int32(256) {
		a0, a1, b0, b1 := i&3, i>>2&3, i>>4&3, i>>6
		var s comparison
		c.meet(&s, count(a0, a1), count(b0, b1))
		if want := math.Log2(likelihood(a0+b0, a1+b1) / likelihood(a0, a1) / likelihood(b0, b1)); math.Abs(float64(s.bits)-want) > 1e-4 {
			t.Fatalf("%d:%d meets %d:%d: %v bits, want %v", a0, a1, b0, b1, s.bits, want)
		}
	}
}

func TestAPatternIsFoundInLongWordsWithWrongLabels(t *testing.T) {
	target, rng := automatontest.Parse("[0a1 0b0 0c0 1a1 1b2 1c0 2a1 2b3 2c0 3a1 3b0 3c4 4a4 4b4 4c4; F=4]"), automatontest.Rand(1)
	examples := garble(rng, target, sampletest.Uniform(rng, 3, 40, 1000), 0.05)
	if r := learn(t, examples, 0.05, 200); !automatontest.Equivalent(r.Automaton, target) {
		t.Errorf("got %s", automatontest.Format(r.Automaton))
	}
}
