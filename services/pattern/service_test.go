package pattern_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"go.uber.org/goleak"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	"github.com/conjecture-lab/conjecture/internal/server"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern"
	pt "github.com/conjecture-lab/conjecture/services/pattern/internal/patterntest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func start(t *testing.T) *client.Patterns {
	t.Helper()
	s := must(server.StartInProcess(nil, limits.Default(), pattern.Register))(t)
	t.Cleanup(func() { _ = s.Close() })
	return s.Client.Patterns()
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func texts(c client.PatternConjecture) string {
	var all []string
	for _, p := range c.GetModel().GetPatterns() {
		all = append(all, p.Text)
	}
	return strings.Join(all, " | ")
}

// batch reads lines, of which those with a leading ! are negative.
func batch(lines ...string) *patternv1.Examples {
	b := &patternv1.Examples{Packed: &patternv1.PackedLines{}}
	for _, line := range lines {
		line, negative := strings.CutPrefix(line, "!")
		b.Packed.Append(line)
		b.Negative = append(b.Negative, negative)
	}
	return b
}

func randomLog(seed, n int) (lines []string) {
	random := pt.Rand(seed)
	formats := []string{"user u%d logged in", "disk %d is  full", "caf\xe9 order <*> %d", "took %d ms", "took %d ms (retry)"}
	for range n {
		lines = append(lines, fmt.Sprintf(formats[random.IntN(len(formats))], random.IntN(150)))
	}
	return lines
}

var configs = map[string]*patternv1.Config{
	"default":     nil,
	"capped":      {Cap: 3},
	"pinned":      {Pinned: client.NewPatternModel("took <+>", "user u1<*> logged in")},
	"one":         {MaxPatterns: 1},
	"mixed":       {MaxPatterns: 4, RepairRounds: new(uint32(4))},
	"erasing":     {MaxPatterns: 9, Cap: 5, Variables: patternv1.Variables_VARIABLES_ERASING},
	"non-erasing": {MaxPatterns: 4, Variables: patternv1.Variables_VARIABLES_NON_ERASING, Pinned: client.NewPatternModel("took <+>")},
	"tokens":      {MaxPatterns: 3, Unit: patternv1.Unit_UNIT_TOKEN, RepairRounds: new(uint32(0))},
}

// checkCounts matches the lines that a conjecture accounts for, and compares.
func checkCounts(t *testing.T, patterns *client.Patterns, c client.PatternConjecture, lines []string) {
	t.Helper()
	lines = lines[:c.Revision.Examples]
	counts := map[string]uint64{}
	for _, p := range c.Model.Patterns {
		counts[p.Id] = 0
	}
	for _, m := range must(patterns.Match(t.Context(), c.Model, lines...))(t) {
		if m.Pattern == nil {
			t.Fatalf("%s misses %q", texts(c), m.Line)
		}
		counts[m.Pattern.Id]++
	}
	if !maps.Equal(counts, c.Counts.Lines) || c.Counts.Total != uint64(len(lines)) {
		t.Fatalf("%s: counts %v, but matching gives %v", texts(c), c.Counts, counts)
	}
}

func TestAnyOrderBatchingAndPaceGiveTheSameResult(t *testing.T) {
	patterns := start(t)
	for name, config := range configs {
		t.Run(name, func(t *testing.T) {
			lines := randomLog(1, 200)
			want := must(patterns.Infer(t.Context(), config, batch(lines...)))(t)
			if most := config.GetCap(); most > 0 && len(want.Model.Patterns) > int(most) {
				t.Fatalf("%s is past the cap", texts(want))
			}
			for i, pace := range []commonv1.Pace{commonv1.Pace_PACE_LATEST, commonv1.Pace_PACE_EVERY_MESSAGE, commonv1.Pace_PACE_ON_FLUSH} {
				random := pt.Rand(i)
				random.Shuffle(len(lines), func(i, j int) { lines[i], lines[j] = lines[j], lines[i] })
				var all []client.PatternConjecture
				stream := must(patterns.Learn(t.Context(), config, client.PatternOptions{
					Pace: pace, OnConjecture: func(c client.PatternConjecture) { all = append(all, c) },
				}))(t)
				for part := range slices.Chunk(lines, 1+random.IntN(20)) {
					if err := stream.Send(batch(part...)); err != nil {
						t.Fatal(err)
					}
					if random.IntN(10) == 0 {
						must(stream.Flush())(t)
					}
				}
				got := must(stream.Close())(t)
				if !proto.Equal(got.Model, want.Model) || !proto.Equal(got.Counts, want.Counts) || !proto.Equal(got.Guarantee, want.Guarantee) {
					t.Fatalf("%v gives %s, want %s", pace, texts(got), texts(want))
				}
				for _, c := range all {
					checkCounts(t, patterns, c, lines)
				}
			}
		})
	}
}

type lockStep struct {
	*client.PatternStream
	refusals []*commonv1.Refusal
}

func openLockStep(t *testing.T, config *patternv1.Config) *lockStep {
	l := &lockStep{}
	l.PatternStream = must(start(t).Learn(t.Context(), config, client.PatternOptions{
		Pace: commonv1.Pace_PACE_EVERY_MESSAGE, OnRefusal: func(r *commonv1.Refusal) { l.refusals = append(l.refusals, r) },
	}))(t)
	t.Cleanup(l.Cancel)
	return l
}

func (l *lockStep) tell(t *testing.T, lines ...string) client.PatternConjecture {
	t.Helper()
	if err := errors.Join(l.Send(batch(lines...)), l.Sync()); err != nil {
		t.Fatal(err)
	}
	return l.Latest()
}

func TestUpdatesSendOnlyChangesAndSayWhatTheyReplace(t *testing.T) {
	for _, config := range []*patternv1.Config{{MaxPatterns: 2}, {Cap: 2}} {
		l := openLockStep(t, config)
		first := l.tell(t, "disk is full", "red fox jumps high")
		second := l.tell(t, "disk is full", "blue fox jumps high", "grey fox jumps high")
		added, old := second.Changes.Added, []string{first.Model.Patterns[1].Id}
		if len(added) != 1 || !slices.Equal(added[0].Replaces, old) || !slices.Equal(second.Changes.Removed, old) {
			t.Errorf("from %s to %s: %v", texts(first), texts(second), second.Changes)
		}
		if r := second.Revision; r.Cause != commonv1.Cause_CAUSE_REFUTED || r.RefutedBy != 4 || string(second.Counterexample) != "blue fox jumps high" {
			t.Errorf("revision %v, counterexample %q", r, second.Counterexample)
		}
		if third := l.tell(t, "blue fox jumps high"); third.Revision.Number != second.Revision.Number {
			t.Errorf("a line that matches brought %s", texts(third))
		}
	}
}

func TestRefusals(t *testing.T) {
	nonErasing := &patternv1.Config{MaxPatterns: 1, Variables: patternv1.Variables_VARIABLES_NON_ERASING}
	for _, v := range []struct {
		config *patternv1.Config
		lines  []string
		want   string // reason, position, other position
	}{
		{&patternv1.Config{MaxPatterns: 2}, []string{"a1", "a2", "!a3", "b"}, "INSEPARABLE 3 0"},
		{&patternv1.Config{MaxPatterns: 3}, []string{"a1", "a2", "!a3", "b"}, ""},
		{&patternv1.Config{MaxPatterns: 1}, []string{"ab", "ba", "!a", "!b"}, ""},
		{&patternv1.Config{MaxPatterns: 2}, []string{"a", "b", "!a"}, "CONTRADICTION 3 1"},
		{&patternv1.Config{MaxPatterns: 1}, []string{"!a3", "a1", "!a1", "a2"}, "CONTRADICTION 3 2; INSEPARABLE 1 0"},
		{&patternv1.Config{Pinned: client.NewPatternModel("a<*>")}, []string{"b", "!ab"}, "INSEPARABLE 2 0"},
		{nil, []string{"disk full", "!disk full"}, "INSEPARABLE 2 0"},
		{nil, []string{"a", strings.Repeat("x", limits.Default().WordLength+1)}, "LIMIT_EXCEEDED 2 0"},
		{nonErasing, []string{"", "a"}, "UNCOVERABLE 1 0"},
		{nonErasing, []string{""}, ""},
	} {
		l := openLockStep(t, v.config)
		for _, line := range v.lines {
			l.tell(t, line)
		}
		final := must(l.Close())(t)
		var got []string
		for _, r := range l.refusals {
			got = append(got, fmt.Sprint(r.Reason, " ", r.Position, " ", r.OtherPosition))
		}
		if strings.Join(got, "; ") != v.want {
			t.Errorf("%.20q: %s, with refusals %q, want %q", v.lines, texts(final), got, v.want)
		}
		if _, err := start(t).Infer(t.Context(), v.config, batch(v.lines...)); (err != nil) != (v.want != "") {
			t.Errorf("%.20q: Infer gives %v", v.lines, err)
		}
	}
}

func TestGuaranteesFollowTheAlphabetInUse(t *testing.T) {
	patterns := start(t)
	for lines, compact := range map[string]bool{"ab acb c": false, "ab acb d": true} {
		config := &patternv1.Config{MaxPatterns: 2, Variables: patternv1.Variables_VARIABLES_ERASING}
		g := must(patterns.Infer(t.Context(), config, batch(strings.Fields(lines)...)))(t).Guarantee
		if !g.KMinimal || g.Compact != compact || g.Minimal != compact || g.IdentifiesInTheLimit != compact ||
			g.AlphabetNeeded != 4 || strings.Contains(g.Summary, "too small") == compact {
			t.Errorf("%s: %v", lines, g)
		}
	}
}

func TestBadRequestsAreRefused(t *testing.T) {
	patterns, ctx := start(t), t.Context()
	infer := func(config *patternv1.Config, examples *patternv1.Examples) error {
		_, err := patterns.Infer(ctx, config, examples)
		return err
	}
	match := func(model *patternv1.Model) error {
		_, err := patterns.Match(ctx, model, "a")
		return err
	}
	tokens := &patternv1.Model{Unit: patternv1.Unit_UNIT_TOKEN, Patterns: []*patternv1.Pattern{{Text: "a"}}}
	_, units := patterns.Compare(ctx, tokens, client.NewPatternModel("a"), "")
	_, alphabet := patterns.Includes(ctx, client.NewPatternModel("ax"), client.NewPatternModel("a"), "ab")
	_, glob := patterns.Export(ctx, tokens, patternv1.Syntax_SYNTAX_GLOB)
	for want, err := range map[string]error{
		"unknown class":       infer(&patternv1.Config{Variables: 9}, nil),
		"unknown unit":        infer(&patternv1.Config{Unit: 9}, nil),
		"leave no room":       infer(&patternv1.Config{MaxPatterns: 1, Pinned: tokens}, nil),
		"asks for UNIT_CHAR":  infer(&patternv1.Config{Unit: patternv1.Unit_UNIT_CHAR, Pinned: tokens}, nil),
		"lengths add up":      infer(nil, &patternv1.Examples{Packed: &patternv1.PackedLines{Lengths: []uint32{1}}}),
		"labels":              infer(nil, &patternv1.Examples{Negative: []bool{true}}),
		"is missing":          match(nil),
		"format version 3":    match(&patternv1.Model{Version: 3}),
		"pattern 2: the gap":  match(client.NewPatternModel("a", "<+999999999999>")),
		"cannot be compared":  units,
		"not in the alphabet": alphabet,
		"cannot count tokens": glob,
	} {
		if status.Code(err) != codes.InvalidArgument || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestMatchAllJoinsAResponseThatComesInPieces(t *testing.T) {
	const gaps, lines = 1000, 1500
	examples := &patternv1.Examples{Lines: slices.Repeat([]string{strings.Repeat("ab", gaps)}, lines)}
	values := 0
	err := start(t).MatchAll(t.Context(), client.NewPatternModel(strings.Repeat("a<+>", gaps)),
		func(yield func(*patternv1.Examples, error) bool) {
			_ = yield(examples, nil) && yield(examples.Slice(0, 1), nil)
		},
		func(matches []client.Match) error {
			for _, m := range matches {
				values += strings.Count(strings.Join(m.Values, ""), "b")
			}
			return nil
		})
	if err != nil || values != gaps*(lines+1) {
		t.Errorf("%d values, %v", values, err)
	}
}

// TestMain finds the learner if it runs on.
func TestACancelledStreamStopsItsLearner(t *testing.T) {
	random, examples := pt.Rand(1), &patternv1.Examples{}
	for range 20_000 {
		examples.Lines = append(examples.Lines, pt.RandomWord(random, "abcdefghij ", 80))
	}
	ctx, cancel := context.WithCancel(t.Context())
	stream := must(start(t).Learn(ctx, &patternv1.Config{MaxPatterns: 500}, client.PatternOptions{}))(t)
	if err := errors.Join(stream.Send(examples), stream.Sync()); err != nil {
		t.Fatal(err)
	}
	time.AfterFunc(20*time.Millisecond, cancel)
	if _, err := stream.Close(); err == nil || errors.Is(err, io.EOF) {
		t.Errorf("a cancelled stream ends with %v", err)
	}
}
