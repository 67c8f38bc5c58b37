package pattern

import (
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/limits"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/union"
)

// maxRepairRounds is some minutes of work for each revision.
const maxRepairRounds = 100_000

// pinnedModel returns the stream's unit and its pinned patterns, if any.
func pinnedModel(config *patternv1.Config, limits limits.Limits) (model, error) {
	unit, err := unitFromProto(config.GetUnit())
	if err != nil || config.GetPinned() == nil {
		return model{unit: unit}, err
	}
	given := config.Pinned
	if given.Unit == patternv1.Unit_UNIT_UNSPECIFIED {
		given = &patternv1.Model{Version: given.Version, Unit: config.Unit, Patterns: given.Patterns}
	}
	pinned, err := modelFromProto("the pinned model", given, limits)
	if err == nil && config.Unit != patternv1.Unit_UNIT_UNSPECIFIED && pinned.unit != unit {
		err = fault.Invalidf("the pinned model has %v, but the configuration asks for %v (--unit)", given.Unit, config.Unit)
	}
	return pinned, err
}

func classFromProto(variables patternv1.Variables) (minl.Class, error) {
	switch variables {
	case patternv1.Variables_VARIABLES_UNSPECIFIED, patternv1.Variables_VARIABLES_MIXED:
		return minl.Mixed, nil
	case patternv1.Variables_VARIABLES_ERASING:
		return minl.Erasing, nil
	case patternv1.Variables_VARIABLES_NON_ERASING:
		return minl.NonErasing, nil
	}
	return 0, fault.Invalidf("unknown class of variables %d", variables)
}

func newEngine(config *patternv1.Config, pinned model) (engine, error) {
	class, err := classFromProto(config.GetVariables())
	if err != nil {
		return nil, err
	}
	k := int(config.GetMaxPatterns())
	most := int(config.GetCap())
	flag := "--cap"
	if k > 0 && (most == 0 || k <= most) {
		most = k
		flag = "--max-patterns"
	}
	if most > 0 && most <= len(pinned.patterns) {
		return nil, fault.Invalidf("%d pinned patterns leave no room to learn within %d (%s counts them too)", len(pinned.patterns), most, flag)
	}
	switch support := config.GetSupport(); {
	case !(0 <= support && support <= 1):
		return nil, fault.Invalidf("the support must be above 0 and at most 1, not %v (--support)", support)
	case k == 0 && support != 0 && support != 1:
		return nil, fault.Invalidf("the default learner covers every line, so --support needs --max-patterns")
	case k == 0:
		return newMinerEngine(class, most, pinned)
	}
	options := union.Options{Class: class, Unit: pinned.unit, K: most, Seed: config.Seed, Support: config.Support, Rounds: union.DefaultRounds}
	if config.RepairRounds != nil {
		options.Rounds = int(*config.RepairRounds)
	}
	if options.Rounds > maxRepairRounds {
		return nil, fault.Limitf("%d repair rounds are past the limit of %d (--repair-rounds)", options.Rounds, maxRepairRounds)
	}
	return &unionEngine{learner: union.NewLearner(options, pinned.patterns), k: most - len(pinned.patterns)}, nil
}
