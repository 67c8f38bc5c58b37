// Covers that were found in different ways are compared by description length.
// Without a pattern, each byte of a line costs -log2 of its frequency. A pattern
// spells a constant once, and each of its lines then only says where it stands.

package union

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// code is the cost of text, in bits.
type code struct {
	byteBits  [256]float64
	entropy   float64 // of a byte
	placeBits float64 // to name a place in a line of mean length
}

func newCode(lines []string) *code {
	var counts [256]float64
	total := 0.0
	for _, line := range lines {
		for i := range len(line) {
			counts[line[i]]++
		}
		total += float64(len(line))
	}
	c := &code{placeBits: math.Log2(1 + total/float64(len(lines)))}
	for b, count := range counts {
		c.byteBits[b] = math.Log2((total + 1) / max(count, 1))
		c.entropy += count / (total + 1) * c.byteBits[b]
	}
	return c
}

func (c *code) bits(text string) float64 {
	bits := 0.0
	for i := range len(text) {
		bits += c.byteBits[text[i]]
	}
	return bits
}

// savedInside is what a constant between two gaps saves on so many lines.
func (c *code) savedInside(constant string, lines int) float64 {
	bits := c.bits(constant)
	return float64(lines)*(bits-c.placeBits) - bits
}

// savedBy is what a pattern saves on so many lines. Constants that cost more than
// they save are there by chance, and count for nothing.
func (c *code) savedBy(p pattern.Pattern, lines int) float64 {
	if p.Gaps() == 0 {
		return 0
	}
	ends := c.bits(p.Constant(0)) + c.bits(p.Constant(p.Gaps()))
	saved := float64(lines-1) * ends
	for i := 1; i < p.Gaps(); i++ {
		saved += max(c.savedInside(p.Constant(i), lines), 0)
	}
	return saved
}

// saved is what a cover saves, with each line given to the member that saves most on it.
func (c *cover) saved() float64 {
	best := make([]float64, len(c.lines))
	for _, m := range c.members {
		perLine := c.code.savedBy(m.pattern, len(m.lines)) / float64(len(m.lines))
		for _, line := range m.lines {
			best[line] = max(best[line], perLine)
		}
	}
	saved := 0.0
	for _, bits := range best {
		saved += bits
	}
	return saved
}
