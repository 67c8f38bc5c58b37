// Package learn chooses and runs the learner that a configuration asks for, and
// says what is guaranteed about its result.
package learn

import (
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

// Algorithm is a learner's name.
type Algorithm string

// The learners.
const (
	Auto      Algorithm = "auto"
	RPNI      Algorithm = "rpni"
	Quotient  Algorithm = "rpni-quotient"
	EDSM      Algorithm = "edsm"
	Search    Algorithm = "search"
	Exact     Algorithm = "exact"
	KTestable Algorithm = "k-testable"
	Alergia   Algorithm = "alergia"
)

// Config says what to learn, and how.
type Config struct {
	Algorithm   Algorithm
	Kind        automaton.Kind
	Order       order.Order
	RandomBlock bool
	Budget      work.Budget
	Seed        uint64
	Noise       float64
	K           int
	Complete    bool
	Trace       bool
}

// Check refuses a setting that the learner would have to ignore.
func (c Config) Check() error {
	a := c.Algorithm
	acceptorsOnly := a == Quotient || c.PositivesOnly()
	switch {
	case !(c.Noise >= 0 && c.Noise < 0.5):
		return fault.Invalidf("noise is %v, but must be at least 0 and below 0.5", c.Noise)
	case c.Noise > 0 && a != Auto && a != Search:
		return fault.Invalidf("%s cannot tolerate noise: leave the algorithm out", a)
	case c.Noise > 0 && (c.Trace || !c.Order.IsShortlex()):
		return fault.Invalidf("noise goes with neither an order nor a trace")
	case acceptorsOnly && c.Kind != automaton.Acceptor:
		return fault.Invalidf("%s learns acceptors only, not %s", a, c.Kind.Phrase())
	case !c.Order.IsShortlex() && a != RPNI && a != Quotient && a != Auto && a != Search:
		return fault.Invalidf("%s takes no order: rpni, rpni-quotient, auto and search do", a)
	case c.RandomBlock && a != Quotient:
		return fault.Invalidf("only rpni-quotient has a choice of block")
	case c.K != 0 && a != KTestable:
		return fault.Invalidf("only k-testable takes k")
	case c.Trace && a != Auto && a != RPNI && a != Quotient && a != EDSM:
		return fault.Invalidf("%s keeps no trace: choose auto, rpni, rpni-quotient or edsm", a)
	}
	return nil
}

// Anytime reports whether the learner was asked to search, and so announces each better result.
func (c Config) Anytime() bool { return c.Algorithm == Search || c.Algorithm == Exact || c.Noise > 0 }

// PositivesOnly reports whether the learner can take no negative example.
func (c Config) PositivesOnly() bool { return c.Algorithm == KTestable || c.Algorithm == Alergia }
