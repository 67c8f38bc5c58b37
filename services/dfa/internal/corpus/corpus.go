// Package corpus holds labelled words in the form that searches read many times:
// a byte for each symbol, in a pseudo-random order that depends on the examples
// alone. It also has sets of symbols, and what they cost to describe.
package corpus

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

const (
	// MaxLabels is the most classes that a Moore machine's corpus may have.
	MaxLabels = 15
	// A larger sample is represented by about maxWords words or maxLength symbols.
	fewestWords         = 64
	maxWords, maxLength = 16_000, 1 << 20
	// Searches keep eight bytes for each symbol at each position of the longest word.
	maxCells = 1 << 24
)

// Corpus is a sample of labelled words, or a random part of a large one.
type Corpus struct {
	Alphabet
	Words   [][]uint8
	Labels  []uint8 // by word
	Outputs int     // labels are below it
	Length  int     // of all words together
}

// New returns the corpus of an acceptor's sample, or of a Moore machine's in
// which only whole words have labels. For other samples, and for those with a
// single label, it returns nil.
func New(examples *sample.Snapshot) *Corpus {
	if examples.Kind() == automaton.Mealy || len(examples.Outputs()) > MaxLabels || len(examples.Alphabet()) == 0 {
		return nil
	}
	c := &Corpus{Alphabet: NewAlphabet(examples), Outputs: max(len(examples.Outputs()), 2)}
	counts := make([]float64, c.Outputs)
	length := 0
	for example := range examples.All() {
		if len(example.Outputs) > 0 || example.Label == automaton.None {
			return nil
		}
		counts[example.Label]++
		length += len(example.Word)
	}
	// Each label has an equal quota, so that a rare one is kept whole.
	quota := math.Inf(1)
	if examples.Len() > maxWords || length > maxLength {
		words := min(maxWords, maxLength*float64(examples.Len())/float64(length))
		quota = max(words, fewestWords) / float64(c.Outputs)
	}
	rng := rand.New(rand.NewPCG(0, 0))
	for example := range examples.All() {
		if rng.Float64()*counts[example.Label] < quota && len(example.Word)*c.Symbols() <= maxCells {
			c.Words = append(c.Words, c.Spell(example.Word))
			c.Labels = append(c.Labels, uint8(example.Label))
			c.Length += len(example.Word)
		}
	}
	if c.LabelBits() == 0 {
		return nil
	}
	rng.Shuffle(len(c.Words), func(i, j int) {
		c.Words[i], c.Words[j] = c.Words[j], c.Words[i]
		c.Labels[i], c.Labels[j] = c.Labels[j], c.Labels[i]
	})
	return c
}

// LabelBits is what the labels cost to write down without a model.
func (c *Corpus) LabelBits() float64 {
	counts := make([]int, c.Outputs)
	for _, label := range c.Labels {
		counts[label]++
	}
	return score.Information(counts)
}

// ErrorWeight multiplies the bits of the labels that a nearly right model has wrong.
// Labels are taken to be true, so even a few errors are a sign of a missing rule.
const ErrorWeight = 3

// ExceptionBits is the cost of a word whose label a model has wrong.
func (c *Corpus) ExceptionBits() float64 {
	return ErrorWeight * math.Log2(float64(len(c.Words)*(c.Outputs-1)))
}

// ByLength sorts indices of words by the words' lengths, and keeps ties in order.
func ByLength(words [][]uint8, indices []int) {
	slices.SortStableFunc(indices, func(i, j int) int { return cmp.Compare(len(words[i]), len(words[j])) })
}

// Commonest returns the first label with the highest count.
func Commonest(counts []int) uint8 { return uint8(slices.Index(counts, slices.Max(counts))) }
