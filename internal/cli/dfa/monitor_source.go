package dfa

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync"
	"time"

	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/client/format/text"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// eventsInBatch keeps a request within gRPC's small buffers, as a rule.
const eventsInBatch = 1024

// traceSource turns a file into the requests of Monitor.
type traceSource struct {
	in     *files.Input
	config *dfav1.MonitorConfig
	send   func(*dfav1.MonitorRequest) error

	events  *dfav1.Events     // not yet sent
	numbers map[string]uint32 // of their symbols

	mu      sync.Mutex
	waiting []wordPlace // of the words that have no verdict yet
}

type wordPlace struct {
	line  int
	trace string
}

// nextWord returns the line, and any name, of the oldest word without a verdict.
func (s *traceSource) nextWord() (line int, trace string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	next := s.waiting[0]
	s.waiting = s.waiting[1:]
	return next.line, next.trace
}

// requests yields what has been read. While a pipe is silent it also moves the
// clock on, so that traces become idle. Only time spent waiting for input counts,
// so a slow reader of the verdicts ends no trace.
func (s *traceSource) requests(ctx context.Context, options sample.Options) iter.Seq2[*dfav1.MonitorRequest, error] {
	return func(yield func(*dfav1.MonitorRequest, error) bool) {
		read := make(chan *dfav1.MonitorRequest)
		s.send = func(request *dfav1.MonitorRequest) error {
			select {
			case read <- request:
				return nil
			case <-ctx.Done():
				return ctx.Err()
			}
		}
		failure := make(chan error, 1)
		go func() {
			err := s.read(options)
			failure <- cmp.Or(err, s.flush())
		}()
		var ticks <-chan time.Time
		if s.config.Idle != nil && s.in.Size < 0 {
			ticks = time.Tick(min(max(s.config.Idle.AsDuration()/10, time.Millisecond), time.Second))
		}
		var clock streamClock
		for {
			request := new(dfav1.MonitorRequest)
			start := time.Now()
			select {
			case request = <-read:
			case <-ticks:
			case err := <-failure:
				if err != nil {
					yield(nil, err)
				}
				return
			}
			if ticks != nil {
				clock.stamp(request, time.Since(start))
			}
			if !yield(request, nil) {
				return
			}
		}
	}
}

// streamClock is the latest time of an event, or 0 without times, plus the wait since then.
type streamClock struct {
	started        bool
	latest, waited float64
}

func (c *streamClock) stamp(request *dfav1.MonitorRequest, wait time.Duration) {
	c.waited += wait.Seconds()
	if times := request.Events.GetTimes(); len(times) > 0 {
		if latest := slices.Max(times); latest >= c.latest || !c.started {
			c.latest, c.waited = latest, 0
		}
	} else if c.started || request.Events != nil {
		request.Now = new(c.latest + c.waited)
	}
	c.started = c.started || request.Events != nil
}

func (s *traceSource) read(options sample.Options) error {
	endsTraces := s.config.Idle != nil || len(s.config.EndSymbols) > 0
	options.Ext = s.in.Ext
	options.Follow = s.in.Size < 0
	options.Index = new(text.Index)
	if options.Follow || endsTraces {
		options.Events = s.add
	}
	var names []string
	var words uint64
	options.Traces = func(name string) { names = append(names, name) }
	return sample.Read(s.in.Name, s, options, func(batch *dfav1.Examples) error {
		if endsTraces {
			return fmt.Errorf("%s has whole words, and --end and --idle are for a table of events", s.in.Name)
		}
		s.mu.Lock()
		for i := range batch.Len() {
			words++
			s.waiting = append(s.waiting, wordPlace{line: options.Index.Place(words).Line})
			if len(names) > 0 {
				s.waiting[len(s.waiting)-1].trace = names[i]
			}
		}
		s.mu.Unlock()
		names = names[:0]
		return s.send(&dfav1.MonitorRequest{Words: batch})
	})
}

// Read sends the events so far before it waits for more.
func (s *traceSource) Read(p []byte) (int, error) {
	if err := s.flush(); err != nil {
		return 0, err
	}
	return s.in.Read(p)
}

func (s *traceSource) add(e sample.Event) error {
	if !e.Timed && s.config.Idle != nil && s.in.Size >= 0 {
		return errors.New("--idle needs a column of times, unless the events come through a pipe: name it with --time-column")
	}
	if s.events != nil && (len(s.events.Symbols) == eventsInBatch || e.Timed != (len(s.events.Times) > 0)) {
		if err := s.flush(); err != nil {
			return err
		}
	}
	if s.events == nil {
		s.events = &dfav1.Events{Symbols: make([]uint32, 0, eventsInBatch), Traces: make([]string, 0, eventsInBatch)}
		s.numbers = map[string]uint32{}
	}
	number, known := s.numbers[e.Symbol]
	if !known {
		number = uint32(len(s.events.Alphabet))
		s.numbers[e.Symbol] = number
		s.events.Alphabet = append(s.events.Alphabet, e.Symbol)
	}
	s.events.Symbols = append(s.events.Symbols, number)
	s.events.Traces = append(s.events.Traces, e.Trace)
	if e.Timed {
		s.events.Times = append(s.events.Times, e.Time)
	}
	return nil
}

func (s *traceSource) flush() error {
	events := s.events
	if events == nil {
		return nil
	}
	s.events = nil
	return s.send(&dfav1.MonitorRequest{Events: events})
}
