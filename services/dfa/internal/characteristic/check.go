package characteristic

import (
	"context"
	"slices"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/merge"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// Lack is a way in which a sample falls short.
type Lack int

// The lacks.
const (
	WrongLabel  Lack = iota // the target disagrees with an example
	Unlabelled              // the word must be an example
	Unreached               // the word must be a prefix of a positive, or of a word with an output
	Unseparated             // no suffix gives the word and another different labels
)

// Gap is one shortfall of a sample.
type Gap struct {
	Lack     Lack
	Word     []automaton.Symbol
	Other    []automaton.Symbol   // if Unseparated: an access word
	Position uint64               // if WrongLabel: of the example
	Add      [][]automaton.Symbol // the words that would close the gap
}

// Report says what keeps a sample from being characteristic. If some labels are
// wrong, it lists those alone.
type Report struct {
	Count   int     // of all gaps; 0 if the sample is characteristic
	Gaps    []Gap   // the first few
	Missing *Sample // words that close all gaps but wrong labels; its Target names the symbols
}

type checker struct {
	*plan
	Report
	listed  int
	tree    *merge.Hypothesis  // never merged: the sample's prefix tree
	symbols []automaton.Symbol // the sample's number for each of the target's, or None
	nodes   map[*prefix]merge.Node
}

// Check tests a sample against the definition, under which any suffix may tell
// two words apart, and lists so many gaps. The sample's symbols join the target's
// alphabet: a learner that sees a symbol must be told where it leads.
func Check(ctx context.Context, target *automaton.Automaton, examples *sample.Snapshot, options Options, listed int) (*Report, error) {
	p, err := newPlan(ctx, target.Widen(examples.Alphabet(), examples.Outputs()), options)
	if err != nil {
		return nil, err
	}
	return p.check(ctx, examples, listed)
}

func (p *plan) check(ctx context.Context, examples *sample.Snapshot, listed int) (report *Report, err error) {
	c := &checker{plan: p, listed: listed, nodes: map[*prefix]merge.Node{}}
	c.Missing = p.newSample()
	if err := c.findWrongLabels(ctx, examples); err != nil || c.Count > 0 || p.trivial() {
		return &c.Report, err
	}
	if err := p.checkSize(); err != nil {
		return nil, err
	}
	c.tree, err = merge.New(ctx, examples, merge.Options{})
	if err != nil {
		return nil, err
	}
	c.symbols = automaton.Translate(p.target.Alphabet, examples.Alphabet())
	for _, v := range p.tested {
		c.nodes[v] = c.descend(merge.Root, v.key.Word)
	}
	c.findAbsent()
	return &c.Report, c.findUnseparated(ctx)
}

func (c *checker) findWrongLabels(ctx context.Context, examples *sample.Snapshot) error {
	symbols := automaton.Translate(examples.Alphabet(), c.target.Alphabet)
	outputs := automaton.Translate(examples.Outputs(), c.target.Outputs)
	if c.target.Kind == automaton.Acceptor {
		outputs = []automaton.Label{automaton.Reject, automaton.Accept}
	}
	for i := 0; i < examples.Len() && ctx.Err() == nil; i++ {
		example := examples.At(i)
		for j, s := range example.Word {
			example.Word[j] = symbols[s]
		}
		said := c.target.RunPrefixes(nil, example.Word)
		for length, label := range example.Labels() {
			if said[length] != outputs[label] {
				c.note(Gap{Lack: WrongLabel, Word: example.Word[:length], Position: examples.Position(i)}, automaton.None)
				break
			}
		}
	}
	return ctx.Err()
}

// note counts a gap, which a suffix behind some prefixes would close.
func (c *checker) note(gap Gap, z suffix, prefixes ...*prefix) {
	for _, x := range prefixes {
		if c.labelled(x, z) {
			continue
		}
		c.Missing.add(x, z)
		if c.Count < c.listed {
			gap.Add = append(gap.Add, c.suffixes.appendTo(slices.Clone(x.key.Word), z))
		}
	}
	c.Count++
	if c.Count <= c.listed {
		c.Gaps = append(c.Gaps, gap)
	}
}

// step returns a node's child on a symbol of the target. Node 0 is none.
func (c *checker) step(n merge.Node, s automaton.Symbol) merge.Node {
	if n == 0 || c.symbols[s] == automaton.None {
		return 0
	}
	return c.tree.Child(n, c.symbols[s]).Node
}

func (c *checker) descend(n merge.Node, word []automaton.Symbol) merge.Node {
	for _, s := range word {
		n = c.step(n, s)
	}
	return n
}

// labelled reports whether the sample labels a tested word followed by a suffix.
func (c *checker) labelled(x *prefix, z suffix) bool {
	n := c.nodes[x]
	for ; n != 0 && z != emptySuffix; z = c.suffixes.cells[z].rest {
		n = c.step(n, c.suffixes.cells[z].symbol)
	}
	return n != 0 && c.tree.Label(n) != automaton.None
}

// findAbsent finds the kernel's words that the learner's tree would lack, or leave unlabelled.
func (c *checker) findAbsent() {
	inTree := make([]bool, c.tree.Nodes())
	for example, path := range c.tree.Paths() {
		for _, n := range path {
			inTree[n] = inTree[n] || c.Learner == order.RPNI || example.Label == automaton.Accept
		}
	}
	for _, v := range c.tested {
		switch z := c.presence(v); {
		case z == automaton.None:
		case z == emptySuffix && !c.labelled(v, z):
			c.note(Gap{Lack: Unlabelled, Word: v.key.Word}, z, v)
		case !inTree[c.nodes[v]]:
			c.note(Gap{Lack: Unreached, Word: v.key.Word}, z, v)
		}
	}
}

// findUnseparated searches the tree only for pairs in which a word lacks one of
// the suffixes that New would give it.
func (c *checker) findUnseparated(ctx context.Context) error {
	doubtful := slices.DeleteFunc(slices.Clone(c.access), c.hasAllSuffixes)
	for _, v := range c.tested {
		if err := c.grow(ctx, c.Missing.Len()); err != nil {
			return err
		}
		others := c.access
		if c.hasAllSuffixes(v) {
			others = doubtful
		}
		for _, u := range others {
			// Two access words make one pair, which the later one checks.
			if c.ranks[u.state] > c.ranks[v.state] && (v.access || c.lean) {
				break
			}
			if err := ctx.Err(); err != nil {
				return err
			}
			if u.state != v.state && !c.tree.Separated(c.nodes[u], c.nodes[v]) {
				c.note(Gap{Lack: Unseparated, Word: v.key.Word, Other: u.key.Word}, c.separators.between(u.state, v.state), v, u)
			}
		}
	}
	return ctx.Err()
}

func (c *checker) hasAllSuffixes(x *prefix) bool {
	for z := range c.suffixesOf(x) {
		if !c.labelled(x, z) {
			return false
		}
	}
	return true
}
