package main

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// inputs makes one job's seeded inputs, and keeps the first error in saving them.
type inputs struct {
	rng    *rand.Rand
	folder string
	err    error
}

func (in *inputs) save(name string, data []byte) string {
	path := filepath.Join(in.folder, name)
	in.err = errors.Join(in.err, os.WriteFile(path, data, 0o600))
	return path
}

func (in *inputs) saveModel(model proto.Message) string {
	data, err := protojson.Marshal(model)
	in.err = errors.Join(in.err, err)
	return in.save("model.json", data)
}

// machine returns a complete random machine over a and b. An acceptor's even states accept.
func (in *inputs) machine(states int, kind dfav1.Machine) *dfav1.Model {
	m := &dfav1.Model{Machine: kind, States: uint32(states), Alphabet: []string{"a", "b"}}
	for q := range m.States {
		for symbol := range uint32(2) {
			m.Sources = append(m.Sources, q)
			m.Symbols = append(m.Symbols, symbol)
			m.Targets = append(m.Targets, in.rng.Uint32N(m.States))
			if kind == dfav1.Machine_MACHINE_MEALY {
				m.OutputAlphabet = []string{"x", "y", "z"}
				m.Outputs = append(m.Outputs, in.rng.Int32N(3))
			}
		}
		if kind != dfav1.Machine_MACHINE_MEALY && q%2 == 0 {
			m.Accepting = append(m.Accepting, q)
		}
	}
	return m
}

// words is a sample in each form that an interface takes.
type words struct {
	list   []*dfav1.Example
	packed *dfav1.Examples
	file   string
}

// words labels random words of up to 24 symbols. Keep may change an example, or drop it.
func (in *inputs) words(m *dfav1.Model, count int, keep func(*dfav1.Example) bool) words {
	var w words
	var packer dfav1.Packer
	var text bytes.Buffer
	for len(w.list) < count {
		example, q := new(dfav1.Example), uint32(0)
		word := make([]byte, 1+in.rng.IntN(24))
		for i := range word {
			edge := 2*q + in.rng.Uint32N(2)
			word[i], q = "ab"[edge%2], m.Targets[edge]
			if len(m.Outputs) > 0 {
				example.Outputs = append(example.Outputs, m.OutputAlphabet[m.Outputs[edge]])
			}
		}
		example.Text = string(word)
		if len(m.Outputs) == 0 {
			example.Accept = new(q%2 == 0)
		}
		if keep == nil || keep(example) {
			w.list = append(w.list, example)
			packer.Add(example)
			writeSigns(&text, example)
		}
	}
	w.packed, w.file = packer.Take(), in.save("words.txt", text.Bytes())
	return w
}

func writeSigns(text *bytes.Buffer, example *dfav1.Example) {
	sign := "+"
	if example.Accept != nil && !*example.Accept {
		sign = "-"
	}
	text.WriteString(sign)
	for i := range len(example.Text) {
		text.WriteString(" " + example.Text[i:i+1])
		if len(example.Outputs) > 0 {
			text.WriteString("/" + example.Outputs[i])
		}
	}
	text.WriteByte('\n')
}

// templates returns patterns of seven random words and two variables.
func (in *inputs) templates(count int) *patternv1.Model {
	m := new(patternv1.Model)
	for range count {
		parts := make([]string, 9)
		for i := range parts {
			for range 3 + in.rng.IntN(6) {
				parts[i] += string(rune('a' + in.rng.IntN(26)))
			}
		}
		parts[1+in.rng.IntN(3)], parts[5+in.rng.IntN(4)] = "<+>", "<+>"
		m.Patterns = append(m.Patterns, &patternv1.Pattern{Text: strings.Join(parts, " ")})
	}
	return m
}

// log is lines in each form that an interface takes.
type log struct {
	lines  []string
	packed *patternv1.Examples
	file   string
}

// log fills the variables of random templates with numbers.
func (in *inputs) log(m *patternv1.Model, count int) log {
	l := log{packed: &patternv1.Examples{Packed: new(patternv1.PackedLines)}}
	for range count {
		format := strings.ReplaceAll(m.Patterns[in.rng.IntN(len(m.Patterns))].Text, "<+>", "%d")
		line := fmt.Sprintf(format, in.rng.IntN(100_000), in.rng.IntN(1000))
		l.lines = append(l.lines, line)
		l.packed.Packed.Append(line)
	}
	l.file = in.save("lines.log", []byte(strings.Join(l.lines, "\n")+"\n"))
	return l
}
