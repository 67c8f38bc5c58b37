package miner

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// withRandomDigits redraws some of a line's digits, now and then as a mark that is next to them in ASCII.
func withRandomDigits(rng *rand.Rand, line string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r < '0' || r > '9' || rng.IntN(3) > 0:
			return r
		case rng.IntN(50) == 0:
			return ':' + rng.Int32N(6)
		}
		return '0' + rng.Int32N(10)
	}, line)
}

func TestStencilsChangeNoSummary(t *testing.T) {
	counted := 0
	for seed := range rounds(100) {
		rng := rand.New(rand.NewPCG(uint64(seed), 4))
		limit := 1 << (4 + rng.IntN(8))
		fast, plain := newSummaries(limit), newSummaries(limit)
		fast.stencils = new(stencils)
		models := randomLines(rng, 10)
		for range 500 {
			line := withRandomDigits(rng, models[rng.IntN(len(models))])
			fast.add(line, notPinned, 1)
			plain.add(line, notPinned, 1)
		}
		counted += plain.lines - fast.lines
		fast.stencils.flush()
		if !maps.EqualFunc(fast.byKey, plain.byKey, func(a, b *summary) bool { return *a == *b }) {
			t.Fatalf("the summaries of lines like %q differ", models)
		}
	}
	if counted < rounds(100)*100 {
		t.Errorf("stencils counted only %d lines", counted)
	}
}

func TestASummaryStandsForItsLines(t *testing.T) {
	earlier := slices.Concat(withHeader("Mar  1 10:00:## falcon cron[4##]: "), fill("port # speaks tls% as 6f1e#", "1|2|1"), fill("job 7 on eth0", "|"))
	later := fill("job # on eth0", "|")
	whole, _ := job{lines: slices.Concat(earlier, later)}.learn(t)
	old, m := job{}.miner(t), job{}.miner(t)
	for _, line := range earlier {
		old.Add(line)
	}
	for line, count := range old.Summary() {
		m.AddCounted(line, count)
	}
	for _, line := range later {
		m.Add(line)
	}
	r, err := m.Snapshot().Learn(t.Context())
	if err != nil || !slices.EqualFunc(r.Patterns, whole.Patterns, pattern.Pattern.Identical) || !slices.Equal(r.Counts, whole.Counts) {
		t.Errorf("got %q %v, %v; want %q %v", r.Patterns, r.Counts, err, whole.Patterns, whole.Counts)
	}
}
