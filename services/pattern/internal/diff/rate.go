// Logs differ in length, and a flood of one event lowers the share of all others.
// So an event's ratio, new lines to old, is compared with the median ratio.

package diff

import (
	"cmp"
	"math"
	"slices"
)

const (
	// leastFactor is the least change that is worth a reader's time.
	leastFactor = 2
	// falseAlarms is the chance that two logs of one process show any changed rate.
	falseAlarms = 0.01
)

// changedRates returns those of the shared events whose rate has changed.
func changedRates(shared []Difference) (changed []Difference) {
	shared = slices.DeleteFunc(shared, func(d Difference) bool { return d.OldLines == 0 || d.NewLines == 0 })
	if len(shared) == 0 {
		return nil
	}
	typical := typicalRatio(shared)
	for _, d := range shared {
		d.Factor = ratio(d) / typical
		d.Kind = More
		if d.Factor < 1 {
			d.Kind = Fewer
		}
		large := max(d.Factor, 1/d.Factor) >= leastFactor
		if large && chance(d, typical)*float64(len(shared)) < falseAlarms {
			changed = append(changed, d)
		}
	}
	return changed
}

func ratio(d Difference) float64 { return float64(d.NewLines) / float64(d.OldLines) }

// typicalRatio is the median, in which an event weighs by the logarithm of its lesser
// count: rare events have noisy ratios, but a frequent one must not decide alone.
func typicalRatio(shared []Difference) float64 {
	slices.SortFunc(shared, func(a, b Difference) int {
		return cmp.Or(cmp.Compare(ratio(a), ratio(b)), cmp.Compare(a.OldLines, b.OldLines))
	})
	weight := func(d Difference) float64 { return math.Log1p(float64(min(d.OldLines, d.NewLines))) }
	total := 0.0
	for _, d := range shared {
		total += weight(d)
	}
	median := 0
	for below := weight(shared[0]); below < total/2; below += weight(shared[median]) {
		median++
	}
	return ratio(shared[median])
}

// chance bounds the probability of so uneven a split of an event's lines, if each
// is new with the odds of the typical ratio. It is Chernoff's bound for both tails:
//
//	2 exp(-sum of observed * ln(observed / expected))
func chance(d Difference, typical float64) float64 {
	before := float64(d.OldLines)
	after := float64(d.NewLines)
	expectedBefore := (before + after) / (1 + typical)
	expectedAfter := before + after - expectedBefore
	return 2 * math.Exp(-before*math.Log(before/expectedBefore)-after*math.Log(after/expectedAfter))
}
