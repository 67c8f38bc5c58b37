package dfa

import (
	"math"
	"slices"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/stream"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/score"
)

var _ stream.Searcher[*dfav1.Config, *dfav1.Examples, *result] = kind{}

// AttemptConfig keeps what a study says of its machine, and replaces its learner by the search.
func (kind) AttemptConfig(study *dfav1.Config, seed, work uint64) (*dfav1.Config, error) {
	checked, err := configFromProto(study)
	if err != nil {
		return nil, err
	}
	if checked.Noise > 0 || checked.PositivesOnly() {
		return nil, fault.Invalidf("attempts look for an automaton that agrees with positives and negatives, so they go with neither noise nor a statistical learner")
	}
	config := proto.CloneOf(study)
	config.Algorithm = dfav1.Algorithm_ALGORITHM_SEARCH
	config.Budget = &dfav1.Budget{Limit: &dfav1.Budget_Work{Work: work}}
	config.Seed = seed
	config.Block = dfav1.Block_BLOCK_UNSPECIFIED
	config.Trace = false
	return config, nil
}

// Decisive says so if the search sees no room to improve a result, as when its trust is strong.
func (kind) Decisive(r *result) bool { return !r.state.outcome.Improvable }

// Bits is the length of the sample's description by a conjecture's automaton.
func (kind) Bits(l stream.Learner[*dfav1.Examples, *result], conjecture proto.Message) float64 {
	examples := l.(*learner).store.Snapshot()
	c := conjecture.(*dfav1.Conjecture)
	a, err := modelFromProto(c.Model)
	if err != nil || !a.Deterministic() || !slices.Equal(a.Alphabet, examples.Alphabet()) || !slices.Equal(a.Outputs, examples.Outputs()) {
		return math.MaxFloat64
	}
	candidate := score.Candidate{Automaton: a.Trim()}
	if measures := c.GetTrust().GetMeasures(); measures.GetExceptions() == 0 {
		candidate.Bits = measures.GetModelBits() // a formula can be far shorter than the table
	}
	return score.New(examples).Rate(candidate).Bits
}
