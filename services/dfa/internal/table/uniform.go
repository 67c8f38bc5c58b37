package table

// Labels alone cannot show where a rare class ends, for no word of the other
// class comes near it. The words can: if they are drawn uniformly from those of
// their length and label, a class of half the size saves a bit on each.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

// leastShare stands in for the share of a label that no word of some length has.
const leastShare = 1e-300

// maxCells bounds states times length, the memory of drawing words.
const maxCells = 1 << 22

// Shares measures the share that each label has of all words of a length.
type Shares struct {
	// Weight multiplies the bits that the words save. It is 1 at first.
	Weight float64
	// OnlyPositives gives an acceptor no credit for its negative words.
	OnlyPositives bool
	corpus        *corpus.Corpus
	lengths       [][]int     // the corpus's words, by length and label; nil for a length without any
	log           [][]float64 // the log2 of each share, likewise
	mass, after   []float64
}

// NewShares returns room for the shares at a corpus's lengths.
func NewShares(c *corpus.Corpus) *Shares {
	s := &Shares{Weight: 1, corpus: c}
	for i, word := range c.Words {
		for len(s.lengths) <= len(word) {
			s.lengths = append(s.lengths, nil)
			s.log = append(s.log, nil)
		}
		if s.lengths[len(word)] == nil {
			s.lengths[len(word)] = make([]int, c.Outputs)
			s.log[len(word)] = make([]float64, c.Outputs)
		}
		s.lengths[len(word)][c.Labels[i]]++
	}
	return s
}

// Steps is the work of measuring a table.
func (s *Shares) Steps(t *Table) int { return len(s.lengths) * (4 + t.States()*len(t.Next)/6) }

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
			shares := s.log[length]
			clear(shares)
			for q, m := range mass {
				shares[t.Labels[q]] += m
			}
			for label, count := range counts {
				shares[label] = math.Log2(max(shares[label], leastShare))
				if s.OnlyPositives && label == 0 {
					shares[label] = 0
				}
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
	return s.Weight * bits
}

// Wrong returns what a word adds to Measure's bits if the table gives it another
// label, beyond the cost of naming it: it forgoes the saving of its own class.
func (s *Shares) Wrong(length int, label, given uint8) float64 {
	return s.Weight * max(0, s.log[length][given]-s.log[length][label])
}

// Bits is Measure with the cost of the words that the table has wrong.
func (s *Shares) Bits(t *Table) float64 {
	c := s.corpus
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
			bits[label] -= float64(count) * s.log[length][label]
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

// Lengths returns those of at most so many words that have a label.
func (s *Shares) Lengths(label uint8, most int) (lengths []int) {
	for i, word := range s.corpus.Words {
		if s.corpus.Labels[i] == label && len(lengths) < most {
			lengths = append(lengths, len(word))
		}
	}
	return lengths
}

// Misfit says how far the words of a table's rarest label are from uniform: by how
// many bits a word, beyond chance, their transitions differ from those of drawn words.
func (s *Shares) Misfit(t *Table, rng *rand.Rand) float64 {
	const words = 1000
	s.Measure(t)
	label, _ := s.Rarest()
	var actual [][]uint8
	for i, word := range s.corpus.Words {
		if s.corpus.Labels[i] == label && len(actual) < words {
			actual = append(actual, word)
		}
	}
	drawn := t.Draw(rng, label, s.Lengths(label, words))
	if len(drawn) == 0 {
		return 0
	}
	ours := t.uses(actual)
	theirs := t.uses(drawn)
	both := t.uses(slices.Concat(actual, drawn))
	bits := 0.0
	for q := range both {
		bits += score.Information(both[q]) - score.Information(ours[q]) - score.Information(theirs[q])
		for _, n := range both[q] {
			bits -= float64(min(n, 1)) // chance gives less than a bit for each transition in use
		}
	}
	return bits / float64(len(drawn))
}

// uses counts how often some words take each transition, by state and class.
func (t *Table) uses(words [][]uint8) [][]int {
	uses := make([][]int, t.States())
	for q := range uses {
		uses[q] = make([]int, len(t.Next))
	}
	for _, word := range words {
		q := int32(0)
		for _, symbol := range word {
			uses[q][t.Class[symbol]]++
			q = t.Step(q, int(symbol))
		}
	}
	return uses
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
// label. It leaves out the lengths at which there is none, and returns nothing if
// the table and the lengths are too large.
func (t *Table) Draw(rng *rand.Rand, label uint8, lengths []int) (words [][]uint8) {
	if len(lengths) == 0 || t.States()*slices.Max(lengths) > maxCells {
		return nil
	}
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
