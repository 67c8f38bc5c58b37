package pattern

import (
	"context"
	"sync"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

const (
	// unreportedBytes of waiting lines pause a stream's intake.
	unreportedBytes = 16 << 20
	// waitingLineBytes is what a waiting line takes beside its text.
	waitingLineBytes = 32
)

// lineReporter keeps the lines of one call until it can report their patterns.
// One goroutine adds requests, and another takes reports.
type lineReporter struct {
	opened, wanted, study bool
	next                  uint64 // the position of the last line received
	drained               chan struct{}

	mu      sync.Mutex
	waiting []waitingLine
	bytes   int
	acked   uint64
}

type waitingLine struct {
	position uint64
	text     string
	left     bool // out of the model: it is negative, or was refused
}

func newLineReporter() *lineReporter { return &lineReporter{drained: make(chan struct{}, 1)} }

// add notes a request's lines, once there is room for them.
func (r *lineReporter) add(ctx context.Context, request *patternv1.LearnRequest) error {
	if !r.opened {
		r.opened = true
		r.wanted = request.ReportLines
		r.study = request.Options.GetStudy() != ""
	}
	switch support := request.Config.GetSupport(); {
	case request.ReportLines && !r.wanted:
		return fault.Invalidf("only the first request of a stream may ask for report_lines")
	case !r.wanted || request.Examples.Check() != nil: // the loop refuses a malformed batch
		return nil
	case request.Options.GetPace() == commonv1.Pace_PACE_ON_FLUSH || 0 < support && support < 1:
		return fault.Invalidf("report_lines needs a conjecture for every line, so it cannot go with PACE_ON_FLUSH or support")
	case request.Offset != nil:
		r.next = *request.Offset
	case r.study && request.Examples.Len() > 0:
		return fault.Invalidf("with report_lines, each batch for a study needs its offset")
	}
	for r.isFull() {
		select {
		case <-r.drained:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	for i, line := range linesOf(request.Examples) {
		r.next++
		if n := len(r.waiting); n == 0 || r.next > r.waiting[n-1].position { // a batch may come twice
			r.waiting = append(r.waiting, waitingLine{r.next, line, request.Examples.IsNegative(i)})
			r.bytes += waitingLineBytes + len(line)
		}
	}
	return nil
}

func (r *lineReporter) isFull() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.bytes > unreportedBytes
}

// take returns the reports that can go with a response, or nil. The last
// conjecture sent, the response's own included, is given with its counts.
func (r *lineReporter) take(response stream.Response[*result], sent *outcome, counts map[string]uint64) *patternv1.LineReports {
	r.mu.Lock()
	defer r.mu.Unlock()
	var accounted uint64
	if response.Revised != nil {
		accounted = response.Revised.Revision.GetExamples()
	}
	r.acked = max(r.acked, response.Ack.GetExamples(), accounted)
	if len(r.waiting) == 0 {
		return nil
	}
	reports := &patternv1.LineReports{First: r.waiting[0].position}
	for _, refusal := range response.Refusals {
		if i := refusal.Position - reports.First; i < uint64(len(r.waiting)) {
			r.waiting[i].left = true
		}
	}
	won := map[string]uint64{} // of the lines that the counts include
	for i, line := range r.waiting {
		id, winner := "", -1
		if !line.left && sent.index != nil {
			winner = sent.index().Winner(line.text)
		}
		if winner >= 0 {
			id = sent.messages[winner].Id
		}
		if line.position > r.acked || line.position != reports.First+uint64(i) || id == "" && !line.left && line.position > accounted {
			break
		}
		if line.position <= accounted {
			won[id]++
		}
		reports.Ids = append(reports.Ids, id)
		r.bytes -= waitingLineBytes + len(line.text)
	}
	if len(reports.Ids) == 0 {
		return nil
	}
	// A pattern that wins no lines but these had none before.
	for _, id := range reports.Ids {
		reports.New = append(reports.New, id != "" && won[id] > 0 && won[id] >= counts[id])
		delete(won, id)
	}
	clear(r.waiting[:len(reports.Ids)])
	r.waiting = r.waiting[len(reports.Ids):]
	select {
	case r.drained <- struct{}{}:
	default:
	}
	return reports
}
