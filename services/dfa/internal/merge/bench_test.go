package merge_test

import (
	"fmt"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

func BenchmarkLearners(b *testing.B) {
	for _, c := range []struct {
		name          string
		shape         at.Shape
		length, words int
	}{
		{"binary", at.Shape{States: 300, Symbols: 2}, 20, 50_000},
		{"mealy", at.Shape{Kind: automaton.Mealy, States: 30, Symbols: 10, Outputs: 5}, 20, 20_000},
		{"wide", at.Shape{States: 5, Symbols: 5000}, 10, 20_000},
	} {
		examples := newTeacher(1, c.shape, c.length).teach(c.words)
		b.Run("tree/"+c.name, func(b *testing.B) {
			for b.Loop() {
				tree(b, examples, merge.Options{})
			}
		})
		b.Run("rpni/"+c.name, func(b *testing.B) {
			for b.Loop() {
				rpni(b, examples, nil, nil)
			}
		})
		b.Run("edsm/"+c.name, func(b *testing.B) {
			for b.Loop() {
				edsm(b, examples, false)
			}
		})
	}
}

// BenchmarkOrders reports what RPNI spends on each merge that it tries or sieves out.
func BenchmarkOrders(b *testing.B) {
	examples := newTeacher(1, at.Shape{States: 300, Symbols: 2}, 20).teach(30_000)
	for kind := order.Shortlex; kind <= order.SwappedLengths; kind++ {
		b.Run(fmt.Sprint(kind), func(b *testing.B) {
			var compare merge.Order
			if kind != order.Shortlex {
				compare = order.Order{Kind: kind}.Bind(examples.Alphabet()).Compare
			}
			tried := 0
			for b.Loop() {
				reds := 1
				for _, d := range rpni(b, examples, compare, nil).Decisions() {
					if d.Into == automaton.None {
						tried, reds = tried+reds, reds+1
					} else {
						tried += int(d.Into) + 1
					}
				}
			}
			b.ReportMetric(float64(b.Elapsed())/float64(tried), "ns/merge")
		})
	}
}
