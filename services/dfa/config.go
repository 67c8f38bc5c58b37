package dfa

import (
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/learn"
)

var algorithms = [...]learn.Algorithm{
	dfav1.Algorithm_ALGORITHM_AUTO:          learn.Auto,
	dfav1.Algorithm_ALGORITHM_RPNI:          learn.RPNI,
	dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT: learn.Quotient,
	dfav1.Algorithm_ALGORITHM_EDSM:          learn.EDSM,
	dfav1.Algorithm_ALGORITHM_SEARCH:        learn.Search,
	dfav1.Algorithm_ALGORITHM_EXACT:         learn.Exact,
	dfav1.Algorithm_ALGORITHM_K_TESTABLE:    learn.KTestable,
	dfav1.Algorithm_ALGORITHM_ALERGIA:       learn.Alergia,
}

// configFromProto checks a configuration, which may be nil.
func configFromProto(m *dfav1.Config) (c learn.Config, err error) {
	c = learn.Config{
		RandomBlock: m.GetBlock() == dfav1.Block_BLOCK_RANDOM,
		Seed:        m.GetSeed(),
		Noise:       m.GetNoise(),
		K:           int(m.GetK()),
		Complete:    m.GetComplete(),
		Trace:       m.GetTrace(),
	}
	if _, known := dfav1.Block_name[int32(m.GetBlock())]; !known {
		return c, fault.Invalidf("unknown block %d", m.GetBlock())
	}
	c.Kind, err = kindFromProto(m.GetMachine())
	if err != nil {
		return c, err
	}
	c.Order, err = orderFromProto(m.GetOrder())
	if err != nil {
		return c, err
	}
	c.Budget, err = budgetFromProto(m.GetBudget())
	if err != nil {
		return c, err
	}
	switch algorithm := m.GetAlgorithm(); {
	case algorithm < 0 || int(algorithm) >= len(algorithms):
		return c, fault.Invalidf("unknown algorithm %d", algorithm)
	case algorithm == dfav1.Algorithm_ALGORITHM_UNSPECIFIED || algorithm == dfav1.Algorithm_ALGORITHM_AUTO:
		c.Algorithm = impliedAlgorithm(c)
	default:
		c.Algorithm = algorithms[algorithm]
	}
	return c, c.Check()
}

// impliedAlgorithm returns the learner that a setting is meant for, or else auto.
func impliedAlgorithm(c learn.Config) learn.Algorithm {
	switch {
	case c.K != 0:
		return learn.KTestable
	case c.Budget != work.Budget{}:
		return learn.Search
	case c.RandomBlock:
		return learn.Quotient
	}
	return learn.Auto
}

func budgetFromProto(m *dfav1.Budget) (work.Budget, error) {
	budget := work.Budget{Time: m.GetTime().AsDuration(), Work: m.GetWork()}
	if m.GetLimit() != nil && budget.Time <= 0 && budget.Work == 0 {
		return budget, fault.Invalidf("a budget must be above 0")
	}
	return budget, nil
}
