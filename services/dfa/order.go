package dfa

import (
	"github.com/conjecture-lab/conjecture/internal/fault"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

// orderFromProto checks an order, which may be nil.
func orderFromProto(message *dfav1.Order) (order.Order, error) {
	o := order.Order{Alphabet: message.GetAlphabet(), Weights: message.GetWeights(), Seed: message.GetSeed()}
	if kind := message.GetKind(); kind != dfav1.OrderKind_ORDER_KIND_UNSPECIFIED {
		// The two lists of kinds run in step.
		o.Kind = order.Kind(kind - dfav1.OrderKind_ORDER_KIND_SHORTLEX)
	} else if len(o.Weights) > 0 {
		o.Kind = order.Weighted
	}
	for i, word := range message.GetFront() {
		if err := word.Check(); err != nil {
			return o, fault.Invalidf("order.front[%d]: %w", i, err)
		}
		o.Front = append(o.Front, word.Word())
	}
	return o, o.Check()
}
