// Package quotient is rpni-quotient: Algorithm 1 of Numai and Kobayashi.
//
// It takes up the prefixes of the positives in a given order, and merges each
// into a block of earlier prefixes if the quotient then accepts no negative.
// It prefers a block that its parent's block already leads to on the same
// symbol. Nothing is folded, so the result may be non-deterministic.
//
// A try costs the prefix's subtree, plus the steps of negatives through the
// quotient that the merge makes possible; no negative is ever run again.
package quotient

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Estimates of memory, with the slack of growing slices.
const nodeBytes, arrivalBytes = 64, 12

// Options configure Learn. The zero value is shortlex with the least block.
type Options struct {
	Order      order.Order
	Random     bool   // choose among the admissible blocks at random
	Seed       uint64 // for Random
	TraceLimit int    // how many steps to record
	MaxBytes   int64  // the memory to stay within, or 0 for any
	// Meter, if set, bounds the merging. It must stop when the context does.
	Meter *work.Meter
}

// Result is what Learn found.
type Result struct {
	Automaton *automaton.Automaton // trim, but not always deterministic
	// Trace names a block by its least member. A rejection has one blocker, a
	// negative that the merge would accept; the second is None.
	Trace    []merge.Step
	TraceCut bool // there were more steps than the limit
	// Unfinished says that the meter ran out. The automaton still agrees with the sample.
	Unfinished bool
}

// prefix is a prefix of a positive.
type prefix struct {
	key    order.Key
	parent tree
	state  int32 // or None
}

type learner struct {
	partition
	Options
	Result
	rng       *rand.Rand
	others    []int32 // the blocks, which Random shuffles as it goes
	preferred []int32
	reserved  int64 // bytes that the process has granted
}

// Learn runs Algorithm 1 on an acceptor's sample without contradictions.
func Learn(ctx context.Context, examples *sample.Snapshot, options Options) (Result, error) {
	l := &learner{partition: partition{forest: newForest()}, Options: options, rng: rand.New(rand.NewPCG(options.Seed, 0))}
	l.meter = work.NewMeter(ctx)
	l.fits = l.checkMemory
	bound := options.Order.Bind(examples.Alphabet())
	l.plant(examples, bound)
	sorted := l.sortPrefixes(bound)
	if l.err != nil {
		return Result{}, l.err
	}
	l.meter = cmp.Or(options.Meter, l.meter)
	for _, w := range sorted {
		if l.stopped() {
			break
		}
		l.takeUp(w)
	}
	if l.err != nil {
		if ctx.Err() != nil || !l.meter.Done() {
			return Result{}, l.err
		}
		l.Result = Result{Unfinished: true}
	}
	l.Automaton = l.automaton(examples.Alphabet())
	return l.Result, nil
}

// plant builds the prefix trees: first the negatives', then the positives'.
func (l *learner) plant(examples *sample.Snapshot, bound *order.Bound) {
	for _, label := range []automaton.Label{automaton.Reject, automaton.Accept} {
		for example := range examples.All() {
			l.meter.Spend(len(example.Word))
			switch {
			case l.stopped():
				return
			case example.Label != label:
			case label == automaton.Accept:
				l.addPositive(example, bound)
			default:
				l.insert(&l.negatives, example.Word, example.Index)
			}
		}
	}
	l.reached = make([][]int32, len(l.nodes)-len(l.prefixes))
}

func (l *learner) addPositive(example *sample.Example, bound *order.Bound) {
	word := slices.Clone(example.Word)
	for length := l.insert(&l.positives, word, example.Index); length <= len(word); length++ {
		p := prefix{key: bound.Key(nil), state: automaton.None}
		if length > 0 {
			p.parent = l.positives.path[length-1]
			p.key = bound.Extend(l.prefix(p.parent).key, word[:length])
		}
		l.prefixes = append(l.prefixes, p)
	}
}

func (l *learner) sortPrefixes(bound *order.Bound) []tree {
	sorted := make([]tree, len(l.prefixes))
	for i := range sorted {
		sorted[i] = l.positives.root + tree(i)
	}
	slices.SortFunc(sorted, func(u, v tree) int {
		if l.stopped() {
			return 0 // lets the sort end at once
		}
		return bound.CompareKeys(l.prefix(u).key, l.prefix(v).key)
	})
	return sorted
}

// checkMemory refuses to go on past the limit.
func (l *learner) checkMemory() error {
	bytes := int64(len(l.nodes))*nodeBytes + int64(l.size+len(l.trial.arrivals))*arrivalBytes
	if l.MaxBytes > 0 && bytes > l.MaxBytes {
		return fault.Limitf("rpni-quotient needs more than %d MiB for this sample (--max-stream-memory); rpni needs far less", l.MaxBytes>>20)
	}
	if bytes <= l.reserved {
		return nil
	}
	l.reserved = bytes + bytes/4
	return budget.Need(l.meter.Context(), 2*l.reserved) // slices grow by copying
}

// takeUp is one round of Algorithm 1.
func (l *learner) takeUp(w tree) {
	l.attach(l.prefix(w).parent)
	if l.stopped() {
		return
	}
	l.findPreferred(w)
	if l.mergeIntoAny(w, l.preferred, nil) || l.mergeIntoAny(w, l.others, l.preferred) || l.stopped() {
		return
	}
	l.promote(w)
	l.others = append(l.others, l.prefix(w).state)
	l.note(merge.Promoted, w, automaton.None, automaton.None)
}

// findPreferred lists, least first, the blocks that are successors of the block
// of w's parent on w's last symbol.
func (l *learner) findPreferred(w tree) {
	l.preferred = l.preferred[:0]
	if w == l.positives.root {
		return
	}
	in := l.edgeTo(w, automaton.None)
	for _, e := range on(l.states[in.from].edges, in.symbol) {
		if l.states[e.to].block != automaton.None {
			l.preferred = append(l.preferred, e.to)
		}
	}
	slices.SortFunc(l.preferred, func(p, q int32) int { return cmp.Compare(l.states[p].block, l.states[q].block) })
}

// mergeIntoAny merges w into the first of the blocks that admits it.
func (l *learner) mergeIntoAny(w tree, blocks, skip []int32) (merged bool) {
	for i := 0; i < len(blocks) && !l.stopped(); i++ {
		if l.Random {
			j := i + l.rng.IntN(len(blocks)-i)
			blocks[i], blocks[j] = blocks[j], blocks[i]
		}
		if slices.Contains(skip, blocks[i]) {
			continue
		}
		negative := l.merge(w, blocks[i])
		if negative == automaton.None {
			l.note(merge.Merged, w, blocks[i], automaton.None)
			return true
		}
		l.note(merge.Rejected, w, blocks[i], negative)
	}
	return false
}

func (l *learner) note(outcome merge.Outcome, w tree, block, negative int32) {
	if len(l.Trace) == l.TraceLimit {
		l.TraceCut = l.TraceLimit > 0
		return
	}
	step := merge.Step{Outcome: outcome, Blue: l.prefix(w).key.Word, Blockers: [2]int{int(negative), automaton.None}}
	if block != automaton.None {
		step.Red = l.prefix(l.states[block].founder).key.Word
	}
	l.Trace = append(l.Trace, step)
}
