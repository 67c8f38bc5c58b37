package pattern

import (
	"context"
	"fmt"
	"strings"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/union"
)

// reasonInseparable is why a negative example that the patterns match is refused.
const reasonInseparable = "INSEPARABLE"

// unionEngine learns minimal unions of at most k patterns, beside the pinned ones.
type unionEngine struct {
	learner *union.Learner
	k       int
}

func (e *unionEngine) stale() bool  { return e.learner.Stale() }
func (e *unionEngine) bytes() int64 { return e.learner.Bytes() }

func (e *unionEngine) add(position uint64, line string, negative bool) (bool, *commonv1.Refusal) {
	refutes, other := e.learner.Add(position, line, negative)
	if other == 0 {
		return refutes, nil
	}
	return false, &commonv1.Refusal{Reason: "CONTRADICTION", Message: "the line is both a positive and a negative example", OtherPosition: other}
}

func (e *unionEngine) revise(flush bool) func(context.Context) (*outcome, error) {
	snapshot := e.learner.Snapshot(flush)
	return func(ctx context.Context) (*outcome, error) {
		c, err := snapshot.Learn(ctx)
		if err != nil {
			return nil, err
		}
		return &outcome{
			patterns: c.Patterns, counts: c.Counts, examples: c.Examples,
			guarantee: e.guarantee(c), refused: e.refused(c), strays: strays(c),
			adopt: func() { e.learner.Adopt(c) },
		}, nil
	}
}

func (e *unionEngine) refused(c *union.Conjecture) (refusals []*commonv1.Refusal) {
	if c.EmptyLine != 0 {
		refusals = append(refusals, &commonv1.Refusal{
			Position: c.EmptyLine, Reason: "UNCOVERABLE",
			Message: "one non-erasing pattern cannot match both the empty line and another, so empty lines are left out (see --variables, --max-patterns)",
		})
	}
	for _, position := range c.Matched {
		refusals = append(refusals, &commonv1.Refusal{
			Position: position, Reason: reasonInseparable,
			Message: fmt.Sprintf("found no way to keep this negative example apart from the lines with %s (--max-patterns)", patternCount(e.k)),
		})
	}
	return refusals
}

func strays(c *union.Conjecture) (messages []*patternv1.Stray) {
	for _, stray := range c.Strays {
		messages = append(messages, &patternv1.Stray{Position: stray.Position, Line: []byte(stray.Line)})
	}
	return messages
}

func patternCount(n int) string {
	if n == 1 {
		return "1 pattern"
	}
	return fmt.Sprintf("%d patterns", n)
}

func (e *unionEngine) guarantee(c *union.Conjecture) *patternv1.Guarantee {
	g := c.Guarantee
	coverage := "covers all examples"
	if len(c.Strays) > 0 {
		coverage = "covers all examples but the strays, of which nothing is claimed"
	}
	return &patternv1.Guarantee{
		Consistent:           len(c.Strays) == 0,
		SyntacticallyMinimal: g.Tight,
		Minimal:              g.Minimal,
		KMinimal:             g.KMinimal,
		IdentifiesInTheLimit: g.KMinimal && g.Compact() && !g.Partial,
		Compact:              g.Compact(),
		AlphabetSize:         uint32(g.Alphabet),
		AlphabetNeeded:       uint32(min(g.Needed, 1<<32-1)),
		Summary:              strings.Join([]string{coverage, e.minimality(g), e.convergence(g)}, "; "),
	}
}

func (e *unionEngine) minimality(g union.Guarantee) string {
	size := "minimal for its size"
	if !g.Minimal {
		size += " in the instance order"
	}
	switch {
	case !g.Tight:
		return "not proven minimal, because the work limit was reached"
	case !g.KMinimal:
		return fmt.Sprintf("%s; not proven %d-minimal, because the search for a division was cut short", size, e.k)
	case e.k == 1:
		return strings.Replace(size, " for its size", "", 1)
	case g.Compact():
		return fmt.Sprintf("%s; %d-minimal", size, e.k)
	}
	return fmt.Sprintf("%s; %d-minimal in the instance order", size, e.k)
}

func (e *unionEngine) convergence(g union.Guarantee) string {
	switch {
	case g.Partial:
		return "may not converge, because --support lets lines be left out"
	case g.Needed == 0 && g.Rounds > 0:
		return fmt.Sprintf("may not converge, because mixed unions are never compact (a heuristic tried %d other covers)", g.Rounds)
	case g.Needed == 0:
		return "may not converge, because mixed unions are never compact"
	case !g.Compact():
		return fmt.Sprintf("may not converge, because the alphabet is too small for compactness (%d symbols in use, %d needed)", g.Alphabet, g.Needed)
	case !g.KMinimal:
		return "may not converge"
	}
	return "identifies in the limit"
}
