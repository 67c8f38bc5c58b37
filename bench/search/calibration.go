package main

import (
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/bench/harness"
)

// calibration compares, for each level of trust, the estimates of all the trials
// with their test accuracies. In both, positives and negatives weigh the same.
func (b *bench) calibration() {
	if len(b.trials) == 0 {
		return
	}
	harness.Header("Trust", "Automata", "Mean estimate", "Mean test accuracy", "Mean absolute error", "Least", "Greatest")
	for _, level := range []string{"weak", "fair", "strong"} {
		var accuracies []float64
		var estimated, measured, missed float64
		for _, t := range b.trials {
			if t.Trust.Level != "TRUST_LEVEL_"+strings.ToUpper(level) {
				continue
			}
			accuracy := (t.Recall + t.Specificity) / 2
			accuracies = append(accuracies, accuracy)
			estimated += t.Trust.Accuracy
			measured += accuracy
			missed += math.Abs(accuracy - t.Trust.Accuracy)
		}
		if len(accuracies) == 0 {
			continue
		}
		row, n := []any{level, len(accuracies)}, float64(len(accuracies))
		for _, figure := range []float64{estimated / n, measured / n, missed / n, slices.Min(accuracies), slices.Max(accuracies)} {
			row = append(row, fmt.Sprintf("%.3f", figure))
		}
		harness.Row(row...)
	}
}
