package dfa

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/positive"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// normalModel is learned from 100 times the trace a b c.
func normalModel(t testing.TB) *dfav1.Model {
	store := sample.New(automaton.Acceptor, false)
	for _, name := range automatontest.Alphabet(3) {
		store.Declare(name)
	}
	for i := range uint64(100) {
		store.Add(automatontest.Word("abc"), automaton.Accept, i)
	}
	return learnedModelToProto(must(positive.KTestable(t.Context(), store.Snapshot(), 2, positive.Options{})).Automaton, store.Snapshot())
}

// eventsOf reads "1a 2b" as events of the traces 1 and 2.
func eventsOf(text string, times ...float64) *dfav1.MonitorRequest {
	events := &dfav1.Events{Alphabet: automatontest.Alphabet(4), Times: times}
	for event := range strings.FieldsSeq(text) {
		events.Traces = append(events.Traces, event[:1])
		events.Symbols = append(events.Symbols, uint32(event[1]-'a'))
	}
	return &dfav1.MonitorRequest{Events: events}
}

// monitored shows the verdicts of each request, with bars between requests.
func monitored(t *testing.T, service *client.DFA, model *dfav1.Model, config *dfav1.MonitorConfig, requests ...*dfav1.MonitorRequest) (string, error) {
	var shown []string
	err := service.Monitor(t.Context(), model, config, func(yield func(*dfav1.MonitorRequest, error) bool) {
		for _, request := range requests {
			if !yield(request, nil) {
				return
			}
		}
	}, func(_ *dfav1.MonitorRequest, verdicts []*dfav1.TraceVerdict) error {
		var parts []string
		for _, v := range verdicts {
			switch {
			case v.Anomalous:
				parts = append(parts, fmt.Sprintf("%s:%d%s%v", v.Trace, v.Step, v.GetSymbol(), v.Expected))
			case v.Dropped:
				parts = append(parts, v.Trace+":dropped")
			default:
				parts = append(parts, v.Trace+":ok")
			}
		}
		shown = append(shown, strings.Join(parts, " "))
		return nil
	})
	return strings.Join(shown, "|"), err
}

func TestMonitorReportsEachTraceOnceAndAtOnce(t *testing.T) {
	service := serve(t, limits.Default())
	type requests = []*dfav1.MonitorRequest
	idle := &dfav1.MonitorConfig{Idle: durationpb.New(time.Minute)}
	for _, c := range []struct {
		config   *dfav1.MonitorConfig
		requests requests
		want     string
	}{
		{nil, requests{{Words: &dfav1.Examples{List: []*dfav1.Example{{Text: "abc"}, {Text: "axc"}, {Text: "ab"}}}}}, ":ok :2x[b] :3[c]|"},
		{nil, requests{eventsOf("1a 2a 3a 2d"), eventsOf("2d 1b 1c")}, "2:2d[b]||3:2[b] 1:ok"},
		{&dfav1.MonitorConfig{EndSymbols: []string{"c"}}, requests{eventsOf("1a 1b 1c 1a 1c 1a 1b 1c")}, "1:ok 1:2c[b] 1:ok|"},
		{idle, requests{eventsOf("1a 2a 2b 2c", 0, 1, 50, 100), {Now: new(160.0)}, {Now: new(161.0)}}, "1:2[b]||2:ok|"},
		{idle, requests{eventsOf("1a"), {Now: new(1e9)}, {Now: new(1e9 + 61)}}, "||1:2[b]|"},
		{&dfav1.MonitorConfig{MaxOpen: 2}, requests{eventsOf("1a 2a 1b 3a")}, "2:dropped|1:3[c] 3:2[b]"},
	} {
		if got, err := monitored(t, service, normalModel(t), c.config, c.requests...); err != nil || got != c.want {
			t.Errorf("got %q, %v; want %q", got, err, c.want)
		}
	}
}

func TestMonitorTakesModelsWithoutAProfile(t *testing.T) {
	service := serve(t, limits.Default())
	counted := normalModel(t)
	counted.Profile = nil
	withSink := modelToProto(automatontest.Parse("[0a1 1b2 2c3 1a4 4a4; F=3]"))
	for _, model := range []*dfav1.Model{counted, withSink} {
		if got, err := monitored(t, service, model, nil, eventsOf("1a 1b 1c 2a 2a 2a 3a")); err != nil || got != "2:2a[b]|1:ok 3:2[b]" {
			t.Errorf("got %q, %v", got, err)
		}
	}
}

func TestMonitorRefusals(t *testing.T) {
	service := serve(t, limits.Default())
	cutProfile := normalModel(t)
	cutProfile.Profile.Scatter = cutProfile.Profile.Scatter[1:]
	for _, c := range []struct {
		model   *dfav1.Model
		config  *dfav1.MonitorConfig
		request *dfav1.MonitorRequest
		want    string
	}{
		{modelToProto(automatontest.Parse("[0a0/x]")), nil, eventsOf(""), "needs a deterministic acceptor"},
		{cutProfile, nil, eventsOf(""), "scatter has 9 entries"},
		{normalModel(t), &dfav1.MonitorConfig{FalseAlarms: 2}, eventsOf(""), "between 0 and 1"},
		{normalModel(t), &dfav1.MonitorConfig{EndSymbols: []string{"z"}}, eventsOf(""), `"z" cannot end a trace`},
		{normalModel(t), nil, eventsOf("1a 2a 1b", 5, 3, 4), `event 3, of trace "1"`},
		{normalModel(t), nil, eventsOf("1a 1b", 5), "times has 1 entries"},
		{normalModel(t), nil, eventsOf("1z"), "symbols[0] is 25"},
	} {
		_, err := monitored(t, service, c.model, c.config, c.request)
		if status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func FuzzAnyProfileIsUsedOrRefused(f *testing.F) {
	valid := must(proto.Marshal(normalModel(f).Profile))
	for i := range valid {
		changed := slices.Clone(valid)
		changed[i] ^= 1 << (i % 3)
		f.Add(changed)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		model := normalModel(t)
		if proto.Unmarshal(data, model.Profile) != nil {
			return
		}
		m, err := newMonitoring(t.Context(), model, nil)
		if err != nil {
			return
		}
		request := eventsOf("1a 1b 1c 2a 2d 3b 4a 4b 4c 4c")
		request.Finish = true
		if err := m.take(t.Context(), request); err != nil || len(m.response.Verdicts) != 4 {
			t.Errorf("got %d verdicts, %v", len(m.response.Verdicts), err)
		}
	})
}
