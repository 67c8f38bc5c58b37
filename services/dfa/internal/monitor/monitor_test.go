package monitor

import (
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/positive"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// learn takes traces of the letters a to e.
func learn(t *testing.T, traces []string) (*automaton.Automaton, *Profile) {
	store := sample.New(automaton.Acceptor, false)
	for _, name := range automatontest.Alphabet(5) {
		store.Declare(name)
	}
	for i, trace := range traces {
		store.Add(automatontest.Word(trace), automaton.Accept, uint64(i))
	}
	result, err := positive.Learn(t.Context(), store.Snapshot(), positive.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return result.Automaton, NewProfile(result.Automaton, store.Snapshot())
}

func detector(t *testing.T, traces []string, falseAlarms float64) *Detector {
	model, profile := learn(t, traces)
	d, err := NewDetector(model, profile, falseAlarms)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func judge(d *Detector, trace string) *Trace {
	t := new(Trace)
	d.Start(t)
	for _, symbol := range automatontest.Word(trace) {
		d.Add(t, symbol)
	}
	d.End(t)
	return t
}

func shareUnusual(d *Detector, traces []string) (share float64) {
	for _, trace := range traces {
		if judge(d, trace).Anomaly != Normal {
			share += 1 / float64(len(traces))
		}
	}
	return share
}

// sessions open (b) and close (c) any number of files and read (d) them, between a and e.
func sessions(rng *rand.Rand, n int) []string {
	traces := make([]string, n)
	for i := range traces {
		trace := "a"
		for open, left := 0, 1+rng.IntN(12); open+left > 0; {
			switch choice := rng.IntN(3); {
			case choice == 0 && left > 0:
				trace += "b"
				open++
				left--
			case choice == 1 && open > 0:
				trace += "c"
				open--
			case choice == 2 && open > 0:
				trace += "d"
			}
		}
		traces[i] = trace + "e"
	}
	return traces
}

// stickyWalks mostly repeat their last symbol.
func stickyWalks(rng *rand.Rand, n int) []string {
	traces := make([]string, n)
	for i := range traces {
		for symbol := rng.IntN(5); rng.IntN(12) > 0; {
			traces[i] += string(rune('a' + symbol))
			if rng.IntN(8) == 0 {
				symbol = rng.IntN(5)
			}
		}
	}
	return traces
}

func TestFalseAlarmsAreAboutAsManyAsAskedFor(t *testing.T) {
	for name, draw := range map[string]func(*rand.Rand, int) []string{"sessions": sessions, "walks": stickyWalks} {
		rng := automatontest.Rand(1)
		model, profile := learn(t, draw(rng, 5000))
		fresh := draw(rng, 20_000)
		for _, rate := range []float64{0.002, 0.02} {
			d, err := NewDetector(model, profile, rate)
			if err != nil {
				t.Fatal(err)
			}
			if got := shareUnusual(d, fresh); got < rate/3 || got > 2*rate {
				t.Errorf("%s: asked for %v, got %v", name, rate, got)
			}
		}
	}
}

func TestCountsRevealAFileThatIsNotClosed(t *testing.T) {
	rng := automatontest.Rand(2)
	d := detector(t, sessions(rng, 3000), 0.002)
	leaks := sessions(rng, 300)
	for i, trace := range leaks {
		leaks[i] = strings.Replace(trace, "b", "bb", 1)
	}
	if got := shareUnusual(d, leaks); got < 0.99 {
		t.Errorf("found %v of them", got)
	}
	leak := judge(d, "abbbbbbbbdbdcdcdbdcccccdcce")
	if first := d.Differences(leak)[0]; leak.Anomaly != OddCounts || first.Symbol != 1 && first.Symbol != 2 {
		t.Errorf("got anomaly %v, and first the difference %+v", leak.Anomaly, first)
	}
}

func TestARunOfUnlikelyStepsIsUnusual(t *testing.T) {
	d := detector(t, stickyWalks(automatontest.Rand(3), 3000), 0.002)
	if got := judge(d, "abababababab"); got.Anomaly == Normal || got.Step > 12 {
		t.Errorf("got %+v", got)
	}
	if got := judge(d, "aaaaaabbbbbb"); got.Anomaly != Normal {
		t.Errorf("the same symbols in runs: got %+v", got)
	}
}

func TestATraceThatStopsShortIsUnusualThoughARareOneEndsInItsState(t *testing.T) {
	for _, n := range []int{50, 200, 5000, 50_000} {
		d := detector(t, append(slices.Repeat([]string{"abcd"}, n), "aeb", "aebcd", "aebcd"), 0.002)
		got := judge(d, "ab")
		if got.Anomaly == Normal || got.Step != 3 || !slices.Equal(d.Expected(got), automatontest.Word("c")) {
			t.Errorf("%d traces: got %+v, expecting %v", n, got, d.Expected(got))
		}
		if judge(d, "abcd").Anomaly != Normal {
			t.Errorf("%d traces: the usual one is unusual", n)
		}
	}
}

func TestAnEndlessLoopIsReportedBeforeItsEnd(t *testing.T) {
	var traces []string
	for i := range 600 {
		traces = append(traces, "a"+strings.Repeat("b", 1+i%4)+"c")
	}
	d := detector(t, traces, 0.002)
	if got := judge(d, "a"+strings.Repeat("b", 1000)); got.Anomaly == Normal || got.Step > 500 {
		t.Errorf("got %+v", got)
	}
}

func TestAProfileDoesNotDependOnTheOrderOfTheSample(t *testing.T) {
	traces := sessions(automatontest.Rand(4), 300)
	traces = slices.Repeat(traces, 2*mostScored/len(traces))
	_, first := learn(t, traces)
	slices.Reverse(traces)
	if _, second := learn(t, traces); !reflect.DeepEqual(first, second) {
		t.Error("the profiles differ")
	}
}

// The formula for a trace's counts without it is checked against leaving it out.
func TestCountsAreScoredAsIfTheTraceWereNew(t *testing.T) {
	traces := append(sessions(automatontest.Rand(5), 40), "abbbbce")
	model, _ := learn(t, traces)
	var normals []normal
	for _, trace := range traces {
		normals = append(normals, normal{word: automatontest.Word(trace), weight: 1})
	}
	newCounts(newSteps(model), normals)
	odd := normals[len(normals)-1]
	others, err := newSpace(newCounts(newSteps(model), normals[:len(normals)-1]), len(normals), 5)
	if err != nil {
		t.Fatal(err)
	}
	others.locate(groupByCounts([]normal{odd}, others.place, len(others.point))[0].vector)
	_, squared := others.nearest(automaton.None)
	if got, want := odd.scores[countsScore], others.score(squared); math.Abs(float64(got-want)) > 0.25 {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestMixedEventsGetTheVerdictsOfWholeTraces(t *testing.T) {
	rng := automatontest.Rand(6)
	d := detector(t, sessions(rng, 1000), 0.02)
	rests := map[string]string{}
	for _, trace := range slices.Concat(sessions(rng, 200), stickyWalks(rng, 50)) {
		rests[trace+"a"] = trace + "a"
		rests[trace] = trace
	}
	delete(rests, "")
	traces, reports := len(rests), 0
	live := NewLive(d, math.Inf(1), traces, func(got *Open, _ *Event) {
		reports++
		if want := judge(d, got.ID); got.Anomaly != want.Anomaly || got.Step != want.Step {
			t.Errorf("%s: got %v at %d, want %v at %d", got.ID, got.Anomaly, got.Step, want.Anomaly, want.Step)
		}
	})
	for len(rests) > 0 {
		for id, rest := range rests {
			if err := live.Add(&Event{Trace: id, Symbol: automaton.Symbol(rest[0] - 'a')}); err != nil {
				t.Fatal(err)
			}
			rests[id] = rest[1:]
			if len(rest) == 1 {
				delete(rests, id)
			}
		}
	}
	live.Finish()
	if reports != traces {
		t.Errorf("%d reports for %d traces", reports, traces)
	}
}

func TestAStepThatOnlyItsClassVouchesForIsNotNew(t *testing.T) {
	store := sample.New(automaton.Acceptor, false)
	for _, name := range automatontest.Alphabet(5) {
		store.Declare(name)
	}
	for _, trace := range []string{"ae", "be", "ce"} {
		store.Add(automatontest.Word(trace), automaton.Accept, 0)
	}
	counted, err := positive.Count(t.Context(), store.Snapshot(), automatontest.Parse("[0a1 0b1 0c1 0d1 1e2; F=2]"))
	if err != nil {
		t.Fatal(err)
	}
	d, err := NewDetector(counted.Automaton, NewProfile(counted.Automaton, store.Snapshot()), 0.001)
	if err != nil {
		t.Fatal(err)
	}
	if accepted, rejected := judge(d, "de").Anomaly, judge(d, "dd").Anomaly; accepted != Normal || rejected == Normal {
		t.Errorf("the accepted trace is %v, and the rejected one %v", accepted, rejected)
	}
}
