//go:build ignore

// Fit finds the weights of the miner's rule for joining, from labelled logs.
//
//	go run services/pattern/internal/miner/fit/main.go SYSTEM...
//
// A system is a labelled log, NAME.csv, or a gettext catalogue, NAME.mo or
// NAME.mo:en. The score is flat between the weights at which some join changes, so
// a search would stop at the edge of a good region. This program draws weights at
// random, and takes the mean of the best draws, which lies in the region's middle.
// It prints each system's scores under the weights that the others give, and then
// the weights that all give, in the order of weights.go.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/logscore"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner"
)

const (
	draws, bestDraws = 1000, 20
	// Each weight is drawn between these, evenly in its logarithm.
	leastBits, mostBits = 0.125, 4.0
)

// draw is some weights, with the mean of GA, PA and FTA that they give each system.
type draw struct {
	weights miner.Weights
	merits  []float64
}

func main() {
	systems, err := logscore.Open(os.Args[1:], true)
	if err != nil || len(systems) < 2 {
		log.Fatal("give two or more systems: ", err)
	}
	rng, all := rand.New(rand.NewPCG(1, 1)), make([]draw, draws)
	for i := range all {
		for w := range all[i].weights {
			all[i].weights[w] = leastBits * math.Pow(mostBits/leastBits, rng.Float64())
		}
	}
	for _, system := range systems {
		try(all, system)
	}
	byKind := map[bool][]logscore.Scores{}
	for i, system := range systems {
		scores := score(system, fit(all, i))
		fmt.Printf("%-16s %v\n", system.Name, scores)
		byKind[system.Raw] = append(byKind[system.Raw], scores)
	}
	fmt.Printf("%-16s %v\n%-16s %v\n", "mean of logs", logscore.Mean(byKind[true]), "of catalogues", logscore.Mean(byKind[false]))
	fmt.Printf("weights %.2f\n", *fit(all, -1))
}

// try adds a system's merit to each draw. Many draws give the same patterns, which are scored once.
func try(all []draw, system *logscore.System) {
	weights, merits := new(miner.Weights), map[string]float64{}
	summaries := snapshot(system.Lines, weights)
	for i := range all {
		*weights = all[i].weights
		patterns := fmt.Sprint(learn(summaries).Patterns)
		if _, known := merits[patterns]; !known {
			scores := score(system, weights)
			merits[patterns] = (scores["GA"] + scores["PA"] + scores["FTA"]) / 3
		}
		all[i].merits = append(all[i].merits, merits[patterns])
	}
}

// fit returns the mean of the draws that are best for all systems but one.
func fit(all []draw, leftOut int) *miner.Weights {
	total := func(d draw) (sum float64) {
		for i, merit := range d.merits {
			if i != leftOut {
				sum += merit
			}
		}
		return sum
	}
	ranked := slices.SortedStableFunc(slices.Values(all), func(a, b draw) int { return cmp.Compare(total(b), total(a)) })
	mean := new(miner.Weights)
	for _, d := range ranked[:bestDraws] {
		for w := range mean {
			mean[w] += d.weights[w] / bestDraws
		}
	}
	return mean
}

func score(system *logscore.System, weights *miner.Weights) logscore.Scores {
	scores, err := system.Score(learner(weights))
	if err != nil {
		log.Fatal(err)
	}
	return scores
}

func snapshot(lines []string, weights *miner.Weights) *miner.Snapshot {
	m, err := miner.New(miner.Options{Weights: weights})
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range lines {
		m.Add(line)
	}
	return m.Snapshot()
}

func learn(summaries *miner.Snapshot) *miner.Result {
	result, err := summaries.Learn(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func learner(weights *miner.Weights) logscore.Learner {
	return func(learned, matched []string) ([]logscore.Match, error) {
		result := learn(snapshot(learned, weights))
		patterns := index.New(result.Patterns)
		matches := make([]logscore.Match, len(matched))
		for i, line := range matched {
			winner, spans := patterns.Match(line, nil)
			if winner < 0 {
				continue
			}
			p := result.Patterns[winner]
			text := p.String()
			matches[i] = logscore.Match{Pattern: &text, Fields: map[string]string{}}
			for _, value := range spans[:p.Gaps()] {
				matches[i].Values = append(matches[i].Values, line[value.Start:value.End])
			}
			fields := p.Fields()
			for n, value := range spans[len(spans)-len(fields):] {
				matches[i].Fields[fields[n].Name] = line[value.Start:value.End]
			}
		}
		return matches, nil
	}
}
