package main

import (
	"fmt"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/bench/harness"
	"github.com/conjecture-lab/conjecture/internal/trust"
)

// oversellingCost is how many times worse it is to promise too much than too little.
const oversellingCost = 10

// The descent takes smaller steps once a pass gains less than this share of the loss.
const leastGain = 1e-3

// loss is the mean squared difference between the square roots of the estimated and the
// real error, which weighs differences near 100% most. Every kind counts the same.
func loss(w trust.Weights, trials []trial, counts map[string]int) (sum float64) {
	for _, t := range trials {
		oversold := math.Sqrt(1-t.Accuracy) - math.Sqrt(1-w.Accuracy(t.Measures))
		cost := oversold * oversold / float64(counts[t.Kind])
		if oversold > 0 {
			cost *= oversellingCost
		}
		sum += cost
	}
	return sum
}

// fit minimises the loss by coordinate descent, from weights that know no data.
func fit(trials []trial) trust.Weights {
	counts := map[string]int{}
	for _, t := range trials {
		counts[t.Kind]++
	}
	w := trust.Weights{Compression: 1, Words: 1, Lonely: 1, LonelyTraces: 1, Scarcity: 1}
	weights := []*float64{&w.Bias, &w.Compression, &w.Small, &w.Words, &w.Lonely, &w.LonelyTraces, &w.LonelySize, &w.Scarcity}
	least := loss(w, trials, counts)
	for step := 1.0; step > 0.005; {
		before := least
		for _, weight := range weights {
			for _, change := range []float64{step, -step} {
				*weight += change
				if l := loss(w, trials, counts); l < least && (weight == &w.Bias || *weight >= 0) {
					least = l
				} else {
					*weight -= change
				}
			}
		}
		if least > before*(1-leastGain) {
			step /= 2
		}
	}
	return w
}

// report prints how the estimates of each kind's trials compare with their accuracy.
func report(title string, trials []trial, weights func(kind string) trust.Weights) {
	harness.Header(title, "Automata", "Mean estimate", "Mean accuracy", "Oversold by 0.05", "Strong", "Least of these", "At 0.99", "Of these, not strong")
	var kinds []string
	for _, t := range trials {
		kinds = append(kinds, t.Kind)
	}
	for _, kind := range slices.Compact(kinds) {
		var (
			w                                   = weights(kind)
			all, misled, strong, solved, modest int
			estimated, measured, leastStrong    float64
		)
		for _, t := range trials {
			if t.Kind != kind {
				continue
			}
			estimate := w.Accuracy(t.Measures)
			isStrong := trust.Grade(estimate) == trust.Strong
			all++
			estimated += estimate
			measured += t.Accuracy
			if estimate > t.Accuracy+0.05 {
				misled++
			}
			if isStrong {
				strong++
			}
			if isStrong && (strong == 1 || t.Accuracy < leastStrong) {
				leastStrong = t.Accuracy
			}
			if t.Accuracy >= 0.99 {
				solved++
			}
			if t.Accuracy >= 0.99 && !isStrong {
				modest++
			}
		}
		figure := func(x float64) string { return fmt.Sprintf("%.3f", x) }
		least := "none"
		if strong > 0 {
			least = figure(leastStrong)
		}
		harness.Row(kind, all, figure(estimated/float64(all)), figure(measured/float64(all)), misled, strong, least, solved, modest)
	}
}
