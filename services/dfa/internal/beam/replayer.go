package beam

import (
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
)

// move merges a blue node into a red one or, if into is None, promotes it. How
// a blue node is named is up to the guide.
type move struct {
	blue int32
	into merge.Red
}

// guide is a hypothesis as a beam sees it. What it returns depends only on the
// moves in force, not on those that were taken back.
type guide interface {
	// fork chooses the blue node to decide. It fails if the guide has none left.
	fork() (fork, bool)
	// make returns the bits that a move gains, or changes nothing if labels clash.
	make(m move) (bits float32, ok bool)
	// back takes back all but a number of moves.
	back(moves int)
	// steps is a clock of the work done, in the steps of package work.
	steps() int64
}

// fork is the ways to decide a blue node, each with an estimate of the bits that it gains.
type fork struct {
	blue      int32
	base      float32   // is added to each of the others
	merges    []float32 // by red node; minus infinity if it is known to fail
	promotion float32
	decided   bool // if this hypothesis leads, a narrow beam does as well as a wide one
}

// choice is a hypothesis: the moves of its parent, and one more.
type choice struct {
	parent *choice
	move   move
	bits   float32 // the log posterior; estimated until the choice is expanded
}

// moves returns the way from the root to a choice.
func (c *choice) moves() (moves []move) {
	for ; c.parent != nil; c = c.parent {
		moves = append(moves, c.move)
	}
	slices.Reverse(moves)
	return moves
}

// replayer moves a hypothesis around the tree of choices.
type replayer struct {
	guide
	path  []*choice // by level
	ahead []*choice
	gain  float32 // bits that the last move gained
	work  int64   // that it took
}

// reach moves to a choice of a level, and reports whether its merge is possible.
func (w *replayer) reach(c *choice, level int) bool {
	w.ahead = w.ahead[:0]
	for ; level >= len(w.path) || w.path[level] != c; level-- {
		w.ahead = append(w.ahead, c)
		c = c.parent
	}
	w.back(level)
	w.path = w.path[:level+1]
	w.gain = 0
	w.work = 0
	for _, c := range slices.Backward(w.ahead) {
		before, ok := w.steps(), false
		w.gain, ok = w.make(c.move)
		w.work = w.steps() - before
		if !ok {
			return false
		}
		w.path = append(w.path, c)
	}
	return true
}
