package client

// A Query call has one request under way at a time. Each system works on its
// query in a goroutine, and the next request takes the answers that are ready.

import (
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"math/rand/v2"
	"time"

	"google.golang.org/protobuf/proto"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// windingUp is how long a Query that was stopped takes, at most, to deliver its
// last answers and get the last conjecture.
const windingUp = 5 * time.Second

// QueryOptions say how Query runs. The zero value keeps the answers in memory.
type QueryOptions struct {
	// Study names the study that keeps the answers. Those that it holds are not
	// asked again, and a lost connection is made anew.
	Study string
	// Patience is how long to try to reconnect. The default is DefaultPatience.
	Patience time.Duration
	// Examples yields runs of the system that are known already.
	Examples iter.Seq2[*dfav1.Examples, error]

	// OnProgress is called after each response, and told whether that had a
	// conjecture. Its error ends the run.
	OnProgress func(state QueryState, revised bool) error
	// OnRefusal hears of one of the Examples, by its position among them. Its
	// error ends the run.
	OnRefusal func(*commonv1.Refusal) error
	// OnReconnect hears why a study's connection was lost, once for each outage.
	OnReconnect func(error)
}

// QueryState is where learning a system stands.
type QueryState struct {
	Conjecture *dfav1.Conjecture // nil before the first
	// Cost is what the systems have been sent in this run.
	Cost *dfav1.Cost
	// Survived is how much testing the model has survived since it last changed.
	Survived *dfav1.Cost
	// Proven says that the model has passed the complete test that the settings ask for.
	Proven bool
}

// Query learns a live system by asking one or more copies of it, until the
// learner is satisfied. With an error, also that of ctx, it returns the state
// that the answers so far have led to.
func (d *DFA) Query(ctx context.Context, settings *dfav1.QuerySettings, options QueryOptions, systems ...System) (QueryState, error) {
	if len(systems) == 0 {
		return QueryState{}, errors.New("there is no system to query")
	}
	r := &queryRun{
		rpc:      d.rpc,
		settings: new(dfav1.QuerySettings),
		options:  options,
		writer:   rand.Uint64(),
	}
	proto.Merge(r.settings, settings)
	r.settings.Systems = uint32(len(systems))
	r.systems = newSystemPool(systems, r.settings.Inputs, options.Study != "")
	if options.Examples != nil {
		next, stop := iter.Pull2(options.Examples)
		defer stop()
		r.nextExamples = next
	}
	r.ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	calls, hangUp := context.WithCancel(context.WithoutCancel(ctx))
	defer hangUp()
	defer context.AfterFunc(r.ctx, func() { time.AfterFunc(windingUp, hangUp) })()

	outage := outage{patience: options.Patience, report: options.OnReconnect}
	for attempt := uint32(0); ; attempt++ {
		err := r.link(calls, attempt, outage.end)
		r.collect(true)
		if err == nil || options.Study == "" || r.state.Cost == nil || !outage.retry(calls, err) {
			return r.state, cmp.Or(context.Cause(r.ctx), err)
		}
	}
}

// queryRun is the state of Query that outlasts a connection.
type queryRun struct {
	rpc          dfav1.DfaServiceClient
	settings     *dfav1.QuerySettings
	options      QueryOptions
	writer       uint64
	systems      *systemPool
	nextExamples func() (*dfav1.Examples, error, bool) // nil after the last
	ctx          context.Context
	stop         context.CancelCauseFunc // says why to end before the learner does

	// What the server has not acknowledged.
	answers  []*dfav1.Answer
	examples *dfav1.Examples

	held  uint64 // examples that the study had before this run
	acked uint64
	state QueryState
}

// link runs one call to its end. It calls alive for each response.
func (r *queryRun) link(ctx context.Context, attempt uint32, alive func()) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	call, err := r.rpc.Query(ctx)
	if err != nil {
		return err
	}
	r.settings.Spent = r.state.Cost
	request := r.request()
	request.Settings = r.settings
	if r.options.Study != "" {
		writer := &commonv1.Writer{Id: r.writer, Attempt: attempt, Heard: r.acked}
		request.Options = &commonv1.StreamOptions{Study: r.options.Study, Writer: writer}
	}
	for request != nil {
		// A send that the server has cut off reports io.EOF, and receiving says why.
		if err := call.Send(request); err != nil && !errors.Is(err, io.EOF) {
			return err
		}
		response, err := r.receive(call)
		if err != nil {
			return err
		}
		alive()
		request = r.follow(response, request.MoreExamples)
	}
	if err := call.CloseSend(); err != nil {
		return err
	}
	for err == nil {
		_, err = r.receive(call)
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// request carries all that has not been acknowledged.
func (r *queryRun) request() *dfav1.QueryRequest {
	request := &dfav1.QueryRequest{Answers: r.answers, Examples: r.examples, MoreExamples: r.nextExamples != nil}
	if r.state.Cost != nil {
		request.Offset = new(r.acked)
	}
	return request
}

// follow does what a response asks, and returns the next request, or nil if the call is to end.
func (r *queryRun) follow(response *dfav1.QueryResponse, moreExamples bool) *dfav1.QueryRequest {
	if moreExamples && r.ctx.Err() == nil {
		examples, err, more := r.nextExamples()
		if err != nil {
			r.stop(err)
			return nil
		}
		r.examples = examples
		if !more {
			r.nextExamples = nil
		}
		return r.request()
	}
	for _, query := range response.Queries {
		r.systems.start(r.ctx, query)
	}
	r.collect(false)
	if len(r.answers) == 0 {
		return nil
	}
	return r.request()
}

// collect waits for one answer, or for all, and takes those that are ready.
func (r *queryRun) collect(all bool) {
	for r.systems.busy > 0 && (all || r.ctx.Err() != nil || len(r.answers) == 0 || r.systems.ready()) {
		answer, err := r.systems.wait()
		if err != nil {
			r.stop(err)
		}
		if len(answer.Outputs) > 0 {
			r.answers = append(r.answers, answer)
		}
	}
}

// receive reads a response, which acknowledges all that was sent.
func (r *queryRun) receive(call dfav1.DfaService_QueryClient) (*dfav1.QueryResponse, error) {
	response := new(dfav1.QueryResponse)
	if err := receiveWhole(call, response); err != nil {
		return nil, err
	}
	if r.state.Cost == nil {
		r.held = response.GetAck().GetExamples()
	}
	r.answers = nil
	r.examples = nil
	r.acked = max(r.acked, response.GetAck().GetExamples())
	r.state = QueryState{
		Conjecture: cmp.Or(response.Conjecture, r.state.Conjecture),
		Cost:       response.Cost,
		Survived:   response.Survived,
		Proven:     response.Proven,
	}
	for _, refusal := range response.Refusals {
		refusal.Position -= r.held
		refusal.OtherPosition -= min(refusal.OtherPosition, r.held)
		if r.options.OnRefusal != nil && r.ctx.Err() == nil {
			r.stopAt(r.options.OnRefusal(refusal))
		}
	}
	if r.options.OnProgress != nil {
		r.stopAt(r.options.OnProgress(r.state, response.Conjecture != nil))
	}
	return response, nil
}

func (r *queryRun) stopAt(err error) {
	if err != nil {
		r.stop(err)
	}
}
