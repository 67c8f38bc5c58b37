package positive

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/conjecture-lab/conjecture/internal/budget"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// A sample is taken for the language of all words once it holds every word up to
// a length that is at least tellTaleLength and admits at least tellTaleWords.
// Any complete presentation gets there and stays, whatever its order does to the
// frequencies. The price is the languages that differ only in longer words.
const (
	tellTaleLength = 3
	tellTaleWords  = 100
)

// manyWalks is the weight of a sample from which states are told apart more finely.
// In a smaller one the further states make the result reject too many new words.
const manyWalks = 10_000

// What learning takes at most, as measured on random words and on walks. Learners
// unfold a few nodes for each word.
const (
	bytesPerPrefix = 6
	bytesPerWord   = 800
)

// tree is the prefix tree of the positive examples, as their sorted list. It is
// never changed, so learners can share it.
type tree struct {
	alphabet []string
	prior    prior
	budget   *work.Meter
	words    []entry            // and one more, which ends the last
	symbols  []automaton.Symbol // of each word, those that the word before does not share: one for each prefix
	lengths  []length           // by length
	weighted bool               // some word weighs more than 1
	walks    bool               // many words end by chance, so that how often they stop tells states apart
}

// entry is a distinct positive word.
type entry struct {
	start, length int32
	shared        int32 // symbols in common with the word before
	// The words up to branchEnd share more with this one. The shortest of them all has so many symbols.
	branchEnd, shortest int32
	// The words before it have this weight, and occur so often.
	weightBefore, countBefore int64
}

func newTree(ctx context.Context, examples *sample.Snapshot, options Options) (*tree, error) {
	if examples.Kind() != automaton.Acceptor {
		return nil, fault.Invalidf("k-testable and alergia learn acceptors, not machines with outputs")
	}
	if err := examples.Sort(ctx); err != nil {
		return nil, err
	}
	prefixes := examples.Prefixes()
	if prefixes > math.MaxInt32 {
		return nil, fault.Limitf("the sample has %d distinct prefixes, and the limit is %d", prefixes, math.MaxInt32)
	}
	if err := budget.Need(ctx, int64(prefixes)*bytesPerPrefix+int64(examples.Len())*bytesPerWord); err != nil {
		return nil, err
	}
	t := &tree{alphabet: examples.Alphabet(), words: make([]entry, 0, examples.Len()+1), symbols: make([]automaton.Symbol, 0, prefixes)}
	t.budget = cmp.Or(options.Budget, work.NewMeter(ctx))
	meter := work.NewMeter(ctx)
	var count int64
	shared := 0 // with the last positive
	for example := range examples.All() {
		shared = min(shared, example.Shared)
		if example.Label == automaton.Accept {
			t.addWord(example, shared, count)
			count += int64(example.Count)
			shared = len(example.Word)
		}
		if !meter.Spend(len(example.Word)) {
			return nil, meter.Err()
		}
	}
	t.words = append(t.words, entry{start: int32(len(t.symbols)), countBefore: count})
	t.findBranches()
	t.weigh(options.Drawn)
	t.walks = options.Drawn || t.weighted && t.words[t.len()].weightBefore >= manyWalks && t.hasLongTail()
	t.prior = newPrior(t)
	return t, ctx.Err()
}

func (t *tree) addWord(example *sample.Example, shared int, countBefore int64) {
	size := len(example.Word)
	t.words = append(t.words, entry{start: int32(len(t.symbols)), length: int32(size), shared: int32(shared), countBefore: countBefore})
	t.symbols = append(t.symbols, example.Word[shared:]...)
	t.lengths = append(t.lengths, make([]length, max(0, size+1-len(t.lengths)))...)
	l := &t.lengths[size]
	l.words++
	l.mostRepeats = max(l.mostRepeats, int64(example.Count))
}

func (t *tree) findBranches() {
	for i := t.len() - 1; i >= 0; i-- {
		w := &t.words[i]
		w.branchEnd = i + 1
		w.shortest = w.length
		for t.words[w.branchEnd].shared > w.shared {
			w.shortest = min(w.shortest, t.words[w.branchEnd].shortest)
			w.branchEnd = t.words[w.branchEnd].branchEnd
		}
	}
}

// len counts the distinct words.
func (t *tree) len() int32 { return int32(len(t.words) - 1) }

// small reports whether the tree has few prefixes: see fewNodes.
func (t *tree) small() bool { return len(t.symbols)+2 <= fewNodes }

// rest returns a word's symbols after a depth, which is no less than it shares.
func (t *tree) rest(word, depth int32) []automaton.Symbol {
	w := &t.words[word]
	return t.symbols[w.start+depth-w.shared : t.words[word+1].start]
}

func (t *tree) weight(word int32) int64 {
	return t.words[word+1].weightBefore - t.words[word].weightBefore
}

// length describes the distinct positives of one length.
type length struct {
	words       int
	mostRepeats int64
}

// weigh gives each word its weight as evidence, and adds the weights up.
//
// Random walks repeat their likeliest words, which is evidence. But samples are
// also joined, rerun and drawn from a pool, which is none, and that shows in
// repeats of long words. So a word weighs more than 1 only if it is more frequent
// than any in the longer half of the sample, unless the words are known to be drawn.
func (t *tree) weigh(drawn bool) {
	distinct, longer, unit := 0, 0, int64(1)
	for _, l := range t.lengths {
		distinct += l.words
	}
	for i := len(t.lengths) - 1; !drawn && 2*longer < distinct; i-- {
		longer += t.lengths[i].words
		unit = max(unit, t.lengths[i].mostRepeats)
	}
	for i := range t.len() {
		repeats := t.words[i+1].countBefore - t.words[i].countBefore
		weight := (repeats-1)/unit + 1
		t.words[i+1].weightBefore = t.words[i].weightBefore + weight
		t.weighted = t.weighted || weight > 1
	}
}

// hasLongTail reports whether under a tenth of the distinct words are over half as
// long as the longest. In a sample that was cut off at some length, most are.
func (t *tree) hasLongTail() bool {
	long := 0
	for _, l := range t.lengths[len(t.lengths)/2:] {
		long += l.words
	}
	return 10*long < int(t.len())
}

// holdsAllShortWords reports whether the sample has the tell-tale of the
// language of all words.
func (t *tree) holdsAllShortWords() bool {
	level, words := []*node{t.root()}, 0
	for length := 0; len(level) > 0; length++ {
		if slices.ContainsFunc(level, func(n *node) bool { return n.stops == 0 }) {
			return false
		}
		words += len(level)
		if length >= tellTaleLength && words >= tellTaleWords {
			return true
		}
		var next []*node
		for _, n := range level {
			next = slices.AppendSeq(next, t.children(n))
		}
		if len(next) < len(level)*len(t.alphabet) {
			return false
		}
		level = next
	}
	return false
}
