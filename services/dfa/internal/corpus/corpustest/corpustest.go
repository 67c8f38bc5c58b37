// Package corpustest draws samples of languages that tests define by a function.
package corpustest

import (
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Language says whether a word is in it.
type Language func(string) bool

// Matching returns the language of the words that a regular expression matches somewhere.
func Matching(expression string) Language { return regexp.MustCompile(expression).MatchString }

// Words returns n uniform words over some characters, of between least and most.
func Words(rng *rand.Rand, characters string, n, least, most int) []string {
	symbols := []rune(characters)
	words := make([]string, n)
	for i := range words {
		var word strings.Builder
		for range least + rng.IntN(most-least+1) {
			word.WriteRune(symbols[rng.IntN(len(symbols))])
		}
		words[i] = word.String()
	}
	return words
}

// Sample labels words for an acceptor.
func (l Language) Sample(words []string) *sample.Snapshot {
	store := sample.New(automaton.Acceptor, false)
	for _, text := range words {
		var word []automaton.Symbol
		for _, r := range text {
			word = append(word, store.Symbol(string(r)))
		}
		label := automaton.Reject
		if l(text) {
			label = automaton.Accept
		}
		store.Add(word, label, 0)
	}
	return store.Snapshot()
}

// Wrong returns the words on which an acceptor differs from the language.
func (l Language) Wrong(a *automaton.Automaton, words []string) (wrong []string) {
	for _, text := range words {
		if accepted := a.Run(automaton.Translate(strings.Split(text, ""), a.Alphabet)) == automaton.Accept; accepted != l(text) {
			wrong = append(wrong, text)
		}
	}
	return wrong
}
