// Perplexity measures the likelihoods of `conjecture dfa learn` on the problems of the
// PAutomaC competition: how far the test set's perplexity is above that of the target.
package main

import (
	"context"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/bench/harness"
)

var (
	directory = flag.String("pautomac", "", "a directory with N.pautomac.train, N.pautomac.test and N.pautomac_solution.txt")
	problems  = flag.String("problems", "1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17 18 19 20 21 23 24 38", "their numbers")
	algorithm = flag.String("algorithm", "auto", "the value of --algorithm")
)

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	harness.Header("Problem", "Least perplexity", "Above it", "Processor time")
	var sum, worst float64
	numbers := strings.Fields(*problems)
	for _, number := range numbers {
		excess, err := measure(ctx, conjecture, scratch, number)
		if err != nil {
			return err
		}
		sum += excess
		worst = max(worst, excess)
	}
	harness.Row("Mean, worst", "", fmt.Sprintf("%.2f%%, %.2f%%", sum/float64(len(numbers)), worst), "")
	return nil
}

// toSigns rewrites a file whose lines, after the first, are a length and the symbols.
func toSigns(from, to string) error {
	data, err := os.ReadFile(from)
	if err != nil {
		return err
	}
	var signs strings.Builder
	for _, line := range strings.Split(strings.TrimSpace(string(data)), "\n")[1:] {
		fmt.Fprintln(&signs, "+", strings.Join(strings.Fields(line)[1:], " "))
	}
	return os.WriteFile(to, []byte(signs.String()), 0o600)
}

func measure(ctx context.Context, conjecture, scratch, number string) (excess float64, err error) {
	base := filepath.Join(*directory, number+".pautomac")
	train := filepath.Join(scratch, "train.txt")
	test := filepath.Join(scratch, "test.txt")
	solution, err := os.ReadFile(base + "_solution.txt")
	if err == nil {
		err = toSigns(base+".train", train)
	}
	if err == nil {
		err = toSigns(base+".test", test)
	}
	if err != nil {
		return 0, err
	}
	command := func(line string) harness.Command {
		return harness.Line(line, "{conjecture}", conjecture, "{train}", train, "{test}", test, "{model}", filepath.Join(scratch, "model.json"))
	}
	cost, err := harness.Run(ctx, command("{conjecture} dfa learn {train} -o {model} --algorithm "+*algorithm))
	if err != nil {
		return 0, err
	}
	verdicts, err := harness.Run(ctx, command("{conjecture} dfa classify {model} {test} --likelihood"))
	if err != nil {
		return 0, err
	}
	// Both sets of probabilities are scaled to add up to 1 over the test set.
	var total, entropy, crossEntropy float64
	answers := strings.Fields(verdicts.Stdout)
	truths := strings.Fields(string(solution))[1:]
	if len(answers) != 2*len(truths) {
		return 0, fmt.Errorf("problem %s: %d verdicts for %d words", number, len(answers)/2, len(truths))
	}
	for i, truth := range truths {
		p, err := strconv.ParseFloat(truth, 64)
		if err != nil {
			return 0, err
		}
		logQ, err := strconv.ParseFloat(answers[2*i+1], 64)
		if err != nil {
			return 0, err
		}
		total += math.Exp(logQ)
		crossEntropy -= p * logQ
		if p > 0 {
			entropy -= p * math.Log(p)
		}
	}
	excess = 100 * (total*math.Exp(crossEntropy-entropy) - 1)
	harness.Row(number, fmt.Sprintf("%.2f", math.Exp(entropy)), fmt.Sprintf("%.2f%%", excess), harness.Duration(cost.CPU))
	return excess, nil
}
