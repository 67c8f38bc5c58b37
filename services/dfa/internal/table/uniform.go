package table

// Labels alone cannot show where a rare class ends, for no word of the other
// class comes near it. The words can: if they are drawn uniformly from those of
// their length and label, a class of half the size saves a bit on each.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
)

// leastShare stands in for the share of a label that no word of some length has.
const leastShare = 1e-300

// Lengths counts a corpus's words by length and label.
type Lengths [][]int

// NewLengths counts the words. A length that no word has is nil.
func NewLengths(c *corpus.Corpus) (lengths Lengths) {
	for i, word := range c.Words {
		for len(lengths) <= len(word) {
			lengths = append(lengths, nil)
		}
		if lengths[len(word)] == nil {
			lengths[len(word)] = make([]int, c.Outputs)
		}
		lengths[len(word)][c.Labels[i]]++
	}
	return lengths
}

// Shares holds the log2 of the share that each label has of all words of a length.
type Shares struct {
	lengths     Lengths
	Log         [][]float64 // by length and label; nil where Lengths is
	mass, after []float64
}

// NewShares returns room for the shares at a corpus's lengths.
func NewShares(lengths Lengths) *Shares {
	s := &Shares{lengths: lengths, Log: make([][]float64, len(lengths))}
	for length, counts := range lengths {
		s.Log[length] = make([]float64, len(counts))
	}
	return s
}

// Measure computes the shares under a table. It returns the bits of the words
// given their lengths and labels, less their bits given their lengths alone. That
// is negative, and takes every word to be labelled rightly.
func (s *Shares) Measure(t *Table) (bits float64) {
	weights := t.classWeights()
	mass := append(s.mass[:0], make([]float64, t.States())...)
	after := append(s.after[:0], mass...)
	mass[0] = 1
	for length, counts := range s.lengths {
		if counts != nil {
			shares := s.Log[length]
			clear(shares)
			for q, m := range mass {
				shares[t.Labels[q]] += m
			}
			for label, count := range counts {
				shares[label] = math.Log2(max(shares[label], leastShare))
				bits += float64(count) * shares[label]
			}
		}
		clear(after)
		for class, column := range t.Next {
			for q, m := range mass {
				after[column[q]] += m * weights[class]
			}
		}
		mass, after = after, mass
	}
	s.mass = mass
	s.after = after
	return bits
}

// Wrong returns what a word adds to Measure's bits if the table gives it another
// label, beyond the cost of naming it: it forgoes the saving of its own class.
func (s *Shares) Wrong(length int, label, given uint8) float64 {
	return max(0, s.Log[length][given]-s.Log[length][label])
}

// Bits is Measure with the cost of the words that the table has wrong.
func (s *Shares) Bits(t *Table, c *corpus.Corpus) float64 {
	bits := s.Measure(t)
	for i, word := range c.Words {
		if given := t.Run(word); given != c.Labels[i] {
			bits += c.ExceptionBits() + s.Wrong(len(word), c.Labels[i], given)
		}
	}
	return bits
}

// Rarest returns the label whose words saved most in the last Measure, and the
// bits that it saved for each word.
func (s *Shares) Rarest() (rarest uint8, saved float64) {
	var bits, words [corpus.MaxLabels]float64
	for length, counts := range s.lengths {
		for label, count := range counts {
			bits[label] -= float64(count) * s.Log[length][label]
			words[label] += float64(count)
		}
	}
	for label := range bits {
		if bits[label] > saved*words[label] {
			rarest = uint8(label)
			saved = bits[label] / words[label]
		}
	}
	return rarest, saved
}

// classWeights returns each class's share of the alphabet.
func (t *Table) classWeights() []float64 {
	weights := make([]float64, len(t.Next))
	for _, class := range t.Class {
		weights[class] += 1 / float64(len(t.Class))
	}
	return weights
}

// Draw returns words of the given lengths, each uniform among those that have a
// label. It leaves out the lengths at which there is none.
func (t *Table) Draw(rng *rand.Rand, label uint8, lengths []int) (words [][]uint8) {
	weights := t.classWeights()
	members := make([][]uint8, len(t.Next))
	for symbol, class := range t.Class {
		members[class] = append(members[class], uint8(symbol))
	}
	// chance[n][q] is the probability that n random symbols lead from q to the label.
	chance := [][]float64{make([]float64, t.States())}
	for q, l := range t.Labels {
		if l == label {
			chance[0][q] = 1
		}
	}
	for n := range slices.Max(lengths) {
		row := make([]float64, t.States())
		for class, column := range t.Next {
			for q, next := range column {
				row[q] += weights[class] * chance[n][next]
			}
		}
		chance = append(chance, row)
	}
	for _, length := range lengths {
		if chance[length][0] < leastShare {
			continue
		}
		word := make([]uint8, length)
		q := int32(0)
		for i := range word {
			rest := chance[length-i-1]
			left := rng.Float64() * chance[length-i][q]
			chosen := 0
			for class := 0; class < len(t.Next) && left >= 0; class++ {
				if p := weights[class] * rest[t.Next[class][q]]; p > 0 {
					chosen = class
					left -= p
				}
			}
			word[i] = members[chosen][rng.IntN(len(members[chosen]))]
			q = t.Next[chosen][q]
		}
		words = append(words, word)
	}
	return words
}
