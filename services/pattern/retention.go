package pattern

import (
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// A study that drops old lines keeps the miner's summary of them, as lines with counts.
var _ stream.Summarizer[*patternv1.Examples] = (*learner)(nil)

func (l *learner) CanSummarize() error {
	if _, ok := l.engine.(minerEngine); !ok {
		return fault.Invalidf("a minimal union (--max-patterns) is learned from every line, so its study must keep them all")
	}
	return nil
}

// Summarizes leaves out negative lines, each of which every later conjecture must avoid.
func (l *learner) Summarizes(examples *patternv1.Examples, i int) bool {
	return !examples.IsNegative(i)
}

func (l *learner) Summary() (standIns *patternv1.Examples, counts []uint64) {
	standIns = &patternv1.Examples{Packed: &patternv1.PackedLines{}}
	for line, count := range l.engine.(minerEngine).miner.Summary() {
		standIns.Packed.Append(line)
		counts = append(counts, count)
	}
	return standIns, counts
}

func (l *learner) AddSummary(standIns *patternv1.Examples, counts []uint64) {
	for i, line := range standIns.All() {
		l.engine.(minerEngine).miner.AddCounted(line, counts[i])
	}
}
