package study_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"google.golang.org/grpc/codes"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/types/known/durationpb"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

// addLines appends to a study, and returns the batch result. A line that starts with "!" is negative.
func addLines(t *testing.T, c *client.Client, study string, lines ...string) client.PatternConjecture {
	t.Helper()
	s, err := c.Patterns().Learn(t.Context(), nil, client.PatternOptions{Study: study, Pace: commonv1.Pace_PACE_ON_FLUSH})
	check(t, err)
	for _, line := range lines {
		if strings.HasPrefix(line, "!") {
			check(t, s.AddNegative(line))
		} else {
			check(t, s.Add(line))
		}
	}
	result, err := s.Close()
	check(t, err)
	return result
}

func exportLines(t *testing.T, c *client.Client, study string) (lines []string) {
	t.Helper()
	for run, err := range c.ExportStudy(t.Context(), study, false) {
		check(t, err)
		for _, line := range run.Examples.(*patternv1.Examples).All() {
			lines = append(lines, line)
		}
	}
	return lines
}

func keep(t *testing.T, c *client.Client, study string, retention *commonv1.Retention) {
	t.Helper()
	_, err := c.SetRetention(t.Context(), study, retention)
	check(t, err)
}

func logLine(random *rand.Rand) string {
	switch random.IntN(12) {
	case 0:
		return fmt.Sprint("! disk ", random.IntN(9), " failed")
	case 1, 2, 3:
		return fmt.Sprint("user ", []string{"ann", "bob", "cyd", "dora", "emil"}[random.IntN(5)], " logged in")
	}
	return fmt.Sprintf("request %d served in %d ms", random.IntN(1e6), random.IntN(300))
}

// The reference is a study that keeps everything.
func TestDroppingLinesChangesNoPattern(t *testing.T) {
	const kept = 25
	c, ctx, random := serve(t, newPath(t)), t.Context(), rand.New(rand.NewPCG(1, 2))
	addLines(t, c, "short")
	keep(t, c, "short", &commonv1.Retention{Examples: kept})
	var sent []string
	retracted := map[int]bool{}
	for round := range 10 {
		from := len(sent)
		for range 1 + random.IntN(40) {
			sent = append(sent, logLine(random))
		}
		got, want := addLines(t, c, "short", sent[from:]...), addLines(t, c, "whole", sent[from:]...)
		if !proto.Equal(got.Model, want.Model) || !proto.Equal(got.Counts, want.Counts) {
			t.Fatalf("round %d: got %v with %v, want %v with %v", round, got.Model, got.Counts, want.Model, want.Counts)
		}
		var held []string
		for i, line := range sent {
			if !retracted[i] && (i >= len(sent)-kept || line[0] == '!') {
				held = append(held, line)
			}
		}
		if got := exportLines(t, c, "short"); !slices.Equal(got, held) {
			t.Fatalf("round %d: exported %q, want %q", round, got, held)
		}
		for _, i := range []int{random.IntN(len(sent)), len(sent) - 1, max(slices.IndexFunc(sent, func(line string) bool { return line[0] == '!' }), 0)} {
			_, err := c.Retract(ctx, "short", uint64(i+1))
			if i < len(sent)-kept && sent[i][0] != '!' && !retracted[i] {
				wantError(t, err, codes.FailedPrecondition, "has dropped")
				continue
			}
			check(t, err)
			_, err = c.Retract(ctx, "whole", uint64(i+1))
			check(t, err)
			retracted[i] = true
		}
	}
}

func TestLinesExpireWithAge(t *testing.T) {
	c := serve(t, newPath(t))
	addLines(t, c, "log", "job 1 done", "job 2 done")
	keep(t, c, "log", &commonv1.Retention{Age: durationpb.New(time.Hour)})
	if got := exportLines(t, c, "log"); len(got) != 2 {
		t.Errorf("within the hour, the study has %q", got)
	}
	keep(t, c, "log", &commonv1.Retention{Age: durationpb.New(time.Microsecond)})
	keep(t, c, "log", nil)
	result := addLines(t, c, "log", "job 3 done")
	if got := exportLines(t, c, "log"); !slices.Equal(got, []string{"job 3 done"}) || result.Counts.Total != 3 {
		t.Errorf("the study has %q, and counts %d", got, result.Counts.Total)
	}
}

func TestAStreamThatNeverEndsStaysSmall(t *testing.T) {
	const lines, lineBytes = 600_000, 40
	path := newPath(t)
	c, err := embedded.Start(embedded.Options{Store: path})
	check(t, err)
	defer c.Close()
	s, err := c.Patterns().Learn(t.Context(), nil, client.PatternOptions{Study: "log", Pace: commonv1.Pace_PACE_ON_FLUSH})
	check(t, err)
	defer s.Cancel()
	keep(t, c.Client, "log", &commonv1.Retention{Examples: 1000})
	for i := range lines {
		check(t, s.Add(fmt.Sprintf("request %09d served from the cache", i)))
	}
	check(t, s.Sync())
	if info, err := os.Stat(path); err != nil || info.Size() > lines*lineBytes/2 {
		t.Errorf("the store has %d bytes: %v", info.Size(), err)
	}
	result, err := s.Close()
	check(t, err)
	if result.Counts.Total != lines {
		t.Errorf("%d lines count", result.Counts.Total)
	}
}

func TestALearnerThatNeedsEveryExampleKeepsThem(t *testing.T) {
	c, retention := serve(t, newPath(t)), &commonv1.Retention{Examples: 1}
	add(t, c, "words", nil, "+a", "-b")
	_, err := c.SetRetention(t.Context(), "words", retention)
	wantError(t, err, codes.FailedPrecondition, "needs every example")
	s, err := c.Patterns().Learn(t.Context(), &patternv1.Config{MaxPatterns: 2}, client.PatternOptions{Study: "union"})
	check(t, err)
	defer s.Cancel()
	_, err = c.SetRetention(t.Context(), "union", retention)
	wantError(t, err, codes.InvalidArgument, "every line")
}
