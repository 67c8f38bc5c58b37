package active

// The complete test is the HSI method (Luo, Petrenko and von Bochmann): after the
// access word of each state, every word of up to extra+1 inputs, and then each
// identifier of the state so reached. The identifiers are harmonised: any two
// states share one that separates them. A system that passes, and has at most
// extra states more than the hypothesis, is equivalent to it.

import (
	"iter"
	"slices"
)

type completeTest struct {
	h           *hypothesis
	basis       *basis
	extra       int
	identifiers [][][]symbol // by state; made when first needed

	// The next words to make are those of this state and middle.
	state  state
	middle []symbol
	made   [][]symbol // and perhaps not known yet
}

func newCompleteTest(h *hypothesis, b *basis, extra int) *completeTest {
	return &completeTest{h: h, basis: b, extra: extra, identifiers: make([][][]symbol, h.states())}
}

// words yields the words of the test whose outputs are not known yet.
func (c *completeTest) words() iter.Seq[[]symbol] {
	return func(yield func([]symbol) bool) {
		c.made = slices.DeleteFunc(c.made, c.basis.tree.knows)
		for i := 0; i < len(c.made) || c.make(); i++ {
			if !yield(c.made[i]) {
				return
			}
		}
	}
}

// passed reports whether all words are known. The caller sees to it that they agree with the hypothesis.
func (c *completeTest) passed() bool {
	for range c.words() {
		return false
	}
	return true
}

// make adds at least one unknown word, if any is left.
func (c *completeTest) make() bool {
	before := len(c.made)
	for len(c.made) == before && len(c.middle)-1 <= c.extra {
		for _, suffix := range c.identify(c.h.run(c.state, c.middle)) {
			if word := slices.Concat(c.basis.access[c.state], c.middle, suffix); !c.basis.tree.knows(word) {
				c.made = append(c.made, word)
			}
		}
		c.state++
		if int(c.state) == c.h.states() {
			c.state = 0
			c.middle = successor(c.middle, c.h.inputs)
		}
	}
	return len(c.made) > before
}

// successor changes a word into the next in shortlex order.
func successor(word []symbol, inputs int32) []symbol {
	for i := len(word) - 1; i >= 0; i-- {
		word[i] = (word[i] + 1) % inputs
		if word[i] > 0 {
			return word
		}
	}
	return append(word, 0)
}

// identify returns the words that separate a state from the others, less those
// that are prefixes of another. The empty word stands in if there is none.
func (c *completeTest) identify(q state) [][]symbol {
	if c.identifiers[q] == nil {
		words := [][]symbol{nil}
		for p := range state(c.h.states()) {
			if p != q && c.h.labels[p] == c.h.labels[q] {
				words = append(words, c.h.separator(p, q))
			}
		}
		slices.SortFunc(words, slices.Compare)
		for i, word := range words {
			if i+1 == len(words) || !hasPrefix(words[i+1], word) {
				c.identifiers[q] = append(c.identifiers[q], word)
			}
		}
	}
	return c.identifiers[q]
}

func hasPrefix(word, prefix []symbol) bool {
	return len(prefix) <= len(word) && slices.Equal(word[:len(prefix)], prefix)
}
