package union_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/union"
)

const (
	protein = "ACDEFGHIKLMNPQRSTVWY"
	dna     = "ACGT"
)

func sequence(random *rand.Rand, alphabet string, length int) string {
	text := make([]byte, length)
	for i := range text {
		text[i] = alphabet[random.IntN(len(alphabet))]
	}
	return string(text)
}

// planted returns sequences that hold the motifs in turn, among 300 other residues.
func planted(random *rand.Rand, alphabet string, n int, motifs ...string) (lines []string) {
	for i := range n {
		flanks := sequence(random, alphabet, 300)
		at := 1 + random.IntN(len(flanks)-1)
		lines = append(lines, flanks[:at]+motifs[i%len(motifs)]+flanks[at:])
	}
	return lines
}

func wantMotifs(t *testing.T, patterns []pattern.Pattern, motifs ...string) {
	t.Helper()
	for _, motif := range motifs {
		if !slices.ContainsFunc(patterns, func(p pattern.Pattern) bool { return strings.Contains(p.String(), ">"+motif+"<") }) {
			t.Errorf("%s is missing from %.200v", motif, patterns)
		}
	}
}

func TestPlantedMotifsAreFound(t *testing.T) {
	for name, c := range map[string]struct {
		alphabet, tag  string
		length, motifs int
		class          minl.Class
	}{
		"protein":     {protein, "", 7, 2, minl.Mixed},
		"short":       {protein, "", 5, 2, minl.Mixed},
		"erasing":     {protein, "", 7, 2, minl.Erasing},
		"non-erasing": {protein, "", 7, 2, minl.NonErasing},
		"four":        {protein, "", 7, 4, minl.Mixed},
		"six":         {protein, "", 7, 6, minl.Mixed},
		"tagged":      {protein, "MGSSHHHHHHSSGLVPRGSH", 7, 2, minl.Mixed},
		"DNA":         {dna, "", 10, 2, minl.Mixed},
	} {
		t.Run(name, func(t *testing.T) {
			for seed := range uint64(3) {
				random := rand.New(rand.NewPCG(seed, 1))
				var motifs []string
				for range c.motifs {
					motifs = append(motifs, sequence(random, c.alphabet, c.length))
				}
				lines := planted(random, c.alphabet, 20*c.motifs, motifs...)
				for i := range lines {
					lines[i] = c.tag + lines[i]
				}
				wantMotifs(t, learn(t, union.Options{Class: c.class, K: c.motifs}, lines...).Patterns, motifs...)
			}
		})
	}
}

func conjectureOf(t *testing.T, l *union.Learner, lines ...string) *union.Conjecture {
	t.Helper()
	for i, line := range lines {
		l.Add(uint64(i+1), line, false)
	}
	c, err := l.Snapshot(true).Learn(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	l.Adopt(c)
	return c
}

func TestSupportLeavesOutTheSequencesWithoutAMotif(t *testing.T) {
	for k := 1; k <= 2; k++ {
		random := rand.New(rand.NewPCG(uint64(k), 2))
		motifs := []string{sequence(random, protein, 7), sequence(random, protein, 7)}[:k]
		strays := planted(random, protein, 4, "")
		lines := slices.Concat(strays, planted(random, protein, 36, motifs...))
		c := conjectureOf(t, union.NewLearner(union.Options{K: k, Support: 0.9}, nil), lines...)
		wantMotifs(t, c.Patterns, motifs...)
		if len(c.Strays) != 4 || c.Strays[3] != (union.Stray{Position: 4, Line: strays[3]}) {
			t.Errorf("K = %d: the strays are %.40v", k, c.Strays)
		}
		c = conjectureOf(t, union.NewLearner(union.Options{K: k, Support: 0.95}, nil), lines...)
		if len(c.Strays) > 2 {
			t.Errorf("K = %d: %d strays are more than 5%% of 40 lines", k, len(c.Strays))
		}
	}
}

func TestAStreamKeepsItsConjectureUntilTheStraysAreTooMany(t *testing.T) {
	var lines []string
	for i := range 27 {
		lines = append(lines, fmt.Sprintf("job %d has finished", i*37))
	}
	l := union.NewLearner(union.Options{K: 1, Support: 0.9}, nil)
	c := conjectureOf(t, l, append(lines, "out of memory")...)
	if got := c.Patterns[0].String(); got != "job <+> has finished" || len(c.Strays) != 1 {
		t.Fatalf("learned %s, without %v", got, c.Strays)
	}
	for i, want := range []bool{false, false, true} {
		if refutes, _ := l.Add(uint64(29+i), "out of memory", false); refutes != want {
			t.Fatalf("stray %d of %d lines: refutes is %v", i+2, 29+i, refutes)
		}
	}
	c = conjectureOf(t, l)
	if len(c.Strays) != 0 {
		t.Errorf("a line that is 4 of 31 is left out: %v", c.Strays)
	}
}
