package pattern_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

func TestEachLineIsReportedOnceWithItsPattern(t *testing.T) {
	patterns := start(t)
	for _, pace := range []commonv1.Pace{commonv1.Pace_PACE_EVERY_MESSAGE, commonv1.Pace_PACE_LATEST} {
		var got []string
		stream := must(patterns.LearnByLine(t.Context(), nil, client.PatternOptions{Pace: pace}, func(r client.LineReport) {
			got = append(got, fmt.Sprintf("%d %s %v", r.Position, r.Pattern.GetText(), r.New))
		}))(t)
		for _, lines := range [][]string{{"job 1 done", "job 2 done"}, {"job 3 done"}, {"!roof on fire", "disk 7 full", "job 4 done", "disk 8 full"}} {
			if err := stream.Send(batch(lines...)); err != nil {
				t.Fatal(err)
			}
		}
		must(stream.Close())(t)
		want := []string{
			"1 job <+> done true", "2 job <+> done false", "3 job <+> done false",
			"4  false", "5 disk <+> full true", "6 job <+> done false", "7 disk <+> full false",
		}
		if !slices.Equal(got, want) {
			t.Errorf("at %v the reports are %q", pace, got)
		}
	}
}

func TestLineReportsNeedConjectures(t *testing.T) {
	options := client.PatternOptions{Pace: commonv1.Pace_PACE_ON_FLUSH}
	stream, err := start(t).LearnByLine(t.Context(), nil, options, func(client.LineReport) {})
	if err == nil {
		_, err = stream.Close()
	}
	if err == nil || !strings.Contains(err.Error(), "PACE_ON_FLUSH") {
		t.Errorf("got %v", err)
	}
}

func TestAPatternIsSentAgainWhenItsVariablesChange(t *testing.T) {
	l := openLockStep(t, nil)
	l.tell(t, "10:00:00 INFO cache warmed")
	c := l.tell(t, "10:00:02 falcon cache warmed", "10:00:02 heron cache warmed", "10:00:02 osprey cache warmed")
	matches := must(start(t).Match(t.Context(), c.Model, "10:00:02 heron cache warmed", "10:00:00 INFO cache warmed"))(t)
	if matches[0].Pattern == nil || matches[0].Pattern != matches[1].Pattern {
		t.Errorf("the model %q gives %v", texts(c), matches)
	}
}

func TestAPinnedTextIsNotLearnedTwice(t *testing.T) {
	pinned := &patternv1.Model{Patterns: []*patternv1.Pattern{
		{Text: "job <+> done", Variables: []*patternv1.Variable{{Gap: 1, Type: patternv1.Type_TYPE_TIME, Strict: true}}},
	}}
	patterns, lines := start(t), []string{"job 10:00:00 done", "job 7 done"}
	c := must(patterns.Infer(t.Context(), &patternv1.Config{Pinned: pinned}, batch(lines...)))(t)
	if texts(c) != "job <+> done" {
		t.Errorf("got %q", texts(c))
	}
	checkCounts(t, patterns, c, lines)
}
