package main

import (
	"cmp"
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// heldOutParts is the number of parts of a sample, of which one is the test set.
const heldOutParts = 5

// software scores the learners as StaMinA did: by the harmonic mean of their
// accuracies on positive and on negative words.
func (b *bench) software(ctx context.Context) error {
	files, err := filepath.Glob(filepath.Join(*stamina, "*.train"))
	if len(files) == 0 {
		return cmp.Or(err, fmt.Errorf("%s has no .train file", *stamina))
	}
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) })
	results := newTable("Score, StaMinA", func(t trial) float64 {
		if t.Recall == 0 {
			return 0
		}
		return 2 * t.Recall * t.Specificity / (t.Recall + t.Specificity)
	})
	prefix := filepath.Join(b.scratch, "problem")
	for _, file := range files {
		if err := split(file, prefix); err != nil {
			return err
		}
		trials, err := b.compete(ctx, prefix)
		if err != nil {
			return err
		}
		results.add(strings.TrimSuffix(filepath.Base(file), ".train"), trials)
	}
	results.finish()
	return nil
}

// split deals the distinct rows of a file in Abbadingo's format into PREFIX.train and PREFIX.test.
func split(file, prefix string) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	header, body, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
	_, symbols, _ := strings.Cut(header, " ")
	rows := slices.Compact(slices.Sorted(strings.SplitSeq(body, "\n")))
	rand.New(rand.NewPCG(uint64(*firstSeed), 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	held := len(rows) / heldOutParts
	for extension, part := range map[string][]string{".test": rows[:held], ".train": rows[held:]} {
		text := fmt.Sprintf("%d %s\n%s\n", len(part), symbols, strings.Join(part, "\n"))
		if err := os.WriteFile(prefix+extension, []byte(text), 0o600); err != nil {
			return err
		}
	}
	return nil
}
