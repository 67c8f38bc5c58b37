package miner

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// job is everything that a result may depend on.
type job struct {
	options          Options
	limit            int // of skeletons, or 0 for the real one
	lines, negatives []string
}

func (j job) String() string {
	return fmt.Sprintf("options %+v, limit %d\nlines %q\nnegatives %q", j.options, j.limit, j.lines, j.negatives)
}

func (j job) miner(t testing.TB) *Miner {
	t.Helper()
	m, err := New(j.options)
	if err != nil {
		t.Fatal(err)
	}
	if j.limit > 0 {
		m.summaries = newSummaries(j.limit)
	}
	return m
}

func (j job) learn(t testing.TB) (*Result, error) {
	t.Helper()
	m := j.miner(t)
	for i, line := range j.negatives {
		m.AddNegative(uint64(i), line)
	}
	for _, line := range j.lines {
		m.Add(line)
	}
	return m.Snapshot().Learn(t.Context())
}

// winner tries each pattern in turn.
func winner(r *Result, line string) int {
	return slices.IndexFunc(r.Patterns, func(p pattern.Pattern) bool { return p.Matches(line) })
}

// check tests all that is promised of a job's result.
func (j job) check(t *testing.T, rng *rand.Rand) {
	t.Helper()
	r, err := j.learn(t)
	if err != nil {
		mayFail := len(j.negatives) > 0 || len(j.options.Pinned) >= j.options.Cap || j.options.NonErasing
		if j.options.Cap == 0 || !mayFail {
			t.Fatalf("%v\n%v", err, j)
		}
		return
	}
	fail := func(format string, args ...any) {
		t.Helper()
		t.Fatalf("%s\n%v\npatterns %q", fmt.Sprintf(format, args...), j, r.Patterns)
	}
	counts := make([]uint64, len(r.Patterns))
	for _, line := range j.lines {
		if winner(r, line) < 0 {
			fail("no pattern matches %q", line)
		}
		counts[winner(r, line)]++
	}
	var total uint64
	for _, count := range r.Counts {
		total += count
	}
	if total != uint64(len(j.lines)) || r.Exact && !slices.Equal(counts, r.Counts) {
		fail("the counts are %v, and matching gives %v", r.Counts, counts)
	}
	if !r.Exact && j.limit == 0 && len(j.negatives) == 0 {
		fail("the counts are not exact")
	}
	for i, line := range j.negatives {
		refused := slices.ContainsFunc(r.Refused, func(each Refusal) bool { return each.Position == uint64(i) })
		if refused != (winner(r, line) >= 0) {
			fail("the negative %q: refused is %v", line, refused)
		}
	}
	if problem := j.options.breach(r); problem != "" {
		fail("%s", problem)
	}
	j.lines = slices.Clone(j.lines)
	rng.Shuffle(len(j.lines), func(a, b int) { j.lines[a], j.lines[b] = j.lines[b], j.lines[a] })
	again, err := j.learn(t)
	if err != nil || !slices.EqualFunc(r.Patterns, again.Patterns, pattern.Pattern.Identical) || !slices.Equal(r.Counts, again.Counts) {
		fail("another order gives %+v, %v", again, err)
	}
}

// breach says how a result goes against the options, if it does.
func (o Options) breach(r *Result) string {
	if o.Cap > 0 && len(r.Patterns) > o.Cap {
		return "the cap is passed"
	}
	if !slices.IsSortedFunc(r.Patterns, pattern.Compare) || len(slices.CompactFunc(slices.Clone(r.Patterns), pattern.Pattern.Equal)) < len(r.Patterns) {
		return "the patterns are not distinct and in order"
	}
	for _, p := range o.Pinned {
		if i := slices.IndexFunc(r.Patterns, p.Equal); i < 0 || !r.Pinned[i] {
			return "a pinned pattern is lost"
		}
	}
	for i, p := range r.Patterns {
		for g := range p.Gaps() {
			if !r.Pinned[i] && (o.Erasing && p.Gap(g) > 0 || o.NonErasing && p.Gap(g) == 0) {
				return "a pattern is of the wrong class"
			}
		}
	}
	return ""
}

var pieces = []string{
	" ", " ", " ", " ", " ", "  ", "\t", "=", ":", "-", ".", "..", ",", "/", "_", "#", "(", ")", "[", "]", "{", "}", `"`, "'", "<", "<*>",
	"1", "7", "42", "0", "0x1f", "a1", "E", "E12", "ssh2", "ssh", "ff", "ab", "a", "ms", "KB", "IMG", "Jun", "true", "10:11:12", "1.2.3.4",
	"alice", "bob", "carol", "Lima", "user", "open", "started", "用", "户", "，", "é", "\xe9", "\xc3", "\x00", numberMark,
	"INFO", "|", "\n", "\x1b[32m", "\x1b[m", "2020-01-02", "T", "j", "ab-cd-12", "1600000000",
}

var headers = [][]string{
	{"2020-01-02", " ", "10:11:12", " ", "INFO", " ", "[", "a", "]", " ", "a.b", ":", " "},
	{"Jun", " ", "7", " ", "10:11:12", " ", "bob", " ", "ssh", "[", "42", "]", ":", " "},
	{"E", "0301", " ", "10:11:12", "  ", "7", " ", "a.go:1", "]", " "},
	{"1.2.3.4", " - - [", "10:11:12", `] "GET `, "/", ` HTTP/1.1" `, "42", " ", "7"},
}

// randomLines returns lines that are small edits of a few others, so that many are worth joining.
func randomLines(rng *rand.Rand, n int) []string {
	pool := make([]string, 4+rng.IntN(30))
	for i := range pool {
		pool[i] = pieces[rng.IntN(len(pieces))]
	}
	pick := func() string { return pool[rng.IntN(len(pool))] }
	bases := make([][]string, 1+rng.IntN(4))
	for i := range bases {
		if rng.IntN(3) == 0 {
			bases[i] = slices.Clone(headers[rng.IntN(len(headers))])
		}
		for range rng.IntN(9) {
			bases[i] = append(bases[i], pick())
			if i%2 == 1 {
				bases[i] = append(bases[i], " ")
			}
		}
	}
	lines := make([]string, n)
	for i := range lines {
		parts := slices.Clone(bases[rng.IntN(len(bases))])
		for range rng.IntN(3) {
			at := rng.IntN(len(parts) + 1)
			parts = slices.Replace(parts, at, min(at+rng.IntN(2), len(parts)), pick())
		}
		lines[i] = strings.Join(parts, "")
	}
	return lines
}

// randomJob gives some lines random options.
func randomJob(rng *rand.Rand, lines []string) job {
	j := job{lines: lines}
	sometimes := func() bool { return rng.IntN(4) == 0 }
	if sometimes() {
		j.options.Unit = pattern.Token
	}
	j.options.Erasing = sometimes()
	j.options.NonErasing = !j.options.Erasing && sometimes()
	if sometimes() {
		b := pattern.Builder{Unit: j.options.Unit}
		line := lines[0]
		b.Constant(line[:rng.IntN(len(line)+1)])
		b.Gap(rng.IntN(4))
		b.Constant(line[rng.IntN(len(line)+1):])
		j.options.Pinned = append(j.options.Pinned, b.Pattern())
	}
	if sometimes() {
		j.options.Cap = 1 + rng.IntN(5)
	}
	if sometimes() {
		n := min(len(lines)-1, 1+rng.IntN(3))
		j.negatives, j.lines = lines[:n], lines[n:]
	}
	if sometimes() {
		j.limit = 1 << rng.IntN(6)
	}
	return j
}

func rounds(n int) int {
	if testing.Short() {
		return n / 10
	}
	return n
}

func TestPromisesHoldOnRandomText(t *testing.T) {
	for seed := range rounds(800) {
		rng := rand.New(rand.NewPCG(uint64(seed), 1))
		randomJob(rng, randomLines(rng, 1+rng.IntN(40))).check(t, rng)
	}
}

func FuzzLearn(f *testing.F) {
	f.Add("img_001.jpg\nimg_017.jpg\nIMG1a2.jpg", uint64(1))
	f.Add("port 22 ssh2\nport 7 ssh1 x\n\nread  caf\xe9 <*> (4.0 KB)", uint64(2))
	f.Add("用户张伟登录，3ms\n用户李娜登录，12ms\nSat Jun 18 02:23:10,123 a=\"b c\" /x/y z/w.txt", uint64(3))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		rng := rand.New(rand.NewPCG(seed, 2))
		randomJob(rng, strings.Split(text, "\n")).check(t, rng)
	})
}

// A Miner that is not stale must agree with every example, whenever its results are adopted.
func TestConjectureAgreesUnlessStale(t *testing.T) {
	for seed := range rounds(100) {
		rng := rand.New(rand.NewPCG(uint64(seed), 3))
		j := randomJob(rng, randomLines(rng, 40))
		j.options.Cap = 0
		m := j.miner(t)
		var (
			pending *Snapshot
			adopted *Result
		)
		for i, line := range j.lines {
			wasStale := m.Stale()
			if refutes := m.Add(line); adopted != nil && refutes != (!wasStale && winner(adopted, line) < 0) {
				t.Fatalf("Add(%q) = %v under %q\n%v", line, refutes, adopted.Patterns, j)
			}
			if pending == nil {
				pending = m.Snapshot()
			}
			if rng.IntN(2) == 0 {
				var err error
				adopted, err = pending.Learn(t.Context())
				if err != nil {
					t.Fatal(err)
				}
				m.Adopt(adopted)
				if m.Stale() && pending.changes == m.summaries.changes {
					t.Fatalf("stale after learning from all lines\n%v", j)
				}
				pending = nil
			}
			for _, earlier := range j.lines[:i+1] {
				if !m.Stale() && winner(adopted, earlier) < 0 {
					t.Fatalf("not stale, yet %q do not match %q\n%v", adopted.Patterns, earlier, j)
				}
			}
		}
	}
}
