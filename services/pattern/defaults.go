package pattern

import (
	"cmp"

	"google.golang.org/protobuf/proto"

	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/union"
)

// WithDefaults lets a study be reopened with a setting that it already has by default.
func (kind) WithDefaults(config *patternv1.Config) *patternv1.Config {
	c := proto.CloneOf(config)
	c.Variables = cmp.Or(c.Variables, patternv1.Variables_VARIABLES_MIXED)
	c.Unit = cmp.Or(c.Unit, c.Pinned.GetUnit(), patternv1.Unit_UNIT_CHAR)
	c.RepairRounds = cmp.Or(c.RepairRounds, proto.Uint32(union.DefaultRounds))
	return c
}
