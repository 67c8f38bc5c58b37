// Package problem prepares and scores the samples of the accuracy benchmarks.
package problem

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/bench/harness"
)

var generator = flag.String("generator", "go run github.com/conjecture-lab/conjecture/bench/abbadingo",
	"the command that writes a random problem, given STATES STRINGS SEED PREFIX NOISE")

// Generate writes a random problem of a size STATES:STRINGS to PREFIX.train and PREFIX.test,
// and returns the target's size in words. The generator is a process of its own because a
// benchmark's memory would count in that of the commands that it measures.
func Generate(ctx context.Context, size string, seed int, prefix string, noise float64) (string, error) {
	states, words, _ := strings.Cut(size, ":")
	result, err := harness.Run(ctx, append(harness.Line(*generator), states, words, fmt.Sprint(seed), prefix, fmt.Sprint(noise)))
	return strings.TrimSpace(result.Stdout), err
}

// heldOutParts is the number of parts of a sample, of which one is the test set.
const heldOutParts = 5

// Sample is a file in Abbadingo's format.
type Sample struct {
	Symbols string   // the size of the alphabet
	Rows    []string // each a label, a length and symbols
}

// Files lists a directory's .train files, shorter names first.
func Files(directory string) ([]string, error) {
	files, err := filepath.Glob(filepath.Join(directory, "*.train"))
	if len(files) == 0 {
		return nil, cmp.Or(err, fmt.Errorf("%s has no .train file", directory))
	}
	slices.SortStableFunc(files, func(a, b string) int { return len(a) - len(b) })
	return files, nil
}

// Name is a file's name without its directory and extension.
func Name(file string) string { return strings.TrimSuffix(filepath.Base(file), ".train") }

// Split deals the distinct rows of a file into a training set and a test set.
func Split(file string, seed int) (train, test Sample, err error) {
	text, err := os.ReadFile(file)
	if err != nil {
		return train, test, err
	}
	header, body, _ := strings.Cut(strings.TrimSpace(string(text)), "\n")
	_, symbols, _ := strings.Cut(header, " ")
	symbols, _, _ = strings.Cut(symbols, ":") // a count of attributes, which not every peer reads
	rows := slices.Compact(slices.Sorted(strings.SplitSeq(body, "\n")))
	rand.New(rand.NewPCG(uint64(seed), 0)).Shuffle(len(rows), func(i, j int) { rows[i], rows[j] = rows[j], rows[i] })
	held := len(rows) / heldOutParts
	return Sample{symbols, rows[held:]}, Sample{symbols, rows[:held]}, nil
}

// Positive reports whether a row's label is 1.
func Positive(row string) bool { return strings.HasPrefix(row, "1") }

// Write saves the sample.
func (s Sample) Write(path string) error {
	return os.WriteFile(path, fmt.Appendf(nil, "%d %s\n%s\n", len(s.Rows), s.Symbols, strings.Join(s.Rows, "\n")), 0o600)
}

// Scores are the shares of all, positive and negative test words that a model gets right.
type Scores struct{ Accuracy, Recall, Specificity float64 }

// Harmonic is StaMinA's measure: the harmonic mean of recall and specificity.
func (s Scores) Harmonic() float64 {
	if s.Recall == 0 {
		return 0
	}
	return 2 * s.Recall * s.Specificity / (s.Recall + s.Specificity)
}

// Evaluate scores one of conjecture's models on a test file.
func Evaluate(ctx context.Context, conjecture, model, test string) (scores Scores, err error) {
	result, err := harness.Run(ctx, harness.Command{conjecture, "dfa", "evaluate", model, test, "--json"})
	if err != nil {
		return scores, err
	}
	return scores, json.Unmarshal([]byte(result.Stdout), &scores)
}

// Score scores a classifier's output, which has a 1 or a 0 for each row.
func (s Sample) Score(output string) (Scores, error) {
	verdicts := strings.Fields(output)
	if len(verdicts) != len(s.Rows) {
		return Scores{}, fmt.Errorf("%d verdicts for %d words", len(verdicts), len(s.Rows))
	}
	right, all := map[bool]float64{}, map[bool]float64{}
	for i, row := range s.Rows {
		all[Positive(row)]++
		if Positive(verdicts[i]) == Positive(row) {
			right[Positive(row)]++
		}
	}
	return Scores{(right[true] + right[false]) / float64(len(s.Rows)), right[true] / all[true], right[false] / all[false]}, nil
}
