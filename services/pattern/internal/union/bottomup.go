// The bottom-up cover. A sample of the lines that no cluster matches yet joins
// the clusters, which are merged pair by pair, until all lines are matched.
//
// A merge that shortens the description of the lines is always made. Beyond
// those, and only to come down to K, the merge that loses the least share of
// constants is. Pairs are ranked by their common trigrams, and only the best are
// worked out, so a round takes time quadratic in the sample, with a small constant.

package union

import (
	"cmp"
	"context"
	"math"
	"math/bits"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/index"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	// A sample has enough lines for each of K templates to show what varies in it.
	samplePerPattern     = 12
	minSample, maxSample = 512, 2048
	// For patientRounds, up to minSample clusters are kept even if K is less, so
	// that rare templates are seen before any merge is forced.
	patientRounds = 6
	// partners is how many of a cluster's likeliest merges are worked out.
	partners = 3
	// mergeWork, some seconds, bounds all merging of a run.
	mergeWork = 1 << 30
	// gapCost is what a gap adds to a description, in bytes.
	gapCost = 2
	// offenceCost puts a merge that takes in a negative behind all others.
	offenceCost = 1 << 20
)

// bottomUp returns at most K patterns of the class that cover the lines.
func (s *search) bottomUp(ctx context.Context) []pattern.Pattern {
	if s.K == 1 {
		return []pattern.Pattern{s.Class.Root(s.Unit)}
	}
	pool := s.newPool(ctx)
	open, steps := s.lines, int64(mergeWork)
	for round := 0; steps > 0 && s.meter.Err() == nil; round++ {
		open = pool.take(open)
		if len(open) == 0 && len(pool.clusters) <= s.K {
			break
		}
		pool.addSample(open)
		target := s.K
		if round < patientRounds && len(open) > 0 {
			target = max(target, minSample)
		}
		before := s.meter.Spent()
		pool.mergeDown(target, s.meter.Allow(steps))
		// Looking lines up is bounded too, but not before the patient rounds are over.
		steps -= s.meter.Spent() - before
		if round >= patientRounds {
			steps -= int64(len(open)) * int64(lookUpCost(""))
		}
	}
	if steps <= 0 {
		pool.giveUp()
	}
	return pool.finish()
}

// pool is a set of clusters.
type pool struct {
	*search
	merger   *minl.Learner
	clusters []*cluster
}

func (p *pool) addSample(lines []string) {
	for _, line := range p.sample(lines) {
		p.clusters = append(p.clusters, p.newCluster(pattern.Literal(p.Unit, line), line, 1))
	}
}

type cluster struct {
	pattern pattern.Pattern
	final   bool   // the pattern is of the class, and not just a sketch
	example string // one of its lines
	lines   int
	profile

	// score is that of the first merge. Without any it is an estimate, or NaN.
	score  float64
	merges []candidate // worked out, the best first
	gone   bool
}

func (s *search) sample(lines []string) []string {
	return minl.Spread(lines, min(max(samplePerPattern*s.K, minSample), maxSample))
}

func (s *search) newCluster(p pattern.Pattern, example string, lines int) *cluster {
	return &cluster{pattern: p, example: example, lines: lines, profile: s.profileOf(p), score: math.NaN()}
}

func (p *pool) index() *index.Index {
	patterns := make([]pattern.Pattern, len(p.clusters))
	for i, c := range p.clusters {
		patterns[i] = c.pattern
	}
	return index.New(patterns)
}

// groups gives each line to the cluster that wins it, and returns the others apart.
func (p *pool) groups(lines []string) (groups [][]string, open []string) {
	groups = make([][]string, len(p.clusters))
	all := p.index()
	var values []pattern.Span
	for _, line := range lines {
		if !p.meter.Spend(lookUpCost(line)) {
			return groups, nil
		}
		var i int
		i, values = all.Match(line, values[:0])
		if i < 0 {
			open = append(open, line)
		} else {
			groups[i] = append(groups[i], line)
		}
	}
	return groups, open
}

// take credits the clusters with the lines that they match, and returns the others.
func (p *pool) take(lines []string) []string {
	groups, open := p.groups(lines)
	for i, c := range p.clusters {
		if len(groups[i]) > 0 {
			c.lines, c.example = max(c.lines, len(groups[i])), groups[i][0]
		}
	}
	p.clusters = slices.DeleteFunc(p.clusters, func(c *cluster) bool { return c.lines == 0 })
	return open
}

// giveUp keeps the largest clusters, and one for all other lines.
func (p *pool) giveUp() {
	slices.SortStableFunc(p.clusters, func(a, b *cluster) int { return cmp.Compare(b.lines, a.lines) })
	p.clusters = append(p.clusters[:min(len(p.clusters), p.K-1)], p.newCluster(minl.Erasing.Root(p.Unit), "", 0))
}

// finish learns each cluster's pattern afresh from its lines, unless that takes
// in a negative which the cluster's sketch keeps out.
func (p *pool) finish() (patterns []pattern.Pattern) {
	groups, _ := p.groups(p.lines)
	for i, c := range p.clusters {
		if len(groups[i]) == 0 {
			continue
		}
		q := c.pattern
		if !c.final {
			q, _ = p.minl.Tighten(p.Class.Root(p.Unit), groups[i])
		}
		if p.Class != minl.NonErasing && p.offences(q) > p.offences(c.pattern) {
			q = c.pattern
		}
		patterns = append(patterns, q)
	}
	return patterns
}

// mergeDown makes the merges that pay, and then others until few enough clusters are left.
func (p *pool) mergeDown(target int, allowance work.Allowance) {
	for len(p.clusters) > 1 && allowance.Left() {
		best := p.clusters[0]
		for _, c := range p.clusters {
			if math.IsNaN(c.score) && allowance.Left() {
				c.score = p.likeliest(c)[0].score
			}
			if c.score > best.score {
				best = c
			}
		}
		p.meter.Spend(len(p.clusters))
		switch {
		case best.score <= 0 && len(p.clusters) <= target:
			return
		case len(best.merges) == 0:
			p.workOut(best)
		case best.merges[0].gone:
			best.setMerges(best.merges[1:])
		default:
			p.merge(best)
		}
	}
}

// candidate is a partner for a merge.
type candidate struct {
	*cluster
	score  float64
	merged pattern.Pattern // once it is worked out
}

func (c *cluster) setMerges(merges []candidate) {
	c.merges, c.score = merges, math.NaN()
	if len(merges) > 0 {
		c.score = merges[0].score
	}
}

// likeliest returns a cluster's best partners by estimate, the best first.
func (p *pool) likeliest(c *cluster) []candidate {
	const estimateCost = 6
	p.meter.Spend(estimateCost * len(p.clusters))
	best := make([]candidate, 0, partners+1)
	for _, other := range p.clusters {
		if other == c {
			continue
		}
		kept := c.bytes.shared(&other.bytes)
		score := mergeScore(kept-c.excess(kept)-other.excess(kept), kept, c.words.shared(&other.words), c, other)
		if len(best) == partners && score <= best[partners-1].score {
			continue
		}
		at := len(best)
		for at > 0 && best[at-1].score < score {
			at--
		}
		best = slices.Insert(best, at, candidate{cluster: other, score: score})
		best = best[:min(len(best), partners)]
	}
	return best
}

// excess is what the description of a cluster's lines grows by, if only so many
// bytes stay constant, less what its pattern then saves.
func (c *cluster) excess(kept float64) float64 { return float64(c.lines-1) * max(c.bytes.size-kept, 0) }

// mergeScore ranks a merge that keeps so many bytes constant, and so many of them
// in words. It is positive if the merge has a gain, and otherwise the shares of
// their meaning that the clusters lose, negated.
func mergeScore(gain, bytes, words float64, clusters ...*cluster) float64 {
	if gain > 0 {
		return gain
	}
	loss := 0.0
	for _, c := range clusters {
		share := max(c.meaning()-meaning(bytes, words), 0) / (c.meaning() + numberMeaning)
		loss += float64(bits.Len(uint(c.lines))) * share
	}
	return -loss
}

// workOut finds a cluster's best merges. A merge also answers for the clusters
// that it would swallow, lest one pattern that says nothing take the place of all.
func (p *pool) workOut(c *cluster) {
	merges := p.likeliest(c)
	for i, partner := range merges {
		merged := p.merger.Generalise(c.pattern, partner.pattern)
		profile := p.profileOf(merged)
		kept := profile.bytes.size
		gain := kept - gapCost*float64(merged.Gaps()) - c.excess(kept) - partner.excess(kept)
		involved := []*cluster{c, partner.cluster}
		p.meter.Spend(len(p.clusters))
		for _, other := range p.clusters {
			if other != c && other != partner.cluster && other.bytes.mayHold(&profile.bytes) &&
				p.meter.Spend(2*minl.MatchCost(other.example)) && merged.Matches(other.example) {
				gain -= max(other.excess(kept)-kept, 0)
				involved = append(involved, other)
			}
		}
		score := mergeScore(gain, kept, profile.words.size, involved...)
		if p.offences(merged) > 0 {
			score -= offenceCost
		}
		merges[i].score, merges[i].merged = score, merged
	}
	slices.SortStableFunc(merges, func(a, b candidate) int { return cmp.Compare(b.score, a.score) })
	c.setMerges(merges)
}

// merge puts a cluster's best merge in the place of all its instances.
func (p *pool) merge(c *cluster) {
	best := c.merges[0]
	merged := p.newCluster(best.merged, c.example, 0)
	p.clusters = slices.DeleteFunc(p.clusters, func(other *cluster) bool {
		other.gone = other == c || other == best.cluster ||
			other.bytes.mayHold(&merged.bytes) && other.pattern.InstanceOf(best.merged)
		if other.gone {
			merged.lines += other.lines
		}
		return other.gone
	})
	p.meter.Spend(len(p.clusters))
	p.clusters = append(p.clusters, merged)
}
