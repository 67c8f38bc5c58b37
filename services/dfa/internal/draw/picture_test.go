package draw

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

func texts(lines []Line) (all []string) {
	for _, line := range lines {
		all = append(all, line.Text)
	}
	return all
}

// handshake has a chain of states, each of which closes the connection on most inputs.
func handshake(length uint32) *dfav1.Model {
	const fine, ignored, closed = 0, 1, 2
	m := &dfav1.Model{
		Machine: dfav1.Machine_MACHINE_MEALY, States: length + 1, OutputAlphabet: []string{fine: "fine", ignored: "ignored", closed: "closed"},
		Alphabet: []string{"next", "debug-message", "ignore-message", "keep-alive", "alert", "data", "finish", "reset"},
	}
	for q := range m.States {
		for symbol := range uint32(len(m.Alphabet)) {
			to, output := length, int32(closed)
			switch {
			case q < length && symbol == 0:
				to, output = q+1, fine
			case q < length && symbol <= 3:
				to, output = q, ignored
			}
			m.Sources = append(m.Sources, q)
			m.Symbols = append(m.Symbols, symbol)
			m.Targets = append(m.Targets, to)
			m.Outputs = append(m.Outputs, output)
		}
	}
	return m
}

func TestAProtocolKeepsItsProgressOnEdgesAndListsTheRest(t *testing.T) {
	d := Picture(handshake(8), 0)
	var edges []string
	for _, e := range d.Edges {
		edges = append(edges, fmt.Sprint(e.From, e.To))
	}
	if got := strings.Join(edges, ", "); got != "0 1, 0 8, 1 2, 2 3, 3 4, 4 5, 5 6, 6 7" {
		t.Errorf("the edges are %s", got)
	}
	for q, want := range map[int][]string{
		3: {"{debug-message +2} / ignored", "other inputs / closed → 8"},
		8: {"all inputs / closed"},
	} {
		if got := texts(d.States[q].Lines); !slices.Equal(got, want) {
			t.Errorf("state %d lists %q", q, got)
		}
	}
	if !slices.Contains(texts(d.Legend), "{debug-message +2} = debug-message, ignore-message, keep-alive") {
		t.Errorf("the legend is %q", texts(d.Legend))
	}
}

func TestASmallProtocolHasAllItsEdges(t *testing.T) {
	if d := Picture(handshake(3), 0); len(d.Edges) != 9 {
		t.Errorf("got %d edges", len(d.Edges))
	}
}

func TestTheMostFrequentPathDecidesTheDepths(t *testing.T) {
	d := Diagram{
		States: []State{{Number: 0}, {Number: 1}, {Number: 2}},
		Edges:  []Edge{{From: 0, To: 2, Count: 1}, {From: 0, To: 1, Count: 99}, {From: 1, To: 2, Count: 99}},
	}
	if got := d.Depths(false); !slices.Equal(got, []int{0, 1, 2}) {
		t.Errorf("got %v", got)
	}
}
