package dfa

import (
	"cmp"
	"slices"

	"google.golang.org/protobuf/proto"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// WithDefaults lets a study be reopened with a setting that it already has by default.
func (kind) WithDefaults(config *dfav1.Config) *dfav1.Config {
	checked, err := configFromProto(config)
	if err != nil {
		return config
	}
	c := proto.CloneOf(config)
	// The index of auto is that of ALGORITHM_UNSPECIFIED or ALGORITHM_AUTO, but always the same one.
	c.Algorithm = dfav1.Algorithm(slices.Index(algorithms[:], checked.Algorithm))
	c.Machine = cmp.Or(c.Machine, dfav1.Machine_MACHINE_ACCEPTOR)
	c.Block = cmp.Or(c.Block, dfav1.Block_BLOCK_LEAST)
	c.Order = cmp.Or(c.Order, &dfav1.Order{})
	c.Order.Kind = dfav1.OrderKind_ORDER_KIND_SHORTLEX + dfav1.OrderKind(checked.Order.Kind)
	return c
}
