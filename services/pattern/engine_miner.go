package pattern

import (
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
)

func newMinerEngine(minl.Class, int, model) (engine, error) {
	return nil, fault.Invalidf("give the number of patterns (--max-patterns)")
}
