package noise

// Each node of a hypothesis has a true label, which each vote gets wrong with some
// probability. A merge gains the logarithm of the factor by which the votes become
// likelier if the nodes that meet have one true label instead of two. So votes that
// agree gain a little less than in EDSM, and those that differ lose a few bits
// where EDSM would give up.
//
// That alone favours any two states that agree on most words. A merge is therefore
// also tested: its nodes must differ about as often as noise would make them.

import (
	"math"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/beam"
)

const (
	// maxLead keeps the sum of two leads within range.
	maxLead = 1 << 29
	// settledLead is a lead past which further votes are taken to add no certainty.
	settledLead = 31
	// discount allows for labels that agree by more than chance under a wrong merge.
	discount = 0.75
	// A merge that has lost hopelessBits is given up.
	hopelessBits = 24
	// Past ampleBits a gain counts a tenth: it then tells more of the size of the
	// blue node's tree than of the merge.
	ampleBits, pastAmple = 12, 0.1
	// If noise explains the differences worse than chanceBits below their own rate,
	// the merge gains at most doubtfulBits less that shortfall.
	chanceBits, doubtfulBits = 2, 8
)

// majority is a node's leading label, and its lead. Opposed votes cancel, which
// loses nothing with two labels, and keeps a clear majority with more.
type majority struct {
	label automaton.Label
	lead  int32
}

func (a majority) plus(b majority) majority {
	switch {
	case a.label == b.label:
		return majority{a.label, min(a.lead+b.lead, maxLead)}
	case a.lead >= b.lead:
		return majority{a.label, a.lead - b.lead}
	}
	return majority{b.label, b.lead - a.lead}
}

// channel is the noise model for one rate.
type channel struct {
	perVote float32 // the log odds of a vote being right, against a given wrong one
	priors  beam.LabelPriors
	// told holds by label and lead how much likelier the votes make that label, in bits.
	told [][settledLead + 1]float32
	// misled holds by lead the chance that the leading label is not the true one.
	misled [settledLead + 1]float32
}

func newChannel(t *tree, rate float64) channel {
	others := float64(len(t.votes) - 1)
	odds := (1 - rate) * others / rate
	c := channel{perVote: float32(math.Log2(odds)), told: make([][settledLead + 1]float32, len(t.votes))}
	var against [settledLead + 1]float64
	for lead := range against {
		against[lead] = math.Pow(odds, -float64(lead))
		c.misled[lead] = float32(others * against[lead] / (1 + others*against[lead]))
	}
	var entropy float64
	for label, votes := range t.votes {
		share := (votes + 1) / (t.total + float64(len(t.votes)))
		for lead := range against {
			c.told[label][lead] = float32(-math.Log2(share + (1-share)*against[lead]))
		}
		entropy -= share * math.Log2(share)
	}
	// Noise leaves about this share of what a vote would tell of the automaton.
	left := 1 - t.bitsAt(rate, rate, 1)/math.Log2(others+1)
	c.priors = beam.NewLabelPriors(len(t.alphabet), t.labelled, left*entropy*float64(t.labelled))
	return c
}

// comparison is what the meetings of a merge add up to.
type comparison struct {
	bits                     float32
	met, differing, expected float32 // pairs of labelled nodes; expected to differ by noise
}

// meet adds the meeting of two majorities to a comparison.
func (c *channel) meet(s *comparison, a, b majority) {
	if a.lead == 0 || b.lead == 0 {
		return
	}
	leadA := min(a.lead, settledLead)
	leadB := min(b.lead, settledLead)
	both := a.plus(b)
	s.bits += c.told[a.label][leadA] + c.told[b.label][leadB] - c.told[both.label][min(both.lead, settledLead)]
	if a.label != b.label {
		s.bits -= c.perVote * float32(min(a.lead, b.lead))
		s.differing++
	}
	p, q := c.misled[leadA], c.misled[leadB]
	s.met++
	s.expected += p + q - 2*p*q
}

// gain returns the bits that a merge is credited with.
func (s comparison) gain() float32 {
	bits := discount * s.bits
	bits = min(bits, ampleBits+pastAmple*(bits-ampleBits))
	if s.differing <= s.expected || bits <= -doubtfulBits {
		return bits
	}
	// The log likelihood ratio of two binomials: the observed rate and the expected one.
	differing := float64(s.differing)
	expected := float64(s.expected)
	met := float64(s.met)
	shortfall := differing * math.Log2(differing/max(expected, math.SmallestNonzeroFloat32))
	if met > differing {
		shortfall += (met - differing) * math.Log2((met-differing)/(met-expected))
	}
	if shortfall > chanceBits {
		return min(bits, doubtfulBits-float32(shortfall))
	}
	return bits
}
