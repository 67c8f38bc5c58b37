package dfa

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// orderFlags describe a merge order, in the same way for every command.
type orderFlags struct {
	kind     dfav1.OrderKind
	alphabet []string
	weights  map[string]int64
	front    []string
}

func (f *orderFlags) add(cmd *cobra.Command) {
	app.EnumFlag(cmd, &f.kind, "order", "the order in which RPNI takes states up (default shortlex)")
	flags := cmd.Flags()
	flags.StringSliceVar(&f.alphabet, "order-alphabet", nil, "put these `SYMBOLS` first, as in b,a; the others follow by name")
	flags.StringToInt64Var(&f.weights, "order-weights", nil, "for --order weighted: positive `WEIGHTS`, as in a=3,b=2; other symbols weigh 1")
	flags.StringArrayVar(&f.front, "order-front", nil, "move this `WORD` to the front, as in \"a b a\", or \"\" for the empty one; may be repeated")
}

// message returns the order, or nil if no flag describes one. The seed is for the hash order.
func (f *orderFlags) message(seed uint64) (*dfav1.Order, error) {
	if f.kind == dfav1.OrderKind_ORDER_KIND_UNSPECIFIED && len(f.alphabet)+len(f.weights)+len(f.front) == 0 {
		return nil, nil
	}
	o := &dfav1.Order{Kind: f.kind, Alphabet: f.alphabet, Weights: map[string]uint32{}}
	if o.Kind == dfav1.OrderKind_ORDER_KIND_HASH {
		o.Seed = seed
	}
	for _, name := range slices.Sorted(maps.Keys(f.weights)) {
		weight := f.weights[name]
		if weight < 1 || weight > math.MaxUint32 {
			return nil, fmt.Errorf("--order-weights: the weight of %s must be from 1 to %d", safe.Symbol(name), uint32(math.MaxUint32))
		}
		o.Weights[name] = uint32(weight)
	}
	for _, word := range f.front {
		o.Front = append(o.Front, &dfav1.Example{Symbols: strings.Fields(word)})
	}
	return o, nil
}

// noteUnusedOrder says so if an order names a symbol that the model lacks.
// That changes nothing, and is most likely a slip such as "ab" for "a b".
func noteUnusedOrder(a *app.App, o *dfav1.Order, model *dfav1.Model) {
	names := slices.Concat(o.GetAlphabet(), slices.Sorted(maps.Keys(o.GetWeights())))
	for _, word := range o.GetFront() {
		names = append(names, word.Word()...)
	}
	for _, name := range names {
		if !slices.Contains(model.GetAlphabet(), name) {
			a.Notef("the order names the symbol %s, which does not occur (--order-front takes spaces between symbols, --order-alphabet commas)", safe.Symbol(name))
			return
		}
	}
}

// learnerFlags choose an RPNI learner and its order as `dfa learn` does, for the
// commands that study them.
type learnerFlags struct {
	algorithm string
	order     orderFlags
	seed      uint64
}

var rpniLearners = map[string]dfav1.Algorithm{
	"auto":          dfav1.Algorithm_ALGORITHM_RPNI, // which keeps rpni's guarantee
	"rpni":          dfav1.Algorithm_ALGORITHM_RPNI,
	"rpni-quotient": dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT,
}

func (f *learnerFlags) add(cmd *cobra.Command, usage string) {
	cmd.Flags().SortFlags = false
	app.ChoiceFlag(cmd, &f.algorithm, "algorithm", usage, slices.Sorted(maps.Keys(rpniLearners))...)
	f.order.add(cmd)
	cmd.Flags().Uint64Var(&f.seed, "seed", 0, "the `NUMBER` that the hash order follows")
}
