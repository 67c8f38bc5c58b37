package client

import (
	"context"
	"fmt"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// unsavedWork is how long a system works before a study gets its answers, and
// so the most that a crash of the client loses beside the step under way.
const unsavedWork = 20 * time.Millisecond

// System is a live system that Query learns. Its methods are never called at
// once, and should return when ctx ends.
type System interface {
	// Reset takes the system to its initial state. The output is that state's, and
	// counts only for a Moore machine or an acceptor.
	Reset(ctx context.Context) (output string, err error)
	// Step gives the system an input. An acceptor's output is "1" if the word so
	// far is accepted, and else "0".
	Step(ctx context.Context, input string) (output string, err error)
}

// SystemError says that a system has failed, and where.
type SystemError struct {
	System int // which of those given to Query
	// Inputs are those since the last reset, with the one that failed. If there
	// are none, the reset failed.
	Inputs []string
	Err    error
}

func (e *SystemError) Error() string {
	if len(e.Inputs) == 0 {
		return fmt.Sprintf("the system failed at a reset: %v", e.Err)
	}
	return fmt.Sprintf("the system failed at the last of the inputs [%s]: %v", strings.Join(e.Inputs, ", "), e.Err)
}

func (e *SystemError) Unwrap() error { return e.Err }

// systemPool runs queries, each on its own system.
type systemPool struct {
	systems []System
	inputs  []string
	prompt  bool // a slow query is answered in parts
	busy    int
	results chan answerResult
}

type answerResult struct {
	answer *dfav1.Answer
	err    error
}

func newSystemPool(systems []System, inputs []string, prompt bool) *systemPool {
	return &systemPool{systems: systems, inputs: inputs, prompt: prompt, results: make(chan answerResult, len(systems))}
}

func (p *systemPool) start(ctx context.Context, query *dfav1.Query) {
	p.busy++
	go func() {
		outputs, err := p.run(ctx, query)
		p.results <- answerResult{&dfav1.Answer{Query: query, Outputs: outputs}, err}
	}()
}

func (p *systemPool) ready() bool { return len(p.results) > 0 }

func (p *systemPool) wait() (*dfav1.Answer, error) {
	result := <-p.results
	p.busy--
	return result.answer, result.err
}

// run takes a query's steps up to the first surprise, and returns their outputs even after an error.
func (p *systemPool) run(ctx context.Context, query *dfav1.Query) (outputs []string, err error) {
	system := p.systems[query.System]
	began := time.Now()
	for i, step := range query.Steps {
		if ctx.Err() != nil {
			break
		}
		var output string
		if step < 0 {
			output, err = system.Reset(ctx)
		} else {
			output, err = system.Step(ctx, p.inputs[step])
		}
		if err != nil {
			return outputs, &SystemError{System: int(query.System), Inputs: p.inputsUpTo(query, i), Err: err}
		}
		if !utf8.ValidString(output) { // which protobuf does not carry
			output = strconv.Quote(output)
		}
		outputs = append(outputs, output)
		if want := query.Expected[i]; want != "" && output != want || p.prompt && time.Since(began) > unsavedWork {
			break
		}
	}
	return outputs, nil
}

// inputsUpTo returns the inputs between the last reset and a step, which is included.
func (p *systemPool) inputsUpTo(query *dfav1.Query, last int) (inputs []string) {
	for _, steps := range [][]int32{query.History, query.Steps[:last+1]} {
		for _, step := range steps {
			if step < 0 {
				inputs = nil
			} else {
				inputs = append(inputs, p.inputs[step])
			}
		}
	}
	return inputs
}
