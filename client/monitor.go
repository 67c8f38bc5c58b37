package client

import (
	"context"
	"iter"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// Monitor says of traces whether they are unusual for a model, and where. Each
// request has whole words, or events of traces that may be mixed, and each gets
// its verdicts while later ones are being sent. When the requests end, so do the
// open traces, whose verdicts come with a last request that has Finish. The config may be nil.
func (d *DFA) Monitor(ctx context.Context, model *dfav1.Model, config *dfav1.MonitorConfig, requests iter.Seq2[*dfav1.MonitorRequest, error],
	each func(*dfav1.MonitorRequest, []*dfav1.TraceVerdict) error,
) error {
	finished := func(yield func(*dfav1.MonitorRequest, error) bool) {
		for request, err := range requests {
			if !yield(request, err) {
				return
			}
		}
		yield(&dfav1.MonitorRequest{Finish: true}, nil)
	}
	return exchange(ctx, d.rpc.Monitor, &dfav1.MonitorRequest{Model: model, Config: config}, finished,
		func(request *dfav1.MonitorRequest) *dfav1.MonitorRequest { return request },
		func(request *dfav1.MonitorRequest, response *dfav1.MonitorResponse) error {
			return each(request, response.GetVerdicts())
		})
}
