// Package automatontest writes and makes small machines for tests.
//
// In the notation [0a1 1b0; F=0], each transition is a source, a one-letter
// symbol and a target, and F lists the accepting states. A Moore machine ends
// with its states' outputs, as in [0a1; O=x,-], where - is none. A Mealy
// machine has them on its transitions, as in [0a1/x 1a0/-].
package automatontest

import (
	"context"
	"fmt"
	"iter"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

const noOutput = "-"

// Format writes a machine in the notation.
func Format(a *automaton.Automaton) string {
	output := func(label automaton.Label) string {
		if label == automaton.None {
			return noOutput
		}
		return a.Outputs[label]
	}
	var transitions, labels []string
	for q, label := range a.Labels {
		for _, e := range a.Out(automaton.State(q)) {
			text := fmt.Sprintf("%d%s%d", q, a.Alphabet[e.Symbol], e.To)
			if a.Kind == automaton.Mealy {
				text += "/" + output(e.Output)
			}
			transitions = append(transitions, text)
		}
		if a.Kind == automaton.Moore {
			labels = append(labels, output(label))
		} else if label == automaton.Accept {
			labels = append(labels, strconv.Itoa(q))
		}
	}
	tail := map[automaton.Kind]string{automaton.Acceptor: "; F=", automaton.Moore: "; O="}[a.Kind]
	return "[" + strings.Join(transitions, " ") + tail + strings.Join(labels, ",") + "]"
}

var transitionSyntax = regexp.MustCompile(`(\d+)(\pL)(\d+)(?:/(\S+))?`)

// Parse reads the notation. The alphabet is the symbols that occur.
func Parse(text string) *automaton.Automaton {
	transitions, tail, _ := strings.Cut(strings.Trim(text, "[]"), "; ")
	key, labels, _ := strings.Cut(tail, "=")
	d := automaton.Draft{Kind: map[string]automaton.Kind{"O": automaton.Moore, "": automaton.Mealy}[key]}
	state := func(digits string) automaton.State {
		q, err := strconv.Atoi(digits)
		if err != nil {
			panic(err)
		}
		for q >= len(d.Labels) {
			d.Labels = append(d.Labels, automaton.None)
		}
		return automaton.State(q)
	}
	d.Initial = state("0")
	for _, m := range transitionSyntax.FindAllStringSubmatch(transitions, -1) {
		d.Transitions = append(d.Transitions, automaton.Transition{
			From: state(m[1]), Symbol: intern(&d.Alphabet, m[2]), To: state(m[3]), Output: intern(&d.Outputs, m[4]),
		})
	}
	for i, label := range strings.FieldsFunc(labels, func(r rune) bool { return r == ',' }) {
		if d.Kind == automaton.Moore {
			q := state(strconv.Itoa(i))
			d.Labels[q] = intern(&d.Outputs, label)
		} else {
			q := state(label)
			d.Labels[q] = automaton.Accept
		}
	}
	return d.Build()
}

func intern(names *[]string, name string) int32 {
	if name == "" || name == noOutput {
		return automaton.None
	}
	if !slices.Contains(*names, name) {
		*names = append(*names, name)
	}
	return int32(slices.Index(*names, name))
}

// Word reads a word over a, b, c, ... as symbols 0, 1, 2, ...; "λ" is empty.
func Word(text string) []automaton.Symbol {
	word := []automaton.Symbol{}
	for _, letter := range strings.TrimPrefix(text, "λ") {
		word = append(word, letter-'a')
	}
	return word
}

// Alphabet returns n sorted names: a, b, c, ..., or numbers if letters are too few.
func Alphabet(n int) []string {
	names := make([]string, n)
	for i := range names {
		names[i] = strconv.Itoa(i)
		if n <= 'z'-'a'+1 {
			names[i] = string(rune('a' + i))
		}
	}
	return names
}

// Words yields a fresh copy of each word of at most the given length, in shortlex order.
func Words(symbols, maxLength int) iter.Seq[[]automaton.Symbol] {
	return func(yield func([]automaton.Symbol) bool) {
		for queue := [][]automaton.Symbol{{}}; len(queue) > 0; queue = queue[1:] {
			word := queue[0]
			if !yield(slices.Clone(word)) {
				return
			}
			for s := 0; s < symbols && len(word) < maxLength; s++ {
				queue = append(queue, append(slices.Clip(word), automaton.Symbol(s)))
			}
		}
	}
}

// Rand returns a seeded generator.
func Rand(seed int) *rand.Rand { return rand.New(rand.NewPCG(uint64(seed), 0)) }

// Shape describes random machines.
type Shape struct {
	Kind            automaton.Kind
	States, Symbols int
	Outputs         int     // of a Moore or Mealy machine
	Missing         float64 // the share of transitions that are left out
	Extra           int     // further transitions, which make an acceptor non-deterministic
}

// Random draws targets and labels uniformly. The result has only the states
// that are reachable, and need not be minimal.
func Random(rng *rand.Rand, shape Shape) *automaton.Automaton {
	d := automaton.Draft{Kind: shape.Kind, Alphabet: Alphabet(shape.Symbols)}
	labels := 2
	if shape.Kind != automaton.Acceptor {
		labels, d.Outputs = shape.Outputs, Alphabet(shape.Outputs)
	}
	draw := func(n int) int32 { return rng.Int32N(int32(n)) }
	add := func(q automaton.State, s automaton.Symbol) {
		d.Transitions = append(d.Transitions, automaton.Transition{From: q, Symbol: s, To: draw(shape.States), Output: draw(labels)})
	}
	for q := range automaton.State(shape.States) {
		d.Labels = append(d.Labels, draw(labels))
		for s := range automaton.Symbol(shape.Symbols) {
			if rng.Float64() >= shape.Missing {
				add(q, s)
			}
		}
	}
	for range shape.Extra {
		add(draw(shape.States), draw(shape.Symbols))
	}
	return d.Build()
}

// Equivalent reports whether two machines say the same of every word.
func Equivalent(a, b *automaton.Automaton) bool {
	_, differ, err := automaton.Distinguish(context.Background(), a, b, automaton.DefaultStateLimit)
	if err != nil {
		panic(err)
	}
	return !differ
}
