package merge_test

import (
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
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
