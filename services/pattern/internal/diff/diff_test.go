package diff_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/diff"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

type counts map[string]uint64

func between(t *testing.T, before, after counts) (lines []string) {
	t.Helper()
	events := func(c counts) (events []diff.Event) {
		for text, n := range c {
			events = append(events, diff.Event{Pattern: pattern.MustParse(pattern.Char, text), Lines: n})
		}
		return events
	}
	differences, err := diff.Between(t.Context(), events(before), events(after))
	if err != nil {
		t.Fatal(err)
	}
	for _, d := range differences {
		lines = append(lines, fmt.Sprint([]string{"", "new", "gone", "wider", "more", "fewer"}[d.Kind], " ", d.Pattern))
	}
	return lines
}

func TestDifferences(t *testing.T) {
	for name, c := range map[string]struct {
		before, after counts
		want          []string
	}{
		"new and gone":     {counts{"a <+>": 5, "b": 5}, counts{"a <+>": 5, "c <+>": 1}, []string{"new c <+>", "gone b"}},
		"a longer log":     {counts{"a": 100, "b": 300, "c": 10}, counts{"a": 1000, "b": 3000, "c": 100}, nil},
		"a flood":          {counts{"a": 100, "b": 300, "c": 90}, counts{"a": 90000, "b": 310, "c": 80}, []string{"more a"}},
		"a drought":        {counts{"a": 100, "b": 3000, "c": 90}, counts{"a": 100, "b": 30, "c": 80}, []string{"fewer b"}},
		"few lines":        {counts{"a": 1, "b": 300, "c": 90}, counts{"a": 4, "b": 310, "c": 80}, nil},
		"wider":            {counts{"disk 1 full": 0}, counts{"disk <+> full": 0}, []string{"wider disk <+> full"}},
		"narrower":         {counts{"disk <+> full": 0}, counts{"disk 1 full": 0}, nil},
		"a special case":   {counts{"exit <+>": 9}, counts{"exit <+>": 9, "exit by signal <+>": 2}, []string{"new exit by signal <+>"}},
		"a replaced case":  {counts{"exit <+>": 9}, counts{"exit by signal <+>": 2}, []string{"new exit by signal <+>", "gone exit <+>"}},
		"an empty old log": {counts{}, counts{"a": 1}, []string{"new a"}},
	} {
		if got := between(t, c.before, c.after); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", name, got, c.want)
		}
	}
}

func TestTwoLogsOfOneProcessSeldomDifferInRate(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	events := rand.NewZipf(random, 1.5, 1, 40)
	draw := func(lines int) counts {
		c := counts{}
		for range lines {
			c[fmt.Sprint("event ", events.Uint64(), ".")]++
		}
		return c
	}
	alarms := 0
	for range 200 {
		if slices.ContainsFunc(between(t, draw(1000), draw(3000)), func(line string) bool { return line[0] == 'm' || line[0] == 'f' }) {
			alarms++
		}
	}
	if alarms > 4 {
		t.Errorf("%d of 200 pairs differ in a rate", alarms)
	}
}
