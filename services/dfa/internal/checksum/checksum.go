// Package checksum finds languages such as "the digits add up to a multiple of 3"
// and "the number is divisible by 7". No part of such a rule says anything about a
// label, so no local search comes near it, but linear algebra solves it at once.
//
// A checksum starts at some value, and each symbol takes it from v to
// base·v + weight(symbol), modulo a prime. For a given prime and base, the last
// value is linear in the weights and the start. The words of one label all having
// the same value is therefore a system of linear equations.
package checksum

import (
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

var primes = []int{2, 3, 5, 7, 11, 13}

// After so many equations in a row that follow from the others, the system is taken to be complete.
const redundant = 40

// Find returns the table of the checksum that says most about the labels, and the
// bits of its formula. It returns nil if none says more than it costs.
func Find(m *work.Meter, c *corpus.Corpus) (best *table.Table, own float64) {
	least := c.LabelBits()
	for _, prime := range primes {
		formula := 3 + float64(c.Symbols()+2)*math.Log2(float64(prime)) + float64(prime)
		for base := 1; base < prime; base++ {
			for label := range uint8(c.Outputs) {
				for _, weights := range solve(m, c, prime, base, label) {
					t, bits := evaluate(c, prime, base, weights)
					if formula+bits < least {
						best = t
						own = formula
						least = formula + bits
					}
					if !m.Spend(c.Length / 2) {
						return best, own
					}
				}
			}
		}
	}
	return best, own
}

// solve returns some solutions for the words of a label, which are independent.
// Each has the weights, and then the start. Adding a constant to all values changes
// no language, so the last value is taken to be 0.
func solve(m *work.Meter, c *corpus.Corpus, prime, base int, label uint8) [][]int {
	symbols := c.Symbols()
	s := system{prime: prime, rows: make([][]int, symbols+1)}
	followed := 0
	for i, word := range c.Words {
		if c.Labels[i] != label {
			continue
		}
		row := make([]int, symbols+1)
		power := 1
		for _, symbol := range slices.Backward(word) {
			row[symbol] += power
			power = power * base % prime
		}
		row[symbols] = power
		followed++
		if s.add(row) {
			followed = 0
		}
		if s.rank == len(row) || !m.Spend(len(word)+s.rank*len(row)/8) {
			return nil
		}
		if followed == redundant {
			return s.kernel(2)
		}
	}
	return nil
}

// system is linear equations modulo a prime, in echelon form.
type system struct {
	prime int
	rows  [][]int // by the column of the leading 1, or nil
	rank  int
}

// add adds an equation, and reports whether it is new.
func (s *system) add(row []int) bool {
	for column, pivot := range s.rows {
		factor := row[column] % s.prime
		switch {
		case factor == 0:
		case pivot != nil:
			for j := column; j < len(row); j++ {
				row[j] += (s.prime - factor) * pivot[j]
			}
		default:
			inverse := 1
			for inverse*factor%s.prime != 1 {
				inverse++
			}
			for j := range row {
				row[j] = row[j] * inverse % s.prime
			}
			s.rows[column] = row
			s.rank++
			return true
		}
	}
	return false
}

// kernel returns at most so many vectors of a basis of the solutions.
func (s *system) kernel(most int) (basis [][]int) {
	for free, row := range slices.Backward(s.rows) {
		if row != nil || len(basis) == most {
			continue
		}
		solution := make([]int, len(s.rows))
		solution[free] = 1
		for column := free - 1; column >= 0; column-- {
			sum := 0
			for j, coefficient := range s.rows[column] {
				sum += coefficient * solution[j]
			}
			solution[column] = (s.prime - sum%s.prime) % s.prime
		}
		basis = append(basis, solution)
	}
	return basis
}

// evaluate returns a checksum's table, in which each value has the label of most
// of its words, and the bits of the labels.
func evaluate(c *corpus.Corpus, prime, base int, weights []int) (*table.Table, float64) {
	start := weights[c.Symbols()]
	t := &table.Table{Labels: make([]uint8, prime)}
	for _, weight := range weights[:c.Symbols()] {
		t.Class = append(t.Class, uint8(weight))
	}
	for weight := range prime {
		column := make([]int32, prime) // state q stands for the value q + start
		for q := range column {
			column[q] = int32((base*(q+start) + weight + prime - start) % prime)
		}
		t.Next = append(t.Next, column)
	}
	t.JoinClasses()
	counts := t.Counts(c)
	bits := 0.0
	for q := range counts {
		t.Labels[q] = corpus.Commonest(counts[q][:])
		bits += table.StateBits(counts[q][:])
	}
	return t.Minimal(), bits
}
