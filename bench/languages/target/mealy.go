package target

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
)

// Walk is a run of a Mealy machine, as a line of JSON has it.
type Walk struct {
	Inputs  []string `json:"inputs"`
	Outputs []string `json:"outputs"`
}

// Mealy is a complete Mealy machine.
type Mealy struct {
	initial string
	inputs  []string
	steps   map[[2]string][2]string // from state and input to state and output
}

var (
	dotEdge  = regexp.MustCompile(`"?(\w+)"?\s*->\s*"?(\w+)"?\s*\[[^\n]*?label="([^"/]*)/([^"]*)"`)
	dotStart = regexp.MustCompile(`__start0\s*->\s*"?(\w+)`)
)

// ReadMealy reads a DOT file as LearnLib and AALpy write it.
func ReadMealy(path string) (*Mealy, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	edges := dotEdge.FindAllStringSubmatch(string(text), -1)
	if edges == nil {
		return nil, fmt.Errorf("%s: no edge is labelled input/output", path)
	}
	m := &Mealy{initial: edges[0][1], steps: map[[2]string][2]string{}}
	if start := dotStart.FindSubmatch(text); start != nil {
		m.initial = string(start[1])
	}
	for _, edge := range edges {
		input := strings.TrimSpace(edge[3])
		m.steps[[2]string{edge[1], input}] = [2]string{edge[2], strings.TrimSpace(edge[4])}
		m.inputs = append(m.inputs, input)
	}
	slices.Sort(m.inputs)
	m.inputs = slices.Compact(m.inputs)
	return m, nil
}

// Walks returns n runs from the initial state, on between least and most uniform inputs.
func (m *Mealy) Walks(rng *rand.Rand, n, least, most int) []Walk {
	walks := make([]Walk, n)
	for i := range walks {
		state := m.initial
		for range least + rng.IntN(most-least+1) {
			input := pick(rng, m.inputs)
			step := m.steps[[2]string{state, input}]
			state = step[0]
			walks[i].Inputs = append(walks[i].Inputs, input)
			walks[i].Outputs = append(walks[i].Outputs, step[1])
		}
	}
	return walks
}
