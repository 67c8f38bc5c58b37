package learn

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/conjecture-lab/conjecture/internal/trust"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/characteristic"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

// unlearnable returns so many binary words with the labels of a huge machine.
func unlearnable(words int) *sample.Store {
	rng := at.Rand(1)
	return st.Label(at.Random(rng, at.Shape{States: 50_000, Symbols: 2}), st.Uniform(rng, 2, 22, words))
}

func run(t *testing.T, config Config, store *sample.Store) *Outcome {
	t.Helper()
	outcome, err := Job{Config: config, Sample: store.Snapshot(), MaxBytes: 1 << 30}.Run(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	if store.Checker(outcome.Automaton).Refuting(0) != automaton.None {
		t.Fatalf("%s disagrees with the sample", config.Algorithm)
	}
	return outcome
}

func TestEveryLearnerObeysABudgetAndStillAgreesWithTheSample(t *testing.T) {
	if testing.Short() {
		t.Skip("needs a large sample")
	}
	store := unlearnable(20_000)
	for _, algorithm := range []Algorithm{Search, RPNI, EDSM, Quotient, Exact} {
		// Merging to the end would leave fewer than 3,000 states.
		if outcome := run(t, Config{Algorithm: algorithm, Budget: work.Budget{Work: 1}}, store); outcome.Automaton.States() < 3000 {
			t.Errorf("%s went on to %d states", algorithm, outcome.Automaton.States())
		}
	}
}

func TestLearnersOfPositivesObeyABudgetAndStillAcceptTheSample(t *testing.T) {
	rng := at.Rand(1)
	target := st.Software(rng, 300, at.Alphabet(20))
	store := sample.New(automaton.Acceptor, false)
	for _, name := range target.Alphabet {
		store.Declare(name)
	}
	for _, word := range st.Traces(rng, target, 20_000) {
		if target.Run(word) == automaton.Accept {
			store.Add(word, automaton.Accept, 0)
		}
	}
	for _, algorithm := range []Algorithm{Search, KTestable, Alergia} {
		free := run(t, Config{Algorithm: algorithm}, store).Automaton.States()
		hurried := run(t, Config{Algorithm: algorithm, Budget: work.Budget{Time: time.Nanosecond}}, store).Automaton.States()
		if hurried >= free {
			t.Errorf("%s finds %d states without time, and %d with it", algorithm, hurried, free)
		}
	}
}

func TestALongRunAnnouncesAnAutomatonBeforeItEnds(t *testing.T) {
	if testing.Short() {
		t.Skip("waits for the quiet time")
	}
	store := unlearnable(100_000) // EDSM would take many minutes
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var announced *Outcome
	_, err := Job{Config: Config{Algorithm: EDSM}, Sample: store.Snapshot(), Better: func(better *Outcome) {
		announced = better
		cancel()
	}}.Run(ctx)
	if !errors.Is(err, context.Canceled) || store.Checker(announced.Automaton).Refuting(0) != automaton.None {
		t.Errorf("the run ended with %v, after announcing %v", err, announced.Guarantee)
	}
}

func TestExactHasNoMoreStatesThanEDSM(t *testing.T) {
	for seed := range 20 {
		rng := at.Rand(seed)
		target := st.Software(rng, 12, at.Alphabet(9))
		store, budget := st.Label(target, st.Traces(rng, target, 100)), work.Budget{Work: 1}
		exact, edsm := run(t, Config{Algorithm: Exact, Budget: budget}, store), run(t, Config{Algorithm: EDSM}, store)
		if exact.Automaton.States() > edsm.Automaton.States() {
			t.Errorf("seed %d: %d states against %d", seed, exact.Automaton.States(), edsm.Automaton.States())
		}
	}
}

func TestTheResultOfACharacteristicSampleIsNotCalledWeak(t *testing.T) {
	for seed := range 12 {
		target := at.Random(at.Rand(seed), at.Shape{Kind: automaton.Kind(seed % 3), States: 4 + seed, Symbols: 2, Outputs: 3})
		designed, err := characteristic.New(t.Context(), target, characteristic.Options{Learner: order.RPNI})
		if err != nil {
			t.Fatal(err)
		}
		var words []st.Word
		for word := range designed.Words() {
			words = append(words, slices.Clone(word))
		}
		for _, algorithm := range []Algorithm{Auto, RPNI} {
			if got := run(t, Config{Algorithm: algorithm}, st.Label(target, words)).Trust; got.Level < trust.Fair {
				t.Errorf("seed %d, %s: %+v", seed, algorithm, got)
			}
		}
	}
}
