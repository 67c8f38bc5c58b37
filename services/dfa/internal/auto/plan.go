package auto

import (
	"context"
	"math"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/source"
)

const (
	// RPNI and EDSM each get these steps for every node of the prefix tree: more than
	// EDSM takes when it succeeds. A small tree gets up to mostExtra more, so that both
	// finish even when they fail.
	mergingPerNode          = 500
	extraPerNode, mostExtra = 4000, 2000 * work.StepsPerUnit
	// This is several times what a pass on walk evidence takes when it succeeds.
	walkingPerNode = 1000
	// The beams get beamFactor * examples^beamPower steps: little for a sample that a
	// person typed, and seconds from some 500 examples on.
	beamFactor, beamPower, mostBeam = 0.0006 * work.StepsPerUnit, 2.5, 4000 * work.StepsPerUnit
	// A convincing result is polished for one part in so many of the work that found it.
	polishParts = 8
	// That is left out beyond so many prefixes, where it would not pay for reading them again.
	manyPrefixes = 50_000
	// A Mealy sample has rare transitions, and is polished for at least so long.
	mealyPolish = 100 * work.StepsPerUnit
	// A quick run gives its searches one part in so many of their work, and at most mostQuick.
	quickParts, mostQuick = 16, 200 * work.StepsPerUnit
	// A sample is sparse if fewer than one example in so many has a labelled prefix, and
	// the average one has more than so many prefixes to itself.
	sparseOneIn, sparsePrefixes = 100, 10
	// Merging then starts with only these steps, which finish a small sample.
	sparseSteps = 2 * work.StepsPerUnit
)

// plan is the steps that each stage may take, within any budget.
type plan struct {
	sourcesFirst          bool  // state merging has little to go on
	first, brief, merging int64 // for each of RPNI and EDSM
	leastPolish           int64
	walking, sources      int64
	beams                 int64
	enough                float64 // an estimated accuracy that ends the run
}

func newPlan(examples *sample.Snapshot, options Options) plan {
	nodes := int64(examples.Prefixes())
	p := plan{
		sourcesFirst: Sparse(examples) || source.Early(examples),
		brief:        merge.BriefSteps(examples),
		sources:      source.Work(examples),
		beams:        int64(min(beamFactor*math.Pow(float64(examples.Len()), beamPower), mostBeam)),
		enough:       enoughByDefault,
	}
	p.walking = p.brief + min(walkingPerNode*nodes, mostBeam)
	p.merging = p.brief + mergingPerNode*nodes + min(extraPerNode*nodes, mostExtra)
	if examples.Kind() == automaton.Mealy {
		p.leastPolish = mealyPolish
	}
	if p.sourcesFirst {
		p.first = sparseSteps
	} else {
		p.first = p.brief
	}
	switch {
	case options.Quick:
		p.sources = min(p.sources/quickParts, mostQuick)
		p.beams = min(p.beams/quickParts, mostQuick)
	case options.Budget != work.Budget{}:
		p.beams = work.Unlimited
		p.enough = enoughWithBudget
	}
	return p
}

// start returns the run's meter, which allows brief merging beside a budget of work.
func (p plan) start(ctx context.Context, options Options) (*work.Meter, context.CancelFunc) {
	m, cancel := work.Start(ctx, options.Budget.Plus(2*p.brief), options.Progress)
	if options.Budget == (work.Budget{}) {
		m.Expect(2*p.merging + p.sources + p.beams)
	}
	return m, cancel
}

// Sparse reports whether few examples pass a node that another has labelled. The first
// merges then rest on no evidence, so other sources of candidates should come first.
func Sparse(examples *sample.Snapshot) bool {
	if examples.Prefixes() <= sparsePrefixes*examples.Len() {
		return false
	}
	nested, previous := 0, math.MaxInt
	for example := range examples.All() {
		if example.Shared >= previous || example.Shared > 0 && len(example.Outputs) > 0 {
			nested++
		}
		previous = len(example.Word)
	}
	return nested*sparseOneIn < examples.Len()
}
