package monitor

import (
	"container/list"
	"errors"
	"math"
	"strings"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// ErrBackwards refuses an event that is older than the one before it in its trace.
var ErrBackwards = errors.New("the event is older than the one before it in its trace")

// Event is a step of a named trace.
type Event struct {
	Trace  string
	Name   string // of the symbol
	Symbol automaton.Symbol
	Time   float64 // in seconds, or -Inf
	Last   bool    // it ends its trace
}

// Open is a trace that has had events.
type Open struct {
	Trace
	ID       string
	Position uint64 // of its last event in the stream, from 1
	Dropped  bool   // to make room, and not judged at its end

	time, seen float64 // of its last event, and the clock then
}

// Live follows traces whose events are mixed. It reports each trace once: when it
// goes wrong, or else when it ends. Memory is bounded by maxOpen.
type Live struct {
	detector *Detector
	idle     float64 // in seconds, or +Inf
	maxOpen  int
	// report gets the event at which the trace went wrong, or else nil.
	report func(t *Open, at *Event)

	byID   map[string]*list.Element
	byAge  list.List // of *Open, the one that has been idle longest first
	clock  float64
	events uint64
}

// NewLive returns a Live with no open trace.
func NewLive(d *Detector, idle float64, maxOpen int, report func(*Open, *Event)) *Live {
	return &Live{detector: d, idle: idle, maxOpen: maxOpen, report: report, byID: map[string]*list.Element{}, clock: math.Inf(-1)}
}

// Add takes the next event of the stream.
func (l *Live) Add(e *Event) error {
	l.events++
	l.Advance(e.Time)
	element := l.byID[e.Trace]
	if element == nil {
		element = l.open(e)
	}
	t := element.Value.(*Open)
	if e.Time < t.time && !math.IsInf(e.Time, -1) {
		return ErrBackwards
	}
	l.byAge.MoveToBack(element)
	t.time = e.Time
	t.seen = l.clock
	t.Position = l.events
	if t.Anomaly == Normal {
		l.detector.Add(&t.Trace, e.Symbol)
		if t.Anomaly != Normal {
			l.report(t, e)
		}
	}
	if e.Last {
		l.close(element)
	}
	return nil
}

func (l *Live) open(e *Event) *list.Element {
	if len(l.byID) >= l.maxOpen {
		l.byAge.Front().Value.(*Open).Dropped = true
		l.close(l.byAge.Front())
	}
	t := &Open{ID: strings.Clone(e.Trace), time: e.Time}
	l.detector.Start(&t.Trace)
	element := l.byAge.PushBack(t)
	l.byID[t.ID] = element
	return element
}

func (l *Live) close(element *list.Element) {
	t := l.byAge.Remove(element).(*Open)
	delete(l.byID, t.ID)
	if t.Anomaly != Normal {
		return
	}
	if !t.Dropped {
		l.detector.End(&t.Trace)
	}
	l.report(t, nil)
}

// Advance moves the clock on, and ends the traces that have been idle for too long.
func (l *Live) Advance(now float64) {
	if now <= l.clock {
		return
	}
	if math.IsInf(l.clock, -1) { // the clock starts
		for element := l.byAge.Front(); element != nil; element = element.Next() {
			element.Value.(*Open).seen = now
		}
	}
	l.clock = now
	for oldest := l.byAge.Front(); oldest != nil && now-oldest.Value.(*Open).seen > l.idle; oldest = l.byAge.Front() {
		l.close(oldest)
	}
}

// Finish ends every open trace.
func (l *Live) Finish() {
	for l.byAge.Len() > 0 {
		l.close(l.byAge.Front())
	}
}

// Len counts the open traces.
func (l *Live) Len() int { return len(l.byID) }

// Events counts the events so far.
func (l *Live) Events() uint64 { return l.events }
