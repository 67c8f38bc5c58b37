package dfa

import (
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/store"
	"github.com/conjecture-lab/conjecture/internal/stream"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

var _ stream.Searcher[*dfav1.Config, *result] = kind{}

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

// Score takes a result for decisive if the search sees no room to improve it, as when its trust is strong.
func (kind) Score(r *result) store.Score {
	return store.Score{Bits: r.state.outcome.Bits, Decisive: !r.state.outcome.Improvable}
}
