package dfa

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/server"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

var paces = []commonv1.Pace{commonv1.Pace_PACE_LATEST, commonv1.Pace_PACE_EVERY_MESSAGE, commonv1.Pace_PACE_ON_FLUSH}

func serve(t *testing.T, limits limits.Limits) *client.DFA {
	own := must(server.StartInProcess(nil, limits, Register))
	t.Cleanup(func() { own.Close() })
	return own.Client.DFA()
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// consistentLearners yields a configuration for each learner that promises consistency, on each machine.
func consistentLearners(t *testing.T, test func(t *testing.T, config *dfav1.Config, kind automaton.Kind)) {
	for kind, machine := range machineOfKind {
		for _, algorithm := range []dfav1.Algorithm{
			dfav1.Algorithm_ALGORITHM_AUTO, dfav1.Algorithm_ALGORITHM_RPNI, dfav1.Algorithm_ALGORITHM_EDSM,
			dfav1.Algorithm_ALGORITHM_SEARCH, dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT, dfav1.Algorithm_ALGORITHM_EXACT,
		} {
			config := &dfav1.Config{Algorithm: algorithm, Machine: machine}
			if parsed, err := configFromProto(config); err != nil {
				continue
			} else if parsed.Anytime() {
				config.Budget = &dfav1.Budget{Limit: &dfav1.Budget_Work{Work: 2}}
			}
			t.Run(fmt.Sprint(machine, "/", algorithm), func(t *testing.T) { test(t, config, automaton.Kind(kind)) })
		}
	}
}

// randomTarget has the symbols 0 and 1, so that its words can take every form.
func randomTarget(rng *rand.Rand, kind automaton.Kind, states int) *automaton.Automaton {
	draft := automatontest.Random(rng, automatontest.Shape{Kind: kind, States: states, Symbols: 2, Outputs: 3}).Draft()
	draft.Alphabet = []string{"0", "1"}
	return draft.Build()
}

// labelled returns the words up to a length as the target labels them, in shortlex order.
func labelled(target *automaton.Automaton, maxLength int) (examples []*dfav1.Example) {
	for word := range automatontest.Words(2, maxLength) {
		example := &dfav1.Example{Symbols: automaton.Names(target.Alphabet, word)}
		if label := target.Run(word); target.Kind == automaton.Acceptor {
			example.Accept = new(label == automaton.Accept)
		} else if label != automaton.None {
			example.Outputs = []string{target.Outputs[label]}
		}
		examples = append(examples, example)
	}
	return examples
}

func shuffled(rng *rand.Rand, examples []*dfav1.Example) []*dfav1.Example {
	examples = slices.Clone(examples)
	rng.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
	return examples
}

// inSomeForm writes a batch in one of the forms that the protocol has.
func inSomeForm(rng *rand.Rand, examples []*dfav1.Example) *dfav1.Examples {
	var packer dfav1.Packer
	batch := new(dfav1.Examples)
	for _, example := range examples {
		packer.Add(example)
		other := &dfav1.Example{Accept: example.Accept, Outputs: example.Outputs}
		switch rng.IntN(3) {
		case 0:
			other.Text = strings.Join(example.Symbols, "")
		case 1:
			other.Symbols = example.Symbols
		default:
			for _, name := range example.Symbols {
				other.Numbers = append(other.Numbers, uint32(must(strconv.Atoi(name))))
			}
		}
		batch.List = append(batch.List, other)
	}
	if rng.IntN(2) == 0 {
		return batch
	}
	batch = packer.Take()
	p := batch.Packed
	if rng.IntN(2) == 0 { // numbers as their own names
		for i, number := range p.SymbolBytes {
			p.SymbolBytes[i] = p.Alphabet[number][0] - '0'
		}
		p.Alphabet = nil
	}
	if rng.IntN(2) == 0 {
		for _, number := range p.SymbolBytes {
			p.Symbols = append(p.Symbols, uint32(number))
		}
		p.SymbolBytes = nil
	}
	return batch
}

// present streams examples in random batches, and returns every conjecture.
func present(t *testing.T, service *client.DFA, rng *rand.Rand, config *dfav1.Config, pace commonv1.Pace, examples []*dfav1.Example) (conjectures []*dfav1.Conjecture) {
	t.Helper()
	stream := must(service.Learn(t.Context(), config, client.DFAOptions{
		Pace:         pace,
		OnConjecture: func(c *dfav1.Conjecture) { conjectures = append(conjectures, c) },
		OnRefusal:    func(r *commonv1.Refusal) { t.Errorf("refused: %v", r) },
	}))
	for len(examples) > 0 {
		size := min(1+rng.IntN(8), len(examples))
		if err := stream.Send(inSomeForm(rng, examples[:size])); err != nil {
			t.Fatal(err)
		}
		examples = examples[size:]
		if pace != commonv1.Pace_PACE_EVERY_MESSAGE && rng.IntN(10) == 0 {
			must(stream.Flush())
		}
	}
	must(stream.Close())
	return conjectures
}

func agrees(model *automaton.Automaton, example *dfav1.Example) bool {
	label := model.Run(automaton.Translate(example.Symbols, model.Alphabet))
	if model.Kind == automaton.Acceptor {
		return (label == automaton.Accept) == example.GetAccept()
	}
	return len(example.Outputs) == 0 || label != automaton.None && model.Outputs[label] == example.Outputs[0]
}

func TestEveryConjectureAgreesWithItsExamples(t *testing.T) {
	service := serve(t, limits.Default())
	consistentLearners(t, func(t *testing.T, config *dfav1.Config, kind automaton.Kind) {
		for seed := range 9 {
			rng := automatontest.Rand(seed)
			examples := shuffled(rng, labelled(randomTarget(rng, kind, 6), 6))[:60]
			var last *automaton.Automaton
			for _, c := range present(t, service, rng, config, paces[seed%3], examples) {
				model := must(modelFromProto(c.Model))
				for _, example := range examples[:c.Revision.Examples] {
					if !agrees(model, example) || !c.Guarantee.Consistent {
						t.Fatalf("seed %d: revision %v is wrong on %v, and says %v", seed, c.Revision, example, c.Guarantee)
					}
				}
				if by := c.Revision.RefutedBy; by > 0 && paces[seed%3] == commonv1.Pace_PACE_EVERY_MESSAGE {
					if !proto.Equal(c.Counterexample, examples[by-1]) || agrees(last, c.Counterexample) {
						t.Fatalf("seed %d: %v at %d is no counterexample", seed, c.Counterexample, by)
					}
				}
				last = model
			}
		}
	})
}

func TestTheResultIsTheSameForAnyOrderBatchingAndPace(t *testing.T) {
	service := serve(t, limits.Default())
	consistentLearners(t, func(t *testing.T, config *dfav1.Config, kind automaton.Kind) {
		for seed := range 4 {
			rng := automatontest.Rand(seed)
			examples := shuffled(rng, labelled(randomTarget(rng, kind, 10), 6))[:50]
			want := must(service.Infer(t.Context(), config, &dfav1.Examples{List: examples}))
			for _, pace := range paces {
				conjectures := present(t, service, rng, config, pace, shuffled(rng, examples))
				if got := conjectures[len(conjectures)-1]; !proto.Equal(got.Model, want.Model) || !proto.Equal(got.Guarantee, want.Guarantee) {
					t.Fatalf("seed %d at %v: got %v, want %v", seed, pace, got, want)
				}
			}
		}
	})
}

func TestACompletePresentationConvergesToItsTarget(t *testing.T) {
	service := serve(t, limits.Default())
	consistentLearners(t, func(t *testing.T, config *dfav1.Config, kind automaton.Kind) {
		for seed := range 4 {
			rng := automatontest.Rand(seed)
			target := randomTarget(rng, kind, 4)
			conjectures := present(t, service, rng, config, commonv1.Pace_PACE_EVERY_MESSAGE, labelled(target, 8))
			for _, c := range conjectures[len(conjectures)-2:] { // the last change of mind, and the flush
				if !automatontest.Equivalent(must(modelFromProto(c.Model)), target) {
					t.Fatalf("seed %d: got %v, want %s", seed, c, automatontest.Format(target))
				}
			}
		}
	})
}

func TestABadExampleIsRefusedAndTheStreamLivesOn(t *testing.T) {
	small := limits.Default()
	small.WordLength = 3
	var got []string
	stream := must(serve(t, small).Learn(t.Context(), nil, client.DFAOptions{OnRefusal: func(r *commonv1.Refusal) {
		got = append(got, fmt.Sprint(r.Position, " ", r.Reason, " ", r.OtherPosition))
	}}))
	err := stream.Send(&dfav1.Examples{List: []*dfav1.Example{
		{Text: "a", Accept: new(false)}, {Text: "b", Accept: new(true)}, {Symbols: []string{"b"}, Accept: new(false)},
		{Text: "xxxx", Accept: new(true)}, {Text: "y"}, {Text: "ab", Accept: new(true)},
	}})
	c := must(stream.Close())
	if want := []string{"3 CONTRADICTION 2", "4 LIMIT_EXCEEDED 0", "5 INVALID_ARGUMENT 0"}; err != nil || !slices.Equal(got, want) {
		t.Errorf("refusals %q, want %q (%v)", got, want, err)
	}
	if c.Revision.Examples != 6 || !slices.Equal(c.Model.Alphabet, []string{"a", "b"}) {
		t.Errorf("the stream ended with %v", c)
	}
}

func TestBadRequestsSayWhatIsWrong(t *testing.T) {
	small := limits.Default()
	small.Alphabet = 2
	service := serve(t, small)
	packed := func(p *dfav1.PackedExamples) *dfav1.Examples { return &dfav1.Examples{Packed: p} }
	for want, request := range map[string]*dfav1.InferRequest{
		"unknown algorithm 99": {Config: &dfav1.Config{Algorithm: 99}},
		"unknown machine 9":    {Config: &dfav1.Config{Machine: 9}},
		"below 0.5":            {Config: &dfav1.Config{Noise: 0.5}},
		"above 0":              {Config: &dfav1.Config{Budget: &dfav1.Budget{Limit: &dfav1.Budget_Work{}}}},
		"takes no order":       {Config: &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_EDSM, Order: &dfav1.Order{Kind: dfav1.OrderKind_ORDER_KIND_LEX}}},
		"only one of":          {Examples: &dfav1.Examples{List: []*dfav1.Example{{Text: "a", Numbers: []uint32{1}}}}},
		"lengths add up to 2":  {Examples: packed(&dfav1.PackedExamples{Lengths: []uint32{2}, Symbols: []uint32{0}})},
		"outside the alphabet": {Examples: packed(&dfav1.PackedExamples{Alphabet: []string{"a"}, Lengths: []uint32{1}, SymbolBytes: []byte{1}})},
		"--max-alphabet":       {Examples: &dfav1.Examples{List: []*dfav1.Example{{Text: "abc", Accept: new(true)}}}},
	} {
		code := codes.InvalidArgument
		if strings.HasPrefix(want, "--max") {
			code = codes.ResourceExhausted
		}
		if _, err := service.Infer(t.Context(), request.Config, request.Examples); status.Code(err) != code || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %v with %q", err, code, want)
		}
	}
}

func TestLargeAlphabetsAndLongWords(t *testing.T) {
	service := serve(t, limits.Default())
	rng := automatontest.Rand(1)
	examples := new(dfav1.Examples)
	for i := range 4 {
		word := make([]uint32, 100_000)
		for j := range word {
			word[j] = rng.Uint32N(5000)
		}
		examples.List = append(examples.List, &dfav1.Example{Numbers: word, Accept: new(i%2 == 0)})
	}
	c := must(service.Infer(t.Context(), nil, examples))
	if got := must(service.Classify(t.Context(), c.Model, examples)).Accept; !slices.Equal(got, []bool{true, false, true, false}) {
		t.Errorf("verdicts %v", got)
	}
}

func TestACancelledStreamLeavesNoGoroutine(t *testing.T) {
	service := serve(t, limits.Default())
	must(service.Infer(t.Context(), nil, nil)) // connects
	before := goleak.IgnoreCurrent()
	rng := automatontest.Rand(1)
	unlearnable := shuffled(rng, labelled(randomTarget(rng, automaton.Acceptor, 1), 13))[:2000]
	for _, example := range unlearnable {
		example.Accept = new(rng.IntN(2) == 0)
	}
	ctx, cancel := context.WithCancel(t.Context())
	endless := &dfav1.Config{Budget: &dfav1.Budget{Limit: &dfav1.Budget_Work{Work: 1 << 40}}}
	stream := must(service.Learn(ctx, endless, client.DFAOptions{
		Pace: commonv1.Pace_PACE_ON_FLUSH, OnProgress: func(*commonv1.Progress) { cancel() },
	}))
	if err := stream.Send(&dfav1.Examples{List: unlearnable}); err != nil {
		t.Fatal(err)
	}
	if _, err := stream.Close(); status.Code(err) != codes.Canceled {
		t.Errorf("the stream ended with %v", err)
	}
	goleak.VerifyNone(t, before)
}
