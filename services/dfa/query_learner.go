package dfa

import (
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/active"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/learn"
)

// A conjecture waits until the systems have taken one step for so many of its
// transitions since the last, which keeps the cost of sending them linear.
const transitionsPerStep = 16

// queryLearner puts a Query call's examples into a sample and an active learner.
// Its jobs use both, which is safe only in lock step.
type queryLearner struct {
	*querySettings
	call   *queryCall
	intake *intake
	active *active.Learner

	outputs numbering
	foreign int   // examples with a symbol that is no input
	failure error // ends the call after the next response

	queries []*dfav1.Query // for the next response
	done    bool
	sent    active.Status // when the last conjecture was made
}

func newQueryLearner(call *queryCall, noise float64) *queryLearner {
	l := &queryLearner{
		querySettings: call.settings,
		call:          call,
		intake:        newIntake(learn.Config{Kind: call.settings.kind, Noise: noise}, call.limits),
	}
	if l.kind == automaton.Acceptor {
		for _, name := range verdicts {
			l.outputs.label(name)
		}
	}
	l.config.Noise = noise
	if noise > 0 { // the study's, with which no test is a proof
		l.config.ExtraStates = -1
	}
	if l.hint != nil {
		l.config.Hint = l.translateHint()
	}
	l.active = active.New(l.config)
	return l
}

func (l *queryLearner) translateHint() *active.Hint {
	hint := new(active.Hint)
	symbols := automaton.Translate(l.inputs, l.hint.Alphabet)
	for q := range automaton.State(l.hint.States()) {
		for _, symbol := range symbols {
			edge := automaton.Edge{To: automaton.None, Output: automaton.None}
			if i := l.hint.Find(q, symbol); i != automaton.None {
				edge = l.hint.Edges[i]
				if l.config.Moore {
					edge.Output = l.hint.Labels[edge.To]
				}
			}
			if l.kind != automaton.Acceptor && edge.Output != automaton.None {
				edge.Output = l.outputs.label(l.hint.Outputs[edge.Output])
			}
			hint.Next = append(hint.Next, edge.To)
			hint.Output = append(hint.Output, edge.Output)
		}
	}
	return hint
}

func (l *queryLearner) Add(first uint64, examples *dfav1.Examples) ([]*commonv1.Refusal, error) {
	refusals, err := l.intake.add(first, examples)
	if err != nil {
		return nil, err
	}
	// The client's own examples may be refused one by one. Answers, and a study's examples, may not.
	given := examples == l.call.request.Examples
	ahead := refusals
	for i, example := range examples.All() {
		if err := l.call.Context().Err(); err != nil {
			return nil, err
		}
		var refusal *commonv1.Refusal
		if len(ahead) > 0 && ahead[0].Position == first+uint64(i) {
			refusal = ahead[0]
			ahead = ahead[1:]
		}
		if refusal != nil && (given || l.failure != nil) {
			continue
		}
		conflict := l.observe(example, refusal)
		if l.failure == nil && (conflict != nil || refusal != nil) {
			l.failure = l.explain(conflict, refusal)
		}
	}
	return refusals, nil
}

// observe passes an example on, as far as its symbols are inputs.
func (l *queryLearner) observe(example *dfav1.Example, refusal *commonv1.Refusal) *active.Conflict {
	if refusal != nil && refusal.OtherPosition == 0 { // it is wrong in itself
		return nil
	}
	var outputs []automaton.Label
	if l.kind == automaton.Acceptor {
		outputs = append(outputs, labelOf(example.GetAccept()))
	} else {
		for _, name := range example.Outputs {
			outputs = append(outputs, l.outputs.label(name))
		}
	}
	names := example.Word()
	word := make([]automaton.Symbol, 0, len(names))
	for _, name := range names {
		symbol, known := l.symbols[name]
		if !known {
			l.foreign++
			break
		}
		word = append(word, symbol)
	}
	kept := len(outputs) - (len(names) - len(word))
	if kept <= 0 {
		return nil
	}
	return l.active.Observe(word, outputs[:kept])
}

// checkAnswers makes sure that each answer is to an open query.
func (l *queryLearner) checkAnswers(answers []*dfav1.Answer) error {
	var answered []uint32
	for _, answer := range answers {
		q := answer.GetQuery()
		if int(q.GetSystem()) >= l.config.Systems || slices.Contains(answered, q.GetSystem()) {
			return fault.Invalidf("system %d has no open query", q.GetSystem())
		}
		open, isOpen := l.active.Open(int(q.GetSystem()))
		if !isOpen || !slices.Equal(open.Steps, q.GetSteps()) || !slices.Equal(open.History, q.GetHistory()) {
			return fault.Invalidf("an answer does not repeat the open query of system %d", q.GetSystem())
		}
		answered = append(answered, q.GetSystem())
	}
	return nil
}

// Stale is always true, because every request calls for new queries.
func (l *queryLearner) Stale() bool { return true }

func (l *queryLearner) Revise(flush bool) stream.Job[*result] {
	return stream.Job[*result]{Run: func(context.Context, stream.Reporter[*result]) (*result, error) {
		l.closeQueries()
		if !l.call.request.MoreExamples && l.failure == nil {
			l.openQueries()
		}
		status := l.active.Status()
		if !flush && l.failure == nil && !l.newsworthy(status) {
			return nil, nil
		}
		l.sent = status
		return &result{conjecture: l.conjecture(status)}, nil
	}}
}

func (l *queryLearner) newsworthy(now active.Status) bool {
	steps := now.Cost.Inputs - l.sent.Cost.Inputs
	return now.Changes != l.sent.Changes && (now.Complete || now.States > l.sent.States) &&
		steps >= uint64(now.Transitions/transitionsPerStep)
}

func (l *queryLearner) Adopt(result *result) bool { return result != nil }

func (l *queryLearner) Bytes() int64 { return l.intake.store.Bytes() + l.active.Bytes() }

func (l *queryLearner) closeQueries() {
	for _, answer := range l.call.request.Answers {
		l.active.Pay(answer.GetQuery().GetSteps()[:len(answer.GetOutputs())])
		if l.call.first {
			continue
		}
		system := int(answer.GetQuery().GetSystem())
		open, _ := l.active.Open(system)
		surprised := false
		for i, output := range answer.Outputs {
			surprised = surprised || open.Expected[i] != automaton.None && l.outputs.names[open.Expected[i]] != output
		}
		l.active.Answered(system, len(answer.Outputs), surprised)
	}
}

func (l *queryLearner) openQueries() {
	l.done = true
	for system := range l.config.Systems {
		if q, isNew := l.active.Next(system); isNew {
			expected := make([]string, len(q.Expected))
			for i, label := range q.Expected {
				if label != automaton.None {
					expected[i] = l.outputs.names[label]
				}
			}
			l.queries = append(l.queries, &dfav1.Query{System: uint32(system), Steps: q.Steps, Expected: expected, History: q.History})
		}
		_, open := l.active.Open(system)
		l.done = l.done && !open
	}
}

// response takes the queries that wait to be sent.
func (l *queryLearner) response() *dfav1.QueryResponse {
	status := l.active.Status()
	m := &dfav1.QueryResponse{
		Queries:  l.queries,
		Done:     l.done,
		Cost:     &dfav1.Cost{Inputs: status.Cost.Inputs, Resets: status.Cost.Resets},
		Survived: &dfav1.Cost{Inputs: status.Survived.Inputs, Resets: status.Survived.Resets},
		Proven:   status.Proven,
	}
	l.queries = nil
	return m
}
