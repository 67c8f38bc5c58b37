// Package search has the default learner, Auto, and the anytime learner, Search,
// which starts from Auto's result and looks for a likelier automaton.
//
// Both return minimal, trimmed automata that agree with the sample. Both keep
// RPNI's guarantee: on any superset of a characteristic sample, RPNI returns the
// target and no consistent automaton is smaller, and they put another automaton
// in its place only if that has fewer states or the sample is not characteristic.
package search

import (
	"cmp"
	"context"
	"errors"
	"math"
	"slices"
	"sync/atomic"

	"github.com/conjecture-lab/conjecture/internal/parallel"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/trust"
)

// Learner says where an automaton came from.
type Learner int

// The learners that can win.
const (
	ByRPNI Learner = iota
	ByEDSM
	ByWalks // pruning, or one greedy pass on walk evidence
	BySearch
)

const (
	// convincing is the estimated accuracy from which walk evidence is not heard.
	convincing = 0.995
	// A pass on walk evidence is given up after these steps: several times what
	// it takes on the traces of a machine with a few hundred transitions.
	leastWalkSteps, walkStepsPerNode = 10_000_000, 1000
)

// Result is an automaton, the learner that found it, and how far to trust it.
type Result struct {
	Automaton *automaton.Automaton
	Learner   Learner
	Trust     trust.Assessment
	// Cut says that time ran out before RPNI and EDSM were done, which voids their guarantees.
	Cut bool
}

func assess(examples *sample.Snapshot, a *automaton.Automaton, learner Learner) Result {
	return Result{Automaton: a, Learner: learner, Trust: trust.Assess(examples, a)}
}

// Auto runs RPNI under an order and EDSM, and takes EDSM's automaton only if it
// has fewer states (but see beats and settled). If the words look like traces, it also prunes that automaton
// and, unless the result is convincing, merges on walk evidence. Of those it takes
// the automaton that it trusts most.
func Auto(ctx context.Context, examples *sample.Snapshot, order merge.Order) (Result, error) {
	h, err := merge.New(ctx, examples, merge.Options{Weights: true})
	if err != nil {
		return Result{}, err
	}
	byLabels, err := race(ctx, h, order)
	if err != nil || !mayBeWalks(examples, byLabels) {
		return byLabels, err
	}
	byLabels = prune(examples, byLabels)
	if byLabels.Trust.Accuracy >= convincing {
		return byLabels, nil
	}
	_, byWalks, err := walkGreedily(ctx, examples)
	if err != nil {
		return Result{}, err
	}
	return choose(byLabels, byWalks), nil
}

// race runs RPNI and EDSM side by side, on a prefix tree that it uses up. If the
// context ends first it returns the error, with the result of the one that finished, if any.
//
// Either learner promotes a node only if it can be no red one, so its result has
// at least as many states as it has red nodes, a dead one aside. It is stopped
// as soon as that shows it to lose.
func race(ctx context.Context, h *merge.Hypothesis, order merge.Order) (Result, error) {
	var rpni, edsm *automaton.Automaton
	if h.Labels() >= settledLabels {
		var agreed bool
		rpni, agreed = settled(ctx, h, order)
		if agreed {
			return assess(h.Sample(), rpni, ByRPNI), nil
		}
		// Growing the tree again costs little beside EDSM, and spares every settled run a copy.
		tree, err := merge.New(ctx, h.Sample(), merge.Options{Weights: true})
		if err != nil {
			return Result{}, err
		}
		*h = *tree
	}
	var (
		rpniErr, edsmErr error
		limit            atomic.Int32
	)
	limit.Store(math.MaxInt32)
	finish := func(h *merge.Hypothesis, err error) (*automaton.Automaton, error) {
		if errors.Is(err, merge.ErrTooLarge) {
			return nil, nil
		}
		if err != nil {
			return nil, err
		}
		a := h.Automaton().Minimise()
		limit.Store(int32(a.States()) + 1)
		return a, nil
	}
	h.LimitReds(&limit)
	learners := []func(){func() { edsm, edsmErr = finish(h, merge.EDSM(ctx, h)) }}
	if rpni != nil {
		limit.Store(int32(rpni.States()) + 1)
	} else {
		twin := h.Clone()
		learners = append(learners, func() { rpni, rpniErr = finish(twin, merge.RPNI(ctx, twin, order, nil)) })
	}
	parallel.Do(learners...)
	err := cmp.Or(rpniErr, edsmErr)
	switch {
	case edsm != nil && (rpni == nil || beats(edsm, rpni)):
		return assess(h.Sample(), edsm, ByEDSM), err
	case rpni != nil:
		return assess(h.Sample(), rpni, ByRPNI), err
	}
	return Result{}, err
}

// beats reports whether EDSM's automaton is to be preferred to RPNI's. Between
// complete Mealy machines it also wins a tie, for it places rare transitions
// better. That keeps RPNI's guarantee: with no dead state to hide, a
// characteristic sample admits only one machine of the target's size.
func beats(edsm, rpni *automaton.Automaton) bool {
	complete := func(a *automaton.Automaton) bool {
		return a.Kind == automaton.Mealy && len(a.Edges) == a.States()*len(a.Alphabet)
	}
	if edsm.States() == rpni.States() {
		return complete(edsm) && complete(rpni) && !edsm.Equal(rpni)
	}
	return edsm.States() < rpni.States()
}

// mayBeWalks reports whether walk evidence suits a sample, and can be heard
// without losing the guarantee of RPNI.
func mayBeWalks(examples *sample.Snapshot, byLabels Result) bool {
	return looksLikeWalks(examples) && (byLabels.Learner != ByRPNI || !coversKernel(examples, byLabels.Automaton))
}

// prune drops the transitions that no positive word uses, if that earns more
// trust. Label evidence sends them wherever the negative words allow.
func prune(examples *sample.Snapshot, r Result) Result {
	a, used := r.Automaton, trust.PositiveSteps(examples, r.Automaton)
	if !slices.Contains(used, 0) {
		return r
	}
	pruned := &automaton.Automaton{Alphabet: a.Alphabet, Labels: a.Labels, First: []int32{0}}
	for q := range a.States() {
		for i := a.First[q]; i < a.First[q+1]; i++ {
			if used[i] > 0 {
				pruned.Edges = append(pruned.Edges, a.Edges[i])
			}
		}
		pruned.First = append(pruned.First, int32(len(pruned.Edges)))
	}
	learner := ByWalks
	if r.Learner == BySearch {
		learner = BySearch
	}
	return choose(r, assess(examples, pruned.Minimise(), learner))
}

// walkGreedily makes one pass on walk evidence, and returns that evidence too. The
// result has no automaton if the pass took too long, as it does when the words
// are no walks on a small machine.
func walkGreedily(ctx context.Context, examples *sample.Snapshot) (Evidence, Result, error) {
	h, err := merge.New(ctx, examples, merge.Options{Edges: true})
	if err != nil {
		return nil, Result{}, err
	}
	e := newWalkEvidence(h)
	a := Greedy(ctx, e, walkPrior(walkStates), leastWalkSteps+walkStepsPerNode*uint64(h.Nodes()))
	if a == nil {
		return nil, Result{}, ctx.Err()
	}
	return e, assess(examples, a, ByWalks), nil
}

// choose decides between the best results of the two kinds of evidence.
func choose(byLabels, byWalks Result) Result {
	if byWalks.Trust.Accuracy > byLabels.Trust.Accuracy {
		return byWalks
	}
	return byLabels
}
