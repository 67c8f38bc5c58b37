package pattern

import (
	"context"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
)

// minerEngine learns the templates of real text, without being told their number.
type minerEngine struct{ miner *miner.Miner }

func newMinerEngine(class minl.Class, most int, pinned model) (engine, error) {
	m, err := miner.New(miner.Options{
		Unit: pinned.unit, Erasing: class == minl.Erasing, NonErasing: class == minl.NonErasing,
		Cap: most, Pinned: pinned.patterns,
	})
	return minerEngine{m}, err
}

func (e minerEngine) stale() bool  { return e.miner.Stale() }
func (e minerEngine) bytes() int64 { return e.miner.Bytes() }

func (e minerEngine) add(position uint64, line string, negative bool) (bool, *commonv1.Refusal) {
	if negative {
		return e.miner.AddNegative(position, line), nil
	}
	return e.miner.Add(line), nil
}

func (e minerEngine) revise(bool) func(context.Context) (*outcome, error) {
	snapshot := e.miner.Snapshot()
	return func(ctx context.Context) (*outcome, error) {
		r, err := snapshot.Learn(ctx)
		if err != nil {
			return nil, err
		}
		o := &outcome{
			patterns: r.Patterns, counts: r.Counts, examples: r.Examples,
			guarantee: &patternv1.Guarantee{Consistent: true, Summary: "covers all examples; chosen to read well, not to be minimal"},
			adopt:     func() { e.miner.Adopt(r) },
		}
		if !r.Exact {
			o.guarantee.Summary += "; the lines were too diverse to keep apart, so counts may differ from matching"
		}
		for _, refusal := range r.Refused {
			o.refused = append(o.refused, &commonv1.Refusal{Position: refusal.Position, Reason: reasonInseparable, Message: refusal.Reason})
		}
		return o, nil
	}
}
