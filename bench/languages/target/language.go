// Package target draws samples of known languages. It shares no code with the
// learners, so that it can judge them.
package target

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
)

// Example is a labelled word, as a line of JSON has it.
type Example struct {
	Text  string `json:"text"`
	Label int    `json:"label"`
}

// Sets is a sample to learn from, and the sets to test on. Half of each is positive.
type Sets struct {
	Train []Example
	Short []Example // fresh words of the same kind
	Long  []Example // longer words; nil for a named language
	Near  []Example // pairs of words, one edit apart, whose labels differ; likewise
}

// testWords is the size of each test set.
const testWords = 2000

// Draw returns sets for one of Names, or for the acceptor in a file of AT&T text.
func Draw(rng *rand.Rand, language string, words int) (Sets, error) {
	if n, known := named[language]; known {
		return Sets{Train: n.draw(rng, words), Short: n.draw(rng, testWords)}, nil
	}
	a, err := readAcceptor(language)
	if err != nil {
		return Sets{}, err
	}
	for label := range 2 {
		if len(a.lengths(label, 20, 29)) == 0 || len(a.lengths(label, 31, longest)) == 0 {
			return Sets{}, fmt.Errorf("%s: too few words have label %d", language, label)
		}
	}
	return Sets{a.draw(rng, words, 20, 29), a.draw(rng, testWords, 20, 29), a.draw(rng, testWords, 31, longest), a.near(rng)}, nil
}

// longest is the length of the longest test word.
const longest = 50

// acceptor is a complete automaton. State 0 rejects for good, and state 1 is initial.
type acceptor struct {
	symbols []rune
	next    [][]int // by state and symbol
	labels  []int
	// words[label][n][q] counts the words of n symbols that lead from q to the label.
	words [2][longest + 1][]float64
}

func readAcceptor(path string) (*acceptor, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	numbers := map[string]int{}
	number := func(state string) int {
		if numbers[state] == 0 {
			numbers[state] = len(numbers) + 1
		}
		return numbers[state]
	}
	steps := map[rune]map[int]int{}
	var accepting []int
	for line := range strings.Lines(string(text)) {
		switch fields := strings.Fields(line); {
		case len(fields) > 2:
			symbol := []rune(fields[2])[0]
			if steps[symbol] == nil {
				steps[symbol] = map[int]int{}
			}
			from := number(fields[0])
			steps[symbol][from] = number(fields[1])
		case len(fields) > 0:
			accepting = append(accepting, number(fields[0]))
		}
	}
	if len(steps) == 0 {
		return nil, fmt.Errorf("%s: no transitions", path)
	}
	a := &acceptor{symbols: slices.Sorted(maps.Keys(steps)), next: make([][]int, len(numbers)+1), labels: make([]int, len(numbers)+1)}
	for q := range a.next {
		for _, symbol := range a.symbols {
			a.next[q] = append(a.next[q], steps[symbol][q])
		}
	}
	for _, q := range accepting {
		a.labels[q] = 1
	}
	a.countWords()
	return a, nil
}

func (a *acceptor) countWords() {
	for label := range a.words {
		words := &a.words[label]
		for n := range words {
			words[n] = make([]float64, len(a.next))
			for q, row := range a.next {
				if n == 0 && a.labels[q] == label {
					words[n][q] = 1
				}
				for i := 0; n > 0 && i < len(row); i++ {
					words[n][q] += words[n-1][row[i]]
				}
			}
		}
	}
}

func (a *acceptor) label(word []rune) int {
	q := 1
	for _, symbol := range word {
		q = a.next[q][slices.Index(a.symbols, symbol)]
	}
	return a.labels[q]
}

// lengths returns those in a range at which some word has a label.
func (a *acceptor) lengths(label, least, most int) (lengths []int) {
	for n := least; n <= most; n++ {
		if a.words[label][n][1] > 0 {
			lengths = append(lengths, n)
		}
	}
	return lengths
}

// word draws a length, and then a word uniformly from those with that length and label.
func (a *acceptor) word(rng *rand.Rand, label, least, most int) (word []rune) {
	q := 1
	for left := pick(rng, a.lengths(label, least, most)); left > 0; left-- {
		rest := rng.Float64() * a.words[label][left][q]
		chosen := 0
		for i := 0; i < len(a.symbols) && rest >= 0; i++ {
			if n := a.words[label][left-1][a.next[q][i]]; n > 0 {
				chosen = i
				rest -= n
			}
		}
		word = append(word, a.symbols[chosen])
		q = a.next[q][chosen]
	}
	return word
}

func (a *acceptor) draw(rng *rand.Rand, n, least, most int) (examples []Example) {
	for i := range n {
		examples = append(examples, Example{string(a.word(rng, i%2, least, most)), i % 2})
	}
	return examples
}

func (a *acceptor) near(rng *rand.Rand) (examples []Example) {
	for len(examples) < testWords {
		label := rng.IntN(2)
		word := a.word(rng, label, 20, 29)
		for range 20 {
			if other := edit(rng, word, a.symbols); a.label(other) != label {
				examples = append(examples, Example{string(word), label}, Example{string(other), 1 - label})
				break
			}
		}
	}
	return examples
}

// edit inserts, replaces or deletes a symbol.
func edit(rng *rand.Rand, word, symbols []rune) []rune {
	at := rng.IntN(len(word) + 1)
	after := min(at+1, len(word))
	added := []rune{pick(rng, symbols)}
	switch rng.IntN(3) {
	case 0:
		after = at
	case 1:
		added = nil
	}
	return slices.Concat(word[:at], added, word[after:])
}

func pick[T any](rng *rand.Rand, from []T) T { return from[rng.IntN(len(from))] }
