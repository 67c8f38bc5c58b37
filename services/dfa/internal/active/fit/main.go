//go:build ignore

// Fit finds the weights of the query learner, from Mealy machines in DOT files.
//
//	go run services/dfa/internal/active/fit/main.go [-seeds N] MODEL.dot...
//
// It halves or doubles one weight at a time, and keeps a move that lowers the
// geometric mean of the costs by more than chance would. The search starts from the
// present weights, and prints those at which no move is left.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/active"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw/dot"
)

const (
	maxCost = 1_000_000
	// significance is the number of standard errors that a move must gain.
	significance = 2
)

var (
	seeds = flag.Uint64("seeds", 10, "runs on each machine")
	first = flag.Uint64("first", 1001, "the first seed")
)

func main() {
	flag.Parse()
	if flag.NArg() == 0 || *seeds < 2 {
		log.Fatal("give one or more DOT files, and two or more seeds")
	}
	var machines []*automaton.Automaton
	for _, path := range flag.Args() {
		machines = append(machines, read(path))
	}
	best := active.Fitted
	for before := (active.Weights{}); before != best; {
		before = best
		best = improve(best, machines)
	}
	fmt.Printf("%+v\n", best)
}

// improve tries half and twice each weight in turn. Among so many moves some gain by
// luck, so one is kept only if it gains again on further seeds.
func improve(best active.Weights, machines []*automaton.Automaton) active.Weights {
	present := measure(best, machines, *first)
	for _, field := range reflect.VisibleFields(reflect.TypeOf(best)) {
		for _, factor := range []float64{0.5, 2} {
			tried := best
			weight := reflect.ValueOf(&tried).Elem().FieldByName(field.Name)
			weight.SetFloat(weight.Float() * factor)
			if field.Tag.Get("most") == "1" && weight.Float() > 1 {
				continue
			}
			result := measure(tried, machines, *first)
			fmt.Printf("%-20s %5.3g: cost %.0f against %.0f\n", field.Name, weight.Float(), math.Exp(result.mean), math.Exp(present.mean))
			further := *first + *seeds
			if result.beats(present) && measure(tried, machines, further).beats(measure(best, machines, further)) {
				best, present = tried, result
				break
			}
		}
	}
	return best
}

// estimate is the mean logarithm of the cost, with the variance of that mean.
type estimate struct{ mean, variance float64 }

func (e estimate) beats(other estimate) bool {
	return other.mean-e.mean > significance*math.Sqrt(e.variance+other.variance)
}

func measure(weights active.Weights, machines []*automaton.Automaton, firstSeed uint64) (e estimate) {
	n, m := float64(*seeds), float64(len(machines))
	for _, machine := range machines {
		var sum, squares float64
		for seed := range *seeds {
			x := math.Log(cost(weights, machine, firstSeed+seed))
			sum += x
			squares += x * x
		}
		variance := (squares - sum*sum/n) / (n - 1)
		e.mean += sum / n / m
		e.variance += variance / n / (m * m)
	}
	return e
}

// cost returns the inputs and resets until the learner's model first equals the machine.
func cost(weights active.Weights, machine *automaton.Automaton, seed uint64) float64 {
	inputs := rand.New(rand.NewPCG(seed, 0)).Perm(len(machine.Alphabet))
	l := active.New(active.Config{Inputs: len(inputs), Systems: 1, Seed: seed, ResetCost: 1, MaxCost: maxCost, ExtraStates: -1, Weights: &weights})
	var q automaton.State
	for changes := 0; ; {
		query, ok := l.Next(0)
		status := l.Status()
		if !ok || status.Changes > changes && isRight(l.Model(), machine, inputs) {
			return float64(status.Cost.Inputs + status.Cost.Resets)
		}
		changes = status.Changes
		var outputs []automaton.Label
		surprised := false
		for i := 0; i < len(query.Steps) && !surprised; i++ {
			edge := automaton.Edge{To: 0, Output: automaton.None}
			if query.Steps[i] != active.Reset {
				edge = machine.Out(q)[inputs[query.Steps[i]]]
			}
			q = edge.To
			outputs = append(outputs, edge.Output)
			surprised = query.Expected[i] != automaton.None && query.Expected[i] != edge.Output
		}
		for word, last := range active.Runs(query.History, query.Steps, outputs, false) {
			l.Observe(word, last)
		}
		l.Pay(query.Steps[:len(outputs)])
		l.Answered(0, len(outputs), surprised)
	}
}

// isRight reports whether a model, whose symbols are indices into inputs, equals the machine.
func isRight(model automaton.Draft, machine *automaton.Automaton, inputs []int) bool {
	if len(model.Transitions) < len(machine.Edges) {
		return false
	}
	model.Kind = automaton.Mealy
	model.Alphabet = machine.Alphabet
	model.Outputs = machine.Outputs
	for i, t := range model.Transitions {
		model.Transitions[i].Symbol = automaton.Symbol(inputs[t.Symbol])
	}
	return model.Build().Minimise().Equal(machine)
}

// read returns the minimal form of a file's machine.
func read(path string) *automaton.Automaton {
	data, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	m, err := dot.Parse(context.Background(), data, dot.Options{Machine: dfav1.Machine_MACHINE_MEALY})
	if err != nil {
		log.Fatal(path, ": ", err)
	}
	if len(m.Sources) != int(m.States)*len(m.Alphabet) {
		log.Fatal(path, ": the machine is not complete")
	}
	draft := automaton.Draft{Kind: automaton.Mealy, Alphabet: m.Alphabet, Outputs: m.OutputAlphabet}
	draft.Labels = slices.Repeat([]automaton.Label{automaton.None}, int(m.States))
	for i, source := range m.Sources {
		t := automaton.Transition{From: int32(source), Symbol: int32(m.Symbols[i]), To: int32(m.Targets[i]), Output: m.Outputs[i]}
		draft.Transitions = append(draft.Transitions, t)
	}
	return draft.Build().Minimise()
}
