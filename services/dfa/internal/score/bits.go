package score

import "math"

// Information returns the bits in a sequence, given how often each value occurs.
func Information(counts []int) float64 {
	total := 0
	bits := 0.0
	for _, count := range counts {
		total += count
		bits -= nLogN(count)
	}
	return bits + nLogN(total)
}

// nLogN is n log2 n. It is the inner loop of every score, hence the table.
func nLogN(n int) float64 {
	if n < len(smallNLogN) {
		return smallNLogN[n]
	}
	return float64(n) * math.Log2(float64(n))
}

var smallNLogN = func() (table [1 << 11]float64) {
	for n := 1; n < len(table); n++ {
		table[n] = float64(n) * math.Log2(float64(n))
	}
	return table
}()

// adaptive returns the bits in such a sequence if the frequencies are not known
// beforehand, by Krichevsky and Trofimov's estimator.
func adaptive(counts []int) float64 {
	var total int64
	var bits float64
	for _, count := range counts {
		total += int64(count)
		bits -= Log2Rising(0.5, int64(count))
	}
	return bits + Log2Rising(0.5*float64(len(counts)), total)
}

// Log2Rising returns the logarithm of the rising factorial x(x+1)...(x+n-1).
func Log2Rising(x float64, n int64) float64 {
	if n == 0 {
		return 0
	}
	high, _ := math.Lgamma(x + float64(n))
	low, _ := math.Lgamma(x)
	return (high - low) / math.Ln2
}

// Wiring returns the bits that say where each transition of an automaton leads.
// The numbering of the states carries no information:
//
//	transitions * log2(states) - log2((states-1)!)
func Wiring(states, transitions int) float64 {
	return float64(transitions)*math.Log2(float64(states)) - Log2Rising(1, int64(states-1))
}
