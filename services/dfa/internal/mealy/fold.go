package mealy

// A pass takes the blue node with most steps beneath it, and gives it the target
// with the best odds: its prior, times the evidence of the outputs that meet.

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

const (
	// Outputs agree by more than chance under a wrong merge too, so each pass
	// discounts the evidence, by a factor of up to e to this power.
	mostDiscount = 1.5
	// Weights are multiplied by up to 1 plus this, so that passes differ in order.
	jitter = 2.0
	// A decision that is less sure than this is put off, twice at most.
	sure = 0.9
	// States that differ only many steps later look alike until the loops behind them
	// are folded. So half the passes begin by promoting every blue node that is no
	// loop, up to so many.
	mostEager = 8
)

// folder makes passes over a prefix tree.
type folder struct {
	h        *merge.Hypothesis
	tree     merge.Mark
	rng      *rand.Rand
	surprise []float32 // by node: the bits of its output, given only its input
	machine  *partial  // the decisions of the present pass
	charged  int64     // of the hypothesis's work
}

func newFolder(h *merge.Hypothesis, rng *rand.Rand) *folder {
	f := &folder{h: h, tree: h.Mark(), rng: rng, surprise: make([]float32, h.Nodes())}
	steps := make([]step, h.Nodes())
	counts := map[step]float64{}
	inputs := make([]float64, len(h.Sample().Alphabet()))
	for n := merge.Root; int(n) < h.Nodes(); n++ {
		for child := range h.Children(n) {
			steps[child.Node] = step{child.Symbol, h.Label(child.Edge)}
			counts[steps[child.Node]]++
			inputs[child.Symbol]++
		}
	}
	for n := merge.Root + 1; int(n) < h.Nodes(); n++ {
		f.surprise[n] = float32(math.Log2((inputs[steps[n].input] + 1) / counts[steps[n]]))
	}
	f.reset()
	return f
}

func (f *folder) reset() {
	f.h.Undo(f.tree)
	f.machine = newPartial(f.h.Sample().Alphabet(), f.h.Sample().Outputs())
}

// notice tells the machine a blue node's output.
func (f *folder) notice(b merge.Blue) {
	if f.machine.rows[b.Parent][b.Symbol].output == unknown {
		f.machine.setOutput(edge{b.Parent, b.Symbol}, f.h.Label(f.h.Child(f.h.Node(b.Parent), b.Symbol).Edge))
	}
}

func (f *folder) agrees(m merge.Meeting) bool {
	return m.Edge == 0 || f.h.Label(m.Edge) == f.h.Label(m.From)
}

// decide gives a blue node a target, which is new if it is the next number, unless outputs clash.
func (f *folder) decide(b merge.Blue, target merge.Red) {
	f.notice(b)
	if int(target) == f.h.Reds() {
		f.h.Promote(b)
	} else if !f.h.MergeBy(target, b, f.agrees) {
		return
	}
	f.machine.setTarget(edge{b.Parent, b.Symbol}, target)
}

// follow begins a pass with those transitions of a guide that it is to keep.
func (f *folder) follow(guide *automaton.Automaton, keep func(edge int32) bool) {
	states := []automaton.State{0} // by red node
	for seen, before := int32(0), int32(-1); seen > before; {
		before = seen
		for _, b := range slices.Clone(f.h.Blues()) {
			if b.ID < before {
				continue
			}
			seen = max(seen, b.ID+1)
			i := guide.Find(states[b.Parent], b.Symbol)
			if i == unknown || !keep(i) {
				continue
			}
			if !slices.Contains(states, guide.Edges[i].To) {
				states = append(states, guide.Edges[i].To)
			}
			f.decide(b, merge.Red(slices.Index(states, guide.Edges[i].To)))
		}
	}
}

// finish ends a pass. It returns nil if that takes too many states or too much work.
func (f *folder) finish(m *work.Meter, states int) *automaton.Automaton {
	defer f.reset()
	h := f.h
	credit := math.Exp(-f.rng.Float64() * mostDiscount)
	eager := h.Reds() + f.rng.IntN(mostEager)*f.rng.IntN(2)
	var blues []waiting // by ID
	for len(h.Blues()) > 0 {
		var blue merge.Blue
		most := 0.0
		for _, b := range h.Blues() {
			for int(b.ID) >= len(blues) {
				blues = append(blues, waiting{factor: 1 + jitter*f.rng.Float64()})
			}
			f.notice(b)
			if weight := float64(h.Weight(b.Node)+1) * blues[b.ID].factor; weight > most {
				most = weight
				blue = b
			}
		}
		odds := f.odds(blue, credit, h.Reds() < eager)
		target := likeliest(odds)
		if w := &blues[blue.ID]; w.putOff < 2 && h.Reds() >= eager && normalise(odds)[target] < sure {
			w.putOff++
			w.factor /= 4
		} else {
			f.decide(blue, target)
		}
		steps := f.machine.steps + 2*int(h.Work()-f.charged) + len(h.Blues()) + 4*h.Reds() + 50
		f.machine.steps = 0
		f.charged = h.Work()
		if !m.Spend(steps) || h.Reds() > states {
			return nil
		}
	}
	return h.Automaton()
}

// waiting is what a pass knows of a blue node.
type waiting struct {
	factor float64 // of its weight
	putOff int
}

// odds returns those of each target of a blue node, and last of a new state.
func (f *folder) odds(b merge.Blue, credit float64, onlyLoop bool) []float64 {
	var next []step
	for child := range f.h.Children(b.Node) {
		next = append(next, step{child.Symbol, f.h.Label(child.Edge)})
	}
	rows := f.machine.rows
	odds := f.machine.predictTarget(edge{b.Parent, b.Symbol}, rows[b.Parent][b.Symbol].output)
	evidence := make([]float64, len(odds))
	for r, row := range rows {
		// Most merges fail at their first step, which a fold may come to last.
		clashes := func(s step) bool { return row[s.input].output != s.output && row[s.input].output != unknown }
		judge := func(m merge.Meeting) bool {
			if m.Edge != 0 {
				evidence[r] += float64(f.surprise[m.From])
			}
			return f.agrees(m)
		}
		if onlyLoop && r != int(b.Parent) || slices.ContainsFunc(next, clashes) || !f.h.TryBy(merge.Red(r), b, judge) {
			odds[r] = 0
			evidence[r] = 0
		}
	}
	most := slices.Max(evidence)
	for r := range odds {
		if odds[r] > 0 {
			odds[r] *= math.Exp2(credit * (evidence[r] - most))
		}
	}
	return odds
}
