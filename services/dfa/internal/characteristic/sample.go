// Package characteristic makes and checks characteristic samples: those of
// which every superset makes a learner return the target's minimal automaton.
//
// Both RPNI learners take words up in a given order, and go right as long as no
// word can be merged with the access word of another state. So a sample needs
// each word that may come up (a tested word), and for each such word v and access
// word u of another state a suffix z with different labels on uz and vz.
//
// In the paper's names, the access words are SP, the kernel is SN, and the
// tested words are ESN. For rpni the tested words are just the kernel, but of
// the complete automaton, since negatives add nodes to its tree.
//
// rpni tries red nodes in the order of their promotion, so it never offers a word
// to a state that came after the word's own. A sample that would be huge leaves
// those pairs out: it is lean. That matters most for the dead state, which comes
// early and is reached by nearly all extensions in a sparse machine.
package characteristic

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/order"
)

// The default limits.
const (
	DefaultMaxExamples = 10_000_000
	DefaultMaxWords    = 50_000
)

// symbolsPerExample is how many symbols a sample may have for each example that
// MaxExamples allows. The default then admits any 1,000 states on two symbols.
const symbolsPerExample = 512

// A sample for rpni is lean if it would otherwise pass one of these sizes, about
// which it gets slow to write and to learn from.
const leanExamples, leanSymbols = 1_000_000, 64_000_000

// Options say whom a sample is for. A limit of 0 is the default one.
type Options struct {
	Learner     order.Learner
	Order       order.Order
	MaxStates   int // in determinising the target
	MaxExamples int // counted before repeats are dropped
	MaxWords    int // tested words outside the kernel, of which there can be exponentially many
}

// plan is what a characteristic sample of a target must hold.
type plan struct {
	Options
	target      *automaton.Automaton // minimal; complete if it is an acceptor
	suffixes    *suffixTable
	separators  separators
	completions []suffix
	root        *prefix
	access      []*prefix // in the order in which they come up
	ranks       []int     // by state: the place of its access word; last if it has none
	tested      []*prefix
	lean        bool
	bytes       int64 // of the prefixes
	growth      budget.Growth
}

func newPlan(ctx context.Context, target *automaton.Automaton, options Options) (*plan, error) {
	p := &plan{Options: options, suffixes: newSuffixTable()}
	p.MaxExamples = cmp.Or(p.MaxExamples, DefaultMaxExamples)
	p.MaxWords = cmp.Or(p.MaxWords, DefaultMaxWords)
	verdict := p.Order.Judge(p.Learner, len(target.Alphabet))
	if p.Learner == order.Quotient && target.Kind != automaton.Acceptor {
		return nil, fault.Invalidf("rpni-quotient learns acceptors, and the model is %s", target.Kind.Phrase())
	}
	if !verdict.Identifies {
		return nil, fault.Invalidf("no characteristic sample is known, since %s", verdict.Summary)
	}
	var err error
	p.target, err = target.Minimal(ctx, cmp.Or(p.MaxStates, automaton.DefaultStateLimit))
	if err != nil {
		return nil, err
	}
	if p.target.Kind == automaton.Acceptor {
		p.target, err = p.target.Complete(ctx)
		if err != nil {
			return nil, err
		}
	}
	p.completions = completions(p.target, p.suffixes)
	if err := p.explore(ctx, p.Learner == order.Quotient && !verdict.Monotone); err != nil {
		return nil, err
	}
	if err := p.separate(ctx); err != nil {
		return nil, err
	}
	p.lean = p.Learner == order.RPNI && !p.fits(leanExamples, leanSymbols)
	return p, nil
}

// rivals returns the access words that a tested word must be told from, unless
// they reach its own state.
func (p *plan) rivals(v *prefix) []*prefix {
	if p.lean && !v.access {
		return p.access[:p.ranks[v.state]]
	}
	return p.access
}

// suffixesOf yields the suffixes that tell a tested word from its rivals.
func (p *plan) suffixesOf(v *prefix) iter.Seq[suffix] {
	return p.separators.of(v.state, len(p.rivals(v)))
}

// trivial reports whether the target accepts nothing, or has no output. Then so
// does every learner's result, whatever the sample.
func (p *plan) trivial() bool { return p.completions[0] == automaton.None }

func (p *plan) separate(ctx context.Context) error {
	p.ranks = slices.Repeat([]int{len(p.access)}, p.target.States())
	for rank, u := range p.access {
		p.ranks[u.state] = rank
	}
	if total(p.target) {
		p.separators = newSplitTree(p.target, p.ranks, p.suffixes)
		return nil
	}
	pairs, err := newPairTable(ctx, p.target, p.ranks, p.suffixes)
	if err != nil {
		return err
	}
	for i, v := range p.access {
		for _, u := range p.access[:i] {
			if pairs.between(u.state, v.state) == automaton.None {
				return fault.Invalidf("the model has no characteristic sample: some outputs are unknown, and the states after %q and after %q "+
					"agree wherever both have one, so no example can keep them apart", p.text(u), p.text(v))
			}
		}
	}
	p.separators = pairs
	return nil
}

func (p *plan) text(x *prefix) string {
	return strings.Join(automaton.Names(p.target.Alphabet, x.key.Word), " ")
}

// total reports whether a deterministic machine says something of every word.
func total(a *automaton.Automaton) bool {
	if len(a.Edges) < a.States()*len(a.Alphabet) {
		return false
	}
	if a.Kind == automaton.Mealy {
		return !slices.ContainsFunc(a.Edges, func(e automaton.Edge) bool { return e.Output == automaton.None })
	}
	return !slices.Contains(a.Labels, automaton.None)
}

func (p *plan) tooLarge() error {
	return fault.Limitf("the characteristic sample of %d states and %d symbols is too large for the limit of %d examples, which also bounds their length (--max-size)",
		p.target.States(), len(p.target.Alphabet), p.MaxExamples)
}

// fits measures the sample, repeats included, before any of it is made.
func (p *plan) fits(examples, symbols int) bool {
	for _, v := range p.tested {
		for z := range p.suffixesOf(v) {
			examples = examples - 1
			symbols = symbols - len(v.key.Word) - int(p.suffixes.cells[z].length)
		}
		if examples < 0 || symbols < 0 {
			return false
		}
	}
	return true
}

func (p *plan) checkSize() error {
	if !p.fits(p.MaxExamples, p.MaxExamples*symbolsPerExample) {
		return p.tooLarge()
	}
	return nil
}

// Sample is a set of words, to be labelled by Target.
type Sample struct {
	Target   *automaton.Automaton
	suffixes *suffixTable
	words    []splitWord
	has      map[splitWord]bool
}

// splitWord is a prefix followed by a suffix.
type splitWord struct {
	prefix *prefix
	suffix suffix
}

func (p *plan) newSample() *Sample {
	return &Sample{Target: p.target, suffixes: p.suffixes, has: map[splitWord]bool{}}
}

// add adds a word once. It makes the prefix as long as it can, which leaves
// each word only one form.
func (s *Sample) add(x *prefix, z suffix) {
	for z != emptySuffix {
		cell := s.suffixes.cells[z]
		child := x.child(cell.symbol)
		if child == nil {
			break
		}
		x, z = child, cell.rest
	}
	if word := (splitWord{x, z}); !s.has[word] {
		s.has[word] = true
		s.words = append(s.words, word)
	}
}

// Len counts the words.
func (s *Sample) Len() int { return len(s.words) }

// Words yields the words in a slice that it reuses.
func (s *Sample) Words() iter.Seq[[]automaton.Symbol] {
	return func(yield func([]automaton.Symbol) bool) {
		var word []automaton.Symbol
		for _, w := range s.words {
			word = s.suffixes.appendTo(append(word[:0], w.prefix.key.Word...), w.suffix)
			if !yield(word) {
				return
			}
		}
	}
}

// New returns a characteristic sample of any machine.
func New(ctx context.Context, target *automaton.Automaton, options Options) (*Sample, error) {
	p, err := newPlan(ctx, target, options)
	if err != nil {
		return nil, err
	}
	return p.sample(ctx)
}

func (p *plan) sample(ctx context.Context) (*Sample, error) {
	if err := p.checkSize(); err != nil {
		return nil, err
	}
	s := p.newSample()
	if p.trivial() && p.Learner == order.Quotient {
		s.add(p.root, emptySuffix) // no example is needed, but an empty file looks like a mistake
		return s, nil
	}
	for _, v := range p.tested {
		if z := p.presence(v); z != automaton.None {
			s.add(v, z)
		}
		for z := range p.suffixesOf(v) {
			s.add(v, z)
		}
		if err := p.grow(ctx, s.Len()); err != nil {
			return nil, err
		}
	}
	// With a positive behind each live state, no consistent automaton is smaller
	// even when trimmed, so a learner that prefers the smaller cannot stray either.
	for _, u := range p.access {
		if z := p.completions[u.state]; z != automaton.None {
			s.add(u, z)
		}
	}
	return s, nil
}

// grow reserves memory for the plan and for so many words of a sample, and lets others run.
func (p *plan) grow(ctx context.Context, words int) error {
	const bytesPerWord = 100
	return cmp.Or(p.growth.To(ctx, p.bytes+bytesPerWord*int64(words)), work.Yield(ctx))
}

// presence returns the suffix that brings a tested word into the learner's tree
// with its label, or None if the word need not be there.
func (p *plan) presence(v *prefix) suffix {
	switch {
	case !v.kernel:
		return automaton.None
	case p.Learner == order.RPNI && p.target.Run(v.key.Word) != automaton.None:
		return emptySuffix
	}
	return p.completions[v.state]
}
