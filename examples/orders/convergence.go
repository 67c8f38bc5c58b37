package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/plot"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

var orders = []*dfav1.Order{
	{Kind: dfav1.OrderKind_ORDER_KIND_SHORTLEX},
	{Kind: dfav1.OrderKind_ORDER_KIND_COLEX},
	{Kind: dfav1.OrderKind_ORDER_KIND_WEIGHTED, Weights: map[string]uint32{"1": 2}},
	{Kind: dfav1.OrderKind_ORDER_KIND_HASH, Seed: 1},
	{Kind: dfav1.OrderKind_ORDER_KIND_LEX},
	{Kind: dfav1.OrderKind_ORDER_KIND_INVERSE_LEX},
	{Kind: dfav1.OrderKind_ORDER_KIND_LONGEST_FIRST},
	{Kind: dfav1.OrderKind_ORDER_KIND_SWAPPED_LENGTHS},
}

// outcome is how one learner fared on one presentation.
type outcome struct {
	converged         bool
	examples, changes int
}

// converge presents a target one example at a time, until the conjecture is right.
// A learner keeps a conjecture until it is refuted, so a right one is final.
func (e *experiment) converge(ctx context.Context, config *dfav1.Config, target *dfav1.Model, seed uint64) (o outcome, err error) {
	stream, err := e.service.Learn(ctx, config, client.DFAOptions{Pace: commonv1.Pace_PACE_EVERY_MESSAGE})
	if err != nil {
		return o, err
	}
	defer stream.Cancel()
	var last *dfav1.Conjecture
	presentation := &dfav1.PresentRequest{Model: target, Presentation: dfav1.Presentation_PRESENTATION_RANDOM, Seed: seed, Limit: e.limit}
	for batch, err := range e.service.Present(ctx, presentation) {
		if err != nil {
			return o, err
		}
		for _, example := range batch.All() {
			if err := cmp.Or(stream.Add(example), stream.Sync()); err != nil {
				return o, err
			}
			o.examples++
			if stream.Latest() == last {
				continue
			}
			if last != nil {
				o.changes++
			}
			last = stream.Latest()
			comparison, err := e.service.Compare(ctx, &dfav1.CompareRequest{Left: last.Model, Right: target})
			o.converged = comparison.GetEquivalent()
			if o.converged || err != nil {
				return o, err
			}
		}
	}
	return o, nil
}

// tryOrder runs one learner under one order on every language and seed.
func (e *experiment) tryOrder(ctx context.Context, config *dfav1.Config) (outcomes []outcome, rows [][]string, err error) {
	for language, target := range tomita {
		for seed := uint64(1); seed <= e.seeds; seed++ {
			o, err := e.converge(ctx, config, target, seed)
			if err != nil {
				return nil, nil, err
			}
			outcomes = append(outcomes, o)
			rows = append(rows, row(name(config.Algorithm), name(config.Order.Kind), language+1, seed, o.converged, o.examples, o.changes))
		}
	}
	return outcomes, rows, nil
}

func (e *experiment) compareOrders(ctx context.Context, w io.Writer) error {
	table := [][]string{{"learner", "order", "tomita", "seed", "converged", "examples", "changes_of_mind"}}
	summary := [][]string{{"learner", "order", "guaranteed", "converged", "median examples", "median changes of mind"}}
	for _, learner := range learners {
		examples := newPlot(learner, "examples", func(o outcome) int { return o.examples })
		changes := newPlot(learner, "changes of mind", func(o outcome) int { return o.changes })
		for _, order := range orders {
			verdict, err := e.service.JudgeOrder(ctx, &dfav1.JudgeOrderRequest{Order: order, Algorithm: learner})
			if err != nil {
				return err
			}
			outcomes, rows, err := e.tryOrder(ctx, &dfav1.Config{Algorithm: learner, Order: order})
			if err != nil {
				return err
			}
			table = append(table, rows...)
			guaranteed := verdict.Identification == dfav1.Identification_IDENTIFICATION_GUARANTEED
			converged := slices.DeleteFunc(slices.Clone(outcomes), func(o outcome) bool { return !o.converged })
			summary = append(summary, row(name(learner), name(order.Kind), guaranteed, fmt.Sprintf("%d/%d", len(converged), len(outcomes)),
				examples.add(order, converged, len(outcomes)), changes.add(order, converged, len(outcomes))))
		}
		if err := cmp.Or(e.save(name(learner)+"-examples.svg", examples.WriteSVG), e.save(name(learner)+"-changes.svg", changes.WriteSVG)); err != nil {
			return err
		}
	}
	return cmp.Or(e.saveCSV("convergence.csv", table), printTable(w, "Random presentations of the Tomita languages", summary))
}

// costPlot shows, for each order, the share of runs that converge within a cost.
type costPlot struct {
	plot.Plot
	cost func(outcome) int
}

func newPlot(learner dfav1.Algorithm, unit string, cost func(outcome) int) *costPlot {
	return &costPlot{plot.Plot{Title: name(learner) + " on the Tomita languages", XLabel: unit, YLabel: "runs converged (%)", Steps: true, LogX: true}, cost}
}

// add draws an order's line, and returns its median cost, or a dash if half the runs did not converge.
func (p *costPlot) add(order *dfav1.Order, converged []outcome, runs int) (median string) {
	slices.SortFunc(converged, func(a, b outcome) int { return cmp.Compare(p.cost(a), p.cost(b)) })
	series := plot.Series{Name: name(order.Kind)}
	for i, o := range converged {
		if i+1 == len(converged) || p.cost(converged[i+1]) > p.cost(o) {
			series.Points = append(series.Points, plot.Point{X: float64(p.cost(o)), Y: 100 * float64(i+1) / float64(runs)})
		}
	}
	p.Series = append(p.Series, series)
	if runs/2 >= len(converged) {
		return "-"
	}
	return fmt.Sprint(p.cost(converged[runs/2]))
}
