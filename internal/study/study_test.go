package study_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/server"
	"github.com/conjecture-lab/conjecture/internal/store"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa"
	"github.com/conjecture-lab/conjecture/services/pattern"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, code codes.Code, text string) {
	t.Helper()
	if status.Code(err) != code || !strings.Contains(err.Error(), text) {
		t.Fatalf("got %v, want %v with %q", err, code, text)
	}
}

func newPath(t *testing.T) string { return filepath.Join(t.TempDir(), "studies.db") }

func serve(t *testing.T, path string) *client.Client { return serveWithin(t, path, limits.Default()) }

func serveWithin(t *testing.T, path string, limits limits.Limits) *client.Client {
	studies := store.Lazy(path)
	s, err := server.StartInProcess(studies, limits, dfa.Register, pattern.Register)
	check(t, err)
	t.Cleanup(func() {
		s.Close()
		studies.Close()
	})
	return s.Client
}

// sample reads examples such as "+ab".
func sample(examples ...string) *dfav1.Examples {
	batch := new(dfav1.Examples)
	for _, example := range examples {
		batch.List = append(batch.List, &dfav1.Example{Text: example[1:], Accept: new(example[0] == '+')})
	}
	return batch
}

// add appends to a study, and returns the batch result.
func add(t *testing.T, c *client.Client, study string, config *dfav1.Config, examples ...string) *dfav1.Conjecture {
	t.Helper()
	s, err := c.DFA().Learn(t.Context(), config, client.DFAOptions{Study: study, Pace: commonv1.Pace_PACE_ON_FLUSH})
	check(t, err)
	check(t, s.Send(sample(examples...)))
	result, err := s.Close()
	check(t, err)
	return result
}

// export returns a study's examples that count, as sample reads them.
func export(t *testing.T, c *client.Client, study string) (examples []string) {
	t.Helper()
	for run, err := range c.ExportStudy(t.Context(), study, false) {
		check(t, err)
		for _, example := range run.Examples.(*dfav1.Examples).All() {
			examples = append(examples, map[bool]string{true: "+", false: "-"}[example.GetAccept()]+strings.Join(example.Word(), ""))
		}
	}
	return examples
}

// The reference keeps the first label of each word among those not retracted.
func TestRetractingIsAsIfNeverSent(t *testing.T) {
	c, ctx := serve(t, newPath(t)), t.Context()
	for seed := range uint64(4) {
		random, name := rand.New(rand.NewPCG(seed, 0)), fmt.Sprint(seed)
		var sent []string
		retracted := map[int]bool{}
		for range 5 {
			from := len(sent)
			for range 1 + random.IntN(12) {
				sent = append(sent, fmt.Sprintf("%c%b", "+-"[random.IntN(2)], random.IntN(8)))
			}
			add(t, c, name, nil, sent[from:]...)
			one, other := random.IntN(len(sent)), random.IntN(len(sent))
			retracted[one], retracted[other] = true, true
			study, err := c.Retract(ctx, name, uint64(one+1), uint64(other+1))
			check(t, err)

			var want []string
			labels := map[string]byte{}
			for i, example := range sent {
				if label, seen := labels[example[1:]]; !retracted[i] && (!seen || label == example[0]) {
					labels[example[1:]], want = example[0], append(want, example)
				}
			}
			if got := export(t, c, name); !slices.Equal(got, want) {
				t.Fatalf("seed %d: got %v, want %v", seed, got, want)
			}
			if int(study.Retracted) != len(retracted) || int(study.Examples-study.Retracted-study.Refused) != len(want) || !study.Flushed {
				t.Fatalf("seed %d: %d examples count, but the study is %v", seed, len(want), study)
			}
			batch, err := c.DFA().Infer(ctx, nil, sample(want...))
			check(t, err)
			state, err := c.StudyAt(ctx, name, 0)
			check(t, err)
			if !proto.Equal(state.Conjecture.(*dfav1.Conjecture).Model, batch.Model) {
				t.Fatalf("seed %d: got %v, want %v", seed, state.Conjecture, batch)
			}
		}
	}
}

func TestAStreamOutlivesARetraction(t *testing.T) {
	c, ctx := serve(t, newPath(t)), t.Context()
	s, err := c.DFA().Learn(ctx, nil, client.DFAOptions{Study: "s"})
	check(t, err)
	check(t, s.Send(sample("+a", "+b", "-")))
	_, err = s.Flush()
	check(t, err)
	_, err = c.Retract(ctx, "s", 2)
	check(t, err)
	check(t, s.Send(sample("-b")))
	_, err = s.Flush()
	check(t, err)
	_, err = c.Retract(ctx, "s", 3)
	check(t, err)
	got, err := s.Close()
	check(t, err)
	if want := add(t, c, "reference", nil, "+a", "-b"); !proto.Equal(got.Model, want.Model) {
		t.Errorf("got %v, want %v", got.Model, want.Model)
	}
	_, err = c.Retract(ctx, "s", 5)
	wantError(t, err, codes.InvalidArgument, "no example 5")
}

func TestReopening(t *testing.T) {
	path, ctx := newPath(t), t.Context()
	c := serve(t, path)
	rpni := dfav1.Algorithm_ALGORITHM_RPNI
	add(t, c, "s", &dfav1.Config{Algorithm: rpni, Complete: true}, "+abc", "-a")
	for _, config := range []*dfav1.Config{nil, {}, {Complete: true}} {
		if got := add(t, c, "s", config); got.Algorithm != rpni || got.Revision.Examples != 2 {
			t.Errorf("with %v: got %v", config, got)
		}
	}
	options := client.DFAOptions{Study: "s"}
	_, err := c.DFA().Learn(ctx, &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_EDSM}, options)
	wantError(t, err, codes.FailedPrecondition, "ALGORITHM_RPNI")
	_, err = c.Patterns().Learn(ctx, nil, client.PatternOptions{Study: "s"})
	wantError(t, err, codes.FailedPrecondition, "dfa service")

	lower := limits.Default()
	lower.WordLength = 2
	_, err = serveWithin(t, path, lower).DFA().Learn(ctx, nil, options)
	wantError(t, err, codes.ResourceExhausted, "example 1")

	_, err = c.DFA().Learn(ctx, &dfav1.Config{Noise: 2}, client.DFAOptions{Study: "never"})
	wantError(t, err, codes.InvalidArgument, "noise")
	_, err = c.Study(ctx, "never")
	wantError(t, err, codes.NotFound, "never")
}

func TestListingGoesThroughAllPages(t *testing.T) {
	path := newPath(t)
	studies := store.Lazy(path)
	defer studies.Close()
	var want, got []string
	for i := range 101 {
		want = append(want, fmt.Sprintf("%03d", i))
		check(t, studies.Create(t.Context(), want[i], "dfa", nil))
	}
	for study, err := range serve(t, path).Studies(t.Context()) {
		check(t, err)
		got = append(got, study.Name)
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %v", got)
	}
}

func TestWatchersOnAnotherServer(t *testing.T) {
	path := newPath(t)
	writer, reader := serve(t, path), serve(t, path)
	add(t, writer, "s", nil, "+a")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	var watchers [3]chan string
	for i := range watchers {
		watchers[i] = make(chan string, 8)
		go func() {
			for state, err := range reader.WatchStudy(ctx, "s") {
				if c, ok := state.Conjecture.(*dfav1.Conjecture); ok {
					watchers[i] <- fmt.Sprint(c.Revision.Number, " after ", c.Revision.Examples)
				} else if err != nil {
					watchers[i] <- status.Code(err).String()
				}
			}
		}()
	}
	allSee := func(want string) {
		for _, watcher := range watchers {
			if got := <-watcher; got != want {
				t.Fatalf("got %q, want %q", got, want)
			}
		}
	}
	allSee("1 after 1")
	add(t, writer, "s", nil, "-b", "+c")
	allSee("2 after 3")
	check(t, writer.DeleteStudy(ctx, "s"))
	allSee("NotFound")
}

func TestLargeExamplesAndConjectures(t *testing.T) {
	roomy := limits.Default()
	roomy.WordLength = 8 << 20
	c, ctx := serveWithin(t, newPath(t), roomy), t.Context()
	word := slices.Repeat([]string{strings.Repeat("x", 1<<10)}, 5<<10)
	s, err := c.DFA().Learn(ctx, nil, client.DFAOptions{Study: "s", Pace: commonv1.Pace_PACE_EVERY_MESSAGE})
	check(t, err)
	check(t, s.Send(sample("-", "+a")))
	check(t, s.AddSymbols(word, true))
	check(t, s.Sync())
	s.Cancel()
	if got := s.Latest().GetCounterexample().Word(); !slices.Equal(got, word) {
		t.Errorf("the counterexample has %d symbols", len(got))
	}
	if got := export(t, c, "s"); len(got) != 3 || got[2] != "+"+strings.Join(word, "") {
		t.Errorf("the export has %d examples", len(got))
	}
	for state, err := range c.WatchStudy(ctx, "s") {
		check(t, err)
		if !proto.Equal(state.Conjecture, s.Latest()) {
			t.Error("a watcher gets another conjecture")
		}
		break
	}
}
