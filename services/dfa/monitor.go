package dfa

import (
	"cmp"
	"context"
	"errors"
	"io"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/monitor"
)

// The defaults and limits that monitor.proto documents.
const (
	defaultFalseAlarms = 0.002
	defaultMaxOpen     = 100_000
	mostOpen           = 1_000_000
	maxTraceNameBytes  = 256
	mostListed         = 5 // expected symbols, or differences of counts
)

func (s *service) Monitor(wire dfav1.DfaService_MonitorServer) error {
	var m *monitoring
	for {
		request, err := wire.Recv()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err == nil && m == nil:
			m, err = newMonitoring(wire.Context(), request.Model, request.Config)
		case err == nil && (request.Model != nil || request.Config != nil):
			err = fault.Invalidf("only the first request may carry a model or a config")
		}
		if err != nil {
			return err
		}
		if err := m.take(wire.Context(), request); err != nil {
			return err
		}
		if err := wire.Send(m.response); err != nil {
			return err
		}
		m.response = new(dfav1.MonitorResponse)
	}
}

// monitoring is the state of one call of Monitor.
type monitoring struct {
	model    *automaton.Automaton
	detector *monitor.Detector
	live     *monitor.Live
	ends     map[string]bool
	words    uint64
	response *dfav1.MonitorResponse
}

func newMonitoring(ctx context.Context, model *dfav1.Model, config *dfav1.MonitorConfig) (*monitoring, error) {
	a, err := holdModel(ctx, model, bytesToApply)
	if err != nil {
		return nil, err
	}
	falseAlarms := cmp.Or(config.GetFalseAlarms(), defaultFalseAlarms)
	idle := math.Inf(1)
	if config.GetIdle() != nil {
		idle = config.Idle.AsDuration().Seconds()
	}
	switch {
	case a.Kind != automaton.Acceptor || !a.Deterministic():
		return nil, fault.Invalidf("monitoring needs a deterministic acceptor, such as one that was learned from normal traces")
	case !(falseAlarms > 0 && falseAlarms < 1):
		return nil, fault.Invalidf("the share of false alarms is %v, but must be between 0 and 1", falseAlarms)
	case idle <= 0:
		return nil, fault.Invalidf("the idle time must be positive")
	case config.GetMaxOpen() > mostOpen:
		return nil, fault.Limitf("%d open traces are asked for, and the limit is %d", config.MaxOpen, mostOpen)
	case a.StopCounts == nil:
		a = a.Trim() // a trace goes wrong where it can no longer be accepted
	}
	m := &monitoring{model: a, ends: map[string]bool{}}
	profile, err := profileFromProto(model, a)
	if err == nil {
		m.detector, err = monitor.NewDetector(a, profile, falseAlarms)
	}
	if err != nil {
		return nil, fault.New(fault.Invalid, "INVALID_MODEL", "model: profile: %w", err)
	}
	for _, name := range config.GetEndSymbols() {
		m.ends[name] = true
		if automaton.Lookup(a.Alphabet, name) == automaton.None {
			return nil, fault.Invalidf("%q cannot end a trace: the model has no such symbol", name)
		}
	}
	m.live = monitor.NewLive(m.detector, idle, int(cmp.Or(config.GetMaxOpen(), defaultMaxOpen)), m.report)
	m.response = &dfav1.MonitorResponse{Threshold: float64(m.detector.Threshold)}
	return m, nil
}

func (m *monitoring) take(ctx context.Context, request *dfav1.MonitorRequest) error {
	const bytesPerTrace = 1 << 10 // at most, for its state, its name and its verdict
	traces := m.live.Len() + len(request.Events.GetSymbols()) + request.Words.Len()
	if err := budget.Reserve(ctx, budget.Work, int64(traces)*bytesPerTrace); err != nil {
		return err
	}
	if err := m.takeWords(ctx, request.Words); err != nil {
		return err
	}
	if request.Now != nil {
		if err := checkTimes(*request.Now); err != nil {
			return err
		}
		m.live.Advance(*request.Now)
	}
	if err := m.takeEvents(request.Events); err != nil {
		return err
	}
	if request.Finish {
		m.live.Finish()
	}
	return nil
}

func (m *monitoring) takeWords(ctx context.Context, words *dfav1.Examples) error {
	if err := words.Check(); err != nil {
		return fault.Invalidf("words: %w", err)
	}
	// A name that the model lacks gets a number past its alphabet, so that it can be reported.
	names := slices.Clip(m.model.Alphabet)
	speller := speller{symbol: func(name string) automaton.Symbol {
		if symbol := automaton.Lookup(m.model.Alphabet, name); symbol != automaton.None {
			return symbol
		}
		names = append(names, name)
		return automaton.Symbol(len(names) - 1)
	}}
	var t monitor.Trace
	for _, word := range speller.words(words) {
		m.words++
		m.detector.Start(&t)
		for _, symbol := range word {
			if int(symbol) >= len(m.model.Alphabet) {
				symbol = automaton.None
			}
			m.detector.Add(&t, symbol)
		}
		m.detector.End(&t)
		v := m.addVerdict(&t, m.words)
		if v.Anomalous && t.Step <= uint64(len(word)) {
			v.Symbol = new(names[word[t.Step-1]])
		}
	}
	return ctx.Err()
}

func checkTimes(times ...float64) error {
	if slices.ContainsFunc(times, func(t float64) bool { return math.IsNaN(t) || math.IsInf(t, 0) }) {
		return fault.Invalidf("a time is not a finite number")
	}
	return nil
}

func (m *monitoring) takeEvents(events *dfav1.Events) error {
	if events == nil {
		return nil
	}
	err := cmp.Or(checkLength("traces", len(events.Traces), len(events.Symbols)), checkRange("symbols", events.Symbols, 0, len(events.Alphabet)))
	if err == nil && len(events.Times) > 0 {
		err = cmp.Or(checkLength("times", len(events.Times), len(events.Symbols)), checkTimes(events.Times...))
	}
	if err != nil {
		return fault.Invalidf("events: %w", err)
	}
	kinds := make([]monitor.Event, len(events.Alphabet))
	for i, name := range events.Alphabet {
		kinds[i] = monitor.Event{Name: name, Symbol: automaton.Lookup(m.model.Alphabet, name), Time: math.Inf(-1), Last: m.ends[name]}
	}
	for i, symbol := range events.Symbols {
		e := &kinds[symbol]
		e.Trace = events.Traces[i]
		if len(events.Times) > 0 {
			e.Time = events.Times[i]
		}
		if len(e.Trace) > maxTraceNameBytes {
			return fault.Limitf("event %d: the name of its trace is longer than the limit of %d bytes", m.live.Events()+1, maxTraceNameBytes)
		}
		if err := m.live.Add(e); err != nil {
			return fault.New(fault.Invalid, "EVENT_OUT_OF_ORDER", "event %d, of trace %q: %w", m.live.Events(), e.Trace, err)
		}
	}
	return nil
}

func (m *monitoring) report(t *monitor.Open, at *monitor.Event) {
	v := m.addVerdict(&t.Trace, t.Position)
	v.Trace, v.Dropped = t.ID, t.Dropped
	if at != nil {
		v.Symbol = new(at.Name)
	}
}

func (m *monitoring) addVerdict(t *monitor.Trace, position uint64) *dfav1.TraceVerdict {
	v := &dfav1.TraceVerdict{Position: position, Score: float64(t.Score), Anomalous: t.Anomaly != monitor.Normal, Anomaly: dfav1.Anomaly(t.Anomaly)}
	m.response.Verdicts = append(m.response.Verdicts, v)
	if !v.Anomalous {
		return v
	}
	v.Step = t.Step
	if t.Anomaly == monitor.OddCounts {
		differences := m.detector.Differences(t)
		for _, d := range differences[:min(len(differences), mostListed)] {
			difference := &dfav1.CountDifference{Count: d.Count, Expected: d.Expected}
			if d.Symbol != automaton.None {
				difference.Symbol = &m.model.Alphabet[d.Symbol]
			}
			v.Counts = append(v.Counts, difference)
		}
		return v
	}
	for _, symbol := range m.detector.Expected(t) {
		if symbol == monitor.End {
			v.EndExpected = true
		} else if symbol != automaton.None && len(v.Expected) < mostListed {
			v.Expected = append(v.Expected, m.model.Alphabet[symbol])
		}
	}
	return v
}
