package study_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// testdata/version-1.db was written by the first release. Never write it again:
// a new schema version adds a file, and a test, of its own.
func TestAStoreOfVersion1Opens(t *testing.T) {
	c, ctx := serve(t, copyFixture(t, "version-1.db")), t.Context()

	var studies []string
	for s, err := range c.Studies(ctx) {
		check(t, err)
		studies = append(studies, fmt.Sprint(s.Name, " ", s.Service, " ", s.Examples, s.Refused, s.Retracted, s.Revision, s.Flushed))
	}
	if want := []string{"logins pattern 4 0 0 1 true", "pairs dfa 9 1 1 3 true"}; !slices.Equal(studies, want) {
		t.Fatalf("got %q, want %q", studies, want)
	}

	// Example 5 was retracted, and so example 7, which had contradicted it, counts.
	if got, want := export(t, c, "pairs"), []string{"+", "+ab", "-a", "-b", "+abab", "-ba", "-aab"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	state, err := c.StudyAt(ctx, "pairs", 0)
	check(t, err)
	verdicts, err := c.DFA().Classify(ctx, state.Conjecture.(*dfav1.Conjecture).Model, sample("+abab", "-ba"))
	check(t, err)
	if !slices.Equal(verdicts.Accept, []bool{true, false}) {
		t.Errorf("the stored automaton says %v", verdicts)
	}
	if got := add(t, c, "pairs", nil, "-bb"); got.Algorithm != dfav1.Algorithm_ALGORITHM_RPNI || got.Revision.Number != 4 || got.Revision.Examples != 10 {
		t.Errorf("after adding: %v", got)
	}

	startSearch(t, c, "pairs", 2, 5)
	if search := awaitSearch(t, c, "pairs"); search.State != commonv1.SearchState_SEARCH_STATE_FINISHED {
		t.Errorf("a search of the migrated study: %v", search)
	}

	state, err = c.StudyAt(ctx, "logins", 0)
	check(t, err)
	stored := state.Conjecture.(*patternv1.Conjecture).Model.Patterns
	s, err := c.Patterns().Learn(ctx, nil, client.PatternOptions{Study: "logins"})
	check(t, err)
	check(t, s.Add("user dora logged in"))
	result, err := s.Close()
	check(t, err)
	for _, patterns := range [][]*patternv1.Pattern{stored, result.Model.Patterns} {
		if len(patterns) != 1 || patterns[0].Text != "user <+> logged in" {
			t.Errorf("got %v", patterns)
		}
	}
	if before := state.Counts.(*patternv1.Counts).Total; before != 3 || result.Counts.Total != 4 {
		t.Errorf("%d lines before and %d after", before, result.Counts.Total)
	}
}

// testdata/version-2.db has a retention, a replaced line and a finished search.
func TestAStoreOfVersion2Opens(t *testing.T) {
	c := serve(t, copyFixture(t, "version-2.db"))
	if got, want := exportLines(t, c, "jobs"), []string{"disk failed", "job 4 done", "job 5 done"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
	result := addLines(t, c, "jobs", "job 6 done")
	if patterns := result.Model.Patterns; len(patterns) != 1 || patterns[0].Text != "job <+> done" || result.Counts.Total != 6 {
		t.Errorf("got %v from %d lines", patterns, result.Counts.Total)
	}
	study, err := c.Study(t.Context(), "pairs")
	check(t, err)
	if search := study.Search; search.GetState() != commonv1.SearchState_SEARCH_STATE_FINISHED || search.BestRevision != study.Revision {
		t.Errorf("got %v", study)
	}
}

func copyFixture(t *testing.T, name string) string {
	data, err := os.ReadFile(filepath.Join("testdata", name))
	check(t, err)
	path := newPath(t)
	check(t, os.WriteFile(path, data, 0o600))
	return path
}
