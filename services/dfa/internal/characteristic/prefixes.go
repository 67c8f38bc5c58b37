package characteristic

import (
	"cmp"
	"container/heap"
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

const (
	// frontierPerWord is how many words may wait for each one that MaxWords allows.
	frontierPerWord = 32
	// heldPerExample is how many symbols the prefixes may hold for each example
	// that MaxExamples allows.
	heldPerExample = 8
	// bytesPerPrefix is what a prefix takes beside its symbols.
	bytesPerPrefix = 200
)

// prefix is a word that the learner may take up.
type prefix struct {
	key      order.Key
	state    automaton.State
	children []*prefix // by symbol; nil until it is expanded
	access   bool      // it is the first word to reach its state
	kernel   bool      // it is λ, or extends an access word by one symbol
	visited  bool
}

func (x *prefix) child(s automaton.Symbol) *prefix {
	length := len(x.key.Word)
	if int(s) < len(x.children) && x.children[s].key.Word[length] == s {
		return x.children[s]
	}
	i, found := slices.BinarySearchFunc(x.children, s, func(c *prefix, s automaton.Symbol) int { return cmp.Compare(c.key.Word[length], s) })
	if !found {
		return nil
	}
	return x.children[i]
}

// explorer takes words up in the order's order, as the learner will.
type explorer struct {
	*plan
	frontier
	reached []bool // by state
	pending int    // kernel words not yet visited
	words   int    // created
	symbols int    // of those
	outside int    // visited, and not in the kernel at that time
}

// explore finds the plan's access words and tested words. Set everyWord for an order under
// which any word may come up before the kernel is through, and not only the kernel's own.
func (p *plan) explore(ctx context.Context, everyWord bool) error {
	e := &explorer{plan: p, reached: make([]bool, p.target.States()), pending: 1}
	e.bound = p.Order.Bind(p.target.Alphabet)
	p.root = &prefix{key: e.bound.Key(nil), kernel: true}
	if everyWord {
		for _, moved := range e.bound.Front() {
			if err := e.visitMoved(moved.Word); err != nil {
				return err
			}
		}
	}
	heap.Push(e, p.root)
	for e.pending > 0 {
		x := heap.Pop(e).(*prefix)
		if e.visit(x) || everyWord {
			for _, child := range e.expand(x) {
				heap.Push(e, child)
			}
		}
		if err := cmp.Or(e.checkLimits(), p.grow(ctx, 0)); err != nil {
			return err
		}
	}
	return nil
}

// visitMoved visits a word out of turn, unless it leads nowhere.
func (e *explorer) visitMoved(word []automaton.Symbol) error {
	x := e.root
	for _, s := range word {
		e.expand(x)
		if err := e.checkLimits(); err != nil {
			return err
		}
		x = x.child(s)
		if x == nil {
			return nil
		}
	}
	e.visit(x)
	return nil
}

// visit takes a word up, and reports whether it is the first to reach its state.
func (e *explorer) visit(x *prefix) (first bool) {
	if x.visited {
		return false
	}
	x.visited = true
	e.tested = append(e.tested, x)
	if x.kernel {
		e.pending--
	} else {
		e.outside++
	}
	if e.reached[x.state] {
		return false
	}
	x.access = true
	e.reached[x.state] = true
	e.access = append(e.access, x)
	for _, child := range e.expand(x) {
		child.kernel = true
		if !child.visited {
			e.pending++
		}
	}
	return true
}

// expand returns a word's one-symbol extensions. Those that are no prefix of a
// positive never come up in rpni-quotient.
func (e *explorer) expand(x *prefix) []*prefix {
	if x.children != nil {
		return x.children
	}
	for _, edge := range e.target.Out(x.state) {
		if e.Learner == order.RPNI || e.completions[edge.To] != automaton.None {
			word := slices.Concat(x.key.Word, []automaton.Symbol{edge.Symbol})
			x.children = append(x.children, &prefix{key: e.bound.Extend(x.key, word), state: edge.To})
			e.words, e.symbols = e.words+1, e.symbols+len(word)
			e.bytes += bytesPerPrefix + 4*int64(len(word))
		}
	}
	return x.children
}

func (e *explorer) checkLimits() error {
	if e.outside > e.MaxWords || (e.words-len(e.target.Edges))/frontierPerWord > e.MaxWords {
		return fault.Limitf("under this order the complete sample must cover every word up to the last access word's extensions, "+
			"and their number, exponential in the target's depth, passes the limit of %d (--max-words); "+
			"it is polynomial for rpni, and under shortlex, colex or weighted order without moved words", e.MaxWords)
	}
	if e.words > e.MaxExamples || e.symbols/heldPerExample > e.MaxExamples {
		return e.tooLarge()
	}
	return nil
}

// frontier is a heap of words, least first.
type frontier struct {
	bound   *order.Bound
	waiting []*prefix
}

func (f *frontier) Len() int { return len(f.waiting) }
func (f *frontier) Less(i, j int) bool {
	return f.bound.CompareKeys(f.waiting[i].key, f.waiting[j].key) < 0
}
func (f *frontier) Swap(i, j int) { f.waiting[i], f.waiting[j] = f.waiting[j], f.waiting[i] }
func (f *frontier) Push(x any)    { f.waiting = append(f.waiting, x.(*prefix)) }

func (f *frontier) Pop() any {
	last := f.waiting[len(f.waiting)-1]
	f.waiting = f.waiting[:len(f.waiting)-1]
	return last
}
