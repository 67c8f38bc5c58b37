package classes

import (
	"math/rand/v2"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// maxLength is about the number of symbols that are read of a large sample.
const maxLength = 50_000

// line is an example, with a label or None for each of its prefixes.
type line struct {
	word   []uint8
	labels []automaton.Label
}

// text is a sample, or a random part of a large one.
type text struct {
	lines  []line
	length int
	seen   map[uint64]automaton.Label
}

func newText(examples *sample.Snapshot, alphabet *corpus.Alphabet) *text {
	t := &text{seen: map[uint64]automaton.Label{}}
	total := 0
	for example := range examples.All() {
		total += min(len(example.Word), maxLength)
	}
	rng := rand.New(rand.NewPCG(0, 0))
	for example := range examples.All() {
		if rng.IntN(total+1) > maxLength {
			continue
		}
		l := line{word: alphabet.Spell(example.Word[:min(len(example.Word), maxLength)])}
		for range len(l.word) + 1 {
			l.labels = append(l.labels, automaton.None)
		}
		for length, label := range example.Labels() {
			if length < len(l.labels) {
				l.labels[length] = label
			}
		}
		t.lines = append(t.lines, l)
		t.length += len(l.word)
	}
	return t
}

// contradicts reports whether two prefixes with different labels have the same
// clusters. It compares their hashes, for a collision would only keep two clusters apart.
func (t *text) contradicts(m *work.Meter, clusters []uint8) bool {
	clear(t.seen)
	for _, l := range t.lines {
		hash := uint64(1)
		for i, label := range l.labels {
			if i > 0 {
				hash = (hash^hash>>32)*0x9e3779b97f4a7c15 + uint64(clusters[l.word[i-1]])
			}
			if label == automaton.None {
				continue
			}
			m.Spend(4)
			if earlier, known := t.seen[hash]; known && earlier != label {
				return true
			}
			t.seen[hash] = label
		}
		m.Spend(len(l.word) / 3)
	}
	return false
}

// contexts counts, for each symbol, the contexts on its left and on its right. Where
// a step has a label, the left context is that label and the one before; otherwise
// it is the neighbour's cluster and the word's label. The right one is the
// neighbour's cluster and the next label.
func (t *text) contexts(neighbours []uint8) [][2]histogram {
	counts := make([][2]histogram, len(neighbours))
	numbers := [2]map[[2]int32]int{{}, {}}
	add := func(symbol uint8, side int, context [2]int32) {
		number, known := numbers[side][context]
		if !known {
			number = len(numbers[side]) % len(histogram{})
			numbers[side][context] = number
		}
		counts[symbol][side][number]++
	}
	for _, l := range t.lines {
		last := l.labels[len(l.word)]
		neighbour := func(i int) int32 {
			if i < 0 || i == len(l.word) {
				return automaton.None
			}
			return int32(neighbours[l.word[i]])
		}
		for i, symbol := range l.word {
			if l.labels[i] != automaton.None || l.labels[1] != automaton.None && len(l.word) > 1 {
				add(symbol, 0, [2]int32{l.labels[i], l.labels[i+1]})
				add(symbol, 1, [2]int32{neighbour(i + 1), l.labels[min(i+2, len(l.word))]})
			} else {
				add(symbol, 0, [2]int32{neighbour(i - 1), last})
				add(symbol, 1, [2]int32{neighbour(i + 1), last})
			}
		}
	}
	return counts
}
