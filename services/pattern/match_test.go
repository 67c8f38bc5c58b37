package pattern

import (
	"slices"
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
