package pattern

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/internal/limits"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// The Go client always packs its lines, so the easy form is tested here.
func TestPlainLinesGetPlainMatches(t *testing.T) {
	s := &service{limits: limits.Default()}
	response, err := s.Match(t.Context(), &patternv1.MatchRequest{
		Model: client.NewPatternModel("a<*>", "a<+><+>é<*>"),
		Lines: &patternv1.Examples{Lines: []string{"a日本é", "b"}},
	})
	if err != nil {
		t.Fatal(err)
	}
	list := response.Matches.List
	if len(list) != 2 || list[0].Pattern.GetText() != "a<+2>é<*>" || !slices.Equal(list[0].Values, []string{"日本", ""}) || list[1].Pattern != nil {
		t.Errorf("got %v", list)
	}
}

func TestPackedMatchesAgreeWithPlainOnesAcrossParts(t *testing.T) {
	s := &service{limits: limits.Default()}
	m, err := s.newMatcher(t.Context(), client.NewPatternModel("a<*>b<*>", "<+>c"), false)
	if err != nil {
		t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(1, 2))
	texts := []string{""} // by number
	for _, count := range []int{20_000, 3, 9_000} {
		packed := new(patternv1.PackedLines)
		var lines []string
		for range count {
			line := strings.Map(func(rune) rune { return 'a' + random.Int32N(3) }, strings.Repeat(".", random.IntN(12)))
			lines = append(lines, line)
			packed.Append(line)
		}
		got := m.matchPacked(t.Context(), packed)
		for _, p := range got.NewPatterns {
			texts = append(texts, p.Text)
		}
		offsets := got.Offsets
		for i, line := range lines {
			var values []string
			for range got.ValueCounts[i] {
				values = append(values, line[offsets[0]:offsets[1]])
				offsets = offsets[2:]
			}
			if want := m.spell(line); texts[got.Patterns[i]] != want.Pattern.GetText() || !slices.Equal(values, want.Values) {
				t.Fatalf("%q: got %q with %q, want %v", line, texts[got.Patterns[i]], values, want)
			}
		}
	}
}
