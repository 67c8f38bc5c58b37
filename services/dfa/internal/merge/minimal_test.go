package merge_test

import (
	"testing"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	st "github.com/conjecture-lab/conjecture/services/dfa/internal/sample/sampletest"
)

func TestMinimalMatchesMinimisingAnUnfinishedHypothesis(t *testing.T) {
	for seed := range 90 {
		rng, symbols := at.Rand(seed), 2+seed%2
		target := at.Random(rng, at.Shape{Kind: automaton.Kind(seed % 3), States: 12, Symbols: symbols, Outputs: 2})
		h := tree(t, st.Label(target, st.Uniform(rng, symbols, 7, 80)).Snapshot(), merge.Options{Weights: true})
		_ = merge.RPNI(work.NewMeter(t.Context()).Part(int64(3*seed)), h, nil, nil) // it is meant to be stopped
		got, err := h.Minimal(t.Context())
		if want := h.Automaton().Minimise(); err != nil || !got.Equal(want) {
			t.Fatalf("seed %d: got %v (%v), want %s", seed, got, err, at.Format(want))
		}
	}
}
