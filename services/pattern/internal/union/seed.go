// The first clusters. Common bytes alone find templates of any kind, if there
// are about K of them and each has a few lines. In a real log they also group
// lines by a host or an id, and there the default learner knows better.

package union

import (
	"context"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// fewLines is the least that show a cluster to be a template.
const fewLines = 3

// newPool returns the first clusters, and decides whether to read the lines as prose.
func (s *search) newPool(ctx context.Context) *pool {
	p := &pool{search: s, merger: minl.New(minl.Erasing, s.Unit, s.meter)}
	wordy := isWordy(s.sample(s.lines))
	if s.Start != nil {
		s.prose = wordy
		p.reset(s.Start, true)
		return p
	}
	if !wordy {
		return p
	}
	p.addSample(s.lines)
	p.mergeDown(len(p.clusters), s.meter.Allow(mergeWork))
	if p.fitsK() {
		return p
	}
	if templates := s.templates(ctx); s.K <= 2*len(templates) && fewLines*len(templates) <= min(len(s.lines), 2*maxSample) {
		s.prose = true
		p.reset(templates, false)
	}
	return p
}

// isWordy reports whether a quarter of the text is words.
func isWordy(lines []string) bool {
	bytes, wordBytes := 0, 0
	for _, line := range lines {
		bytes = bytes + len(line)
		wordBytes = wordBytes + len(strings.Join(words(line), " "))
	}
	return 4*wordBytes >= bytes
}

// fitsK reports whether the clusters with a few lines are K, give or take a tenth.
func (p *pool) fitsK() bool {
	n := 0
	for _, c := range p.clusters {
		if c.lines >= fewLines {
			n++
		}
	}
	return 9*p.K <= 10*n && 10*n <= 11*p.K
}

func (p *pool) reset(patterns []pattern.Pattern, final bool) {
	p.clusters = nil
	for _, q := range patterns {
		c := p.newCluster(q, "", 0)
		c.final, p.clusters = final, append(p.clusters, c)
	}
}

// templates returns what the default learner makes of the lines, or nothing if the context ends.
func (s *search) templates(ctx context.Context) []pattern.Pattern {
	m, err := miner.New(miner.Options{Unit: s.Unit, Erasing: true})
	if err != nil {
		return nil
	}
	for _, line := range s.lines {
		if s.meter.Spend(lookUpCost(line)) {
			m.Add(line)
		}
	}
	result, err := m.Snapshot().Learn(ctx)
	if err != nil {
		return nil
	}
	return result.Patterns
}
