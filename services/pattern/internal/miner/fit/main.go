//go:build ignore

// Fit finds the weights of the miner's rule for joining, from labelled logs.
//
//	go run services/pattern/internal/miner/fit/main.go [-leave-out] [-from-zero] [-without] SYSTEM...
//
// A system is a labelled log, NAME.csv, or a gettext catalogue, NAME.mo or
// NAME.mo:en. The search moves one weight at a time, by ever smaller steps, for as
// long as the mean of GA, PA and FTA gains more than a move costs. It prints the
// weights in the order of weights.go.
package main

import (
	"context"
	"flag"
	"fmt"
	"log"

	"github.com/conjecture-lab/conjecture/internal/logscore"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner"
)

// moveCost keeps a weight from moving for the sake of a few lines. The present
// weights are a prior, so a move from them costs this much for each half bit.
const moveCost = 0.001

var (
	leaveOut = flag.Bool("leave-out", false, "score each system under the weights that the others give")
	fromZero = flag.Bool("from-zero", false, "start from zero for all but the cost of a variable, not from the present weights")
	without  = flag.Bool("without", false, "fit nothing, but print what is lost with each of the present weights set to zero")
)

// scorer remembers the scores of each system under the weights that were tried.
type scorer struct {
	systems []*logscore.System
	known   map[miner.Weights][]logscore.Scores
	// Most moves leave most systems' patterns as they were, and so their scores.
	byPatterns map[string]logscore.Scores
}

func main() {
	flag.Parse()
	systems, err := logscore.Open(flag.Args(), true)
	if err != nil || len(systems) < 2 {
		log.Fatal("give two or more systems: ", err)
	}
	s := scorer{systems, map[miner.Weights][]logscore.Scores{}, map[string]logscore.Scores{}}
	if *without {
		for i, weight := range miner.Fitted {
			tried := miner.Fitted
			tried[i] = 0
			fmt.Printf("weight %2d (%5.2f): %+.4f\n", i, weight, s.merit(tried, -1)-s.merit(miner.Fitted, -1))
		}
		return
	}
	all := s.fit(-1)
	fmt.Println("weights", all)
	var raw, others []logscore.Scores
	for i, system := range systems {
		weights := all
		if *leaveOut {
			weights = s.fit(i)
		}
		scores := score(system, &weights)
		fmt.Printf("%-16s %v\n", system.Name, scores)
		if system.Raw {
			raw = append(raw, scores)
		} else {
			others = append(others, scores)
		}
	}
	fmt.Printf("%-16s %v\n%-16s %v\n", "mean of logs", logscore.Mean(raw), "of catalogues", logscore.Mean(others))
}

// fit returns the best weights that it finds for all systems but one.
func (s *scorer) fit(leftOut int) miner.Weights {
	best := miner.Fitted
	if last := len(best) - 1; *fromZero {
		clear(best[:last])
	}
	for step := 4.0; step >= 0.5; step /= 2 {
		for before := (miner.Weights{}); before != best; {
			before = best
			best = s.improve(best, step, leftOut)
		}
	}
	return best
}

// improve tries a step each way for each weight in turn.
func (s *scorer) improve(best miner.Weights, step float64, leftOut int) miner.Weights {
	cost := moveCost * step / 0.5
	if *fromZero {
		cost = moveCost
	}
	for i := range best {
		for _, change := range []float64{step, -step} {
			tried := best
			tried[i] += change
			if s.merit(tried, leftOut) > s.merit(best, leftOut)+cost {
				best = tried
			}
		}
	}
	return best
}

func (s *scorer) merit(weights miner.Weights, leftOut int) (mean float64) {
	for i, scores := range s.scores(weights) {
		if i != leftOut {
			mean += (scores["GA"] + scores["PA"] + scores["FTA"]) / 3 / float64(len(s.systems))
		}
	}
	return mean
}

func (s *scorer) scores(weights miner.Weights) []logscore.Scores {
	if s.known[weights] != nil {
		return s.known[weights]
	}
	for _, system := range s.systems {
		key := fmt.Sprint(system.Name, learn(system.Lines, &weights).Patterns)
		if s.byPatterns[key] == nil {
			s.byPatterns[key] = score(system, &weights)
		}
		s.known[weights] = append(s.known[weights], s.byPatterns[key])
	}
	return s.known[weights]
}

func score(system *logscore.System, weights *miner.Weights) logscore.Scores {
	scores, err := system.Score(learner(weights))
	if err != nil {
		log.Fatal(err)
	}
	return scores
}

func learn(lines []string, weights *miner.Weights) *miner.Result {
	m, err := miner.New(miner.Options{Weights: weights})
	if err != nil {
		log.Fatal(err)
	}
	for _, line := range lines {
		m.Add(line)
	}
	result, err := m.Snapshot().Learn(context.Background())
	if err != nil {
		log.Fatal(err)
	}
	return result
}

func learner(weights *miner.Weights) logscore.Learner {
	return func(learned, matched []string) ([]logscore.Match, error) {
		result := learn(learned, weights)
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
