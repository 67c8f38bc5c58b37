package suffix

import (
	"context"
	"math"

	"github.com/conjecture-lab/conjecture/internal/work"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// A sample is too large if it has more symbols, more distinct suffixes, or more
// pairs of a suffix and a symbol of the alphabet.
const maxText, maxSuffixes, maxCells = 1 << 21, 1 << 18, 1 << 22

// suffix numbers a suffix of the sample. Shorter ones come first.
type suffix = int32

const (
	absent suffix = iota // stands for any word that is no suffix of the sample
	empty
)

// fact says that a suffix leads to a label: it is the suffix, above one bit for the label.
type fact int32

func (f fact) suffix() suffix         { return suffix(f >> 1) }
func (f fact) label() automaton.Label { return automaton.Label(f & 1) }

// of returns the fact that another suffix leads to the same label.
func (f fact) of(s suffix) fact { return fact(s<<1) | f&1 }

// trie holds the suffixes of a sample. It never changes, so clones share it.
type trie struct {
	symbols int32
	splits  []split  // by suffix
	longer  []suffix // by suffix and symbol: the suffix with that symbol in front
	words   []fact
	counts  [][2]int32 // by suffix and label: the words that end in it
}

// split is a suffix as its first symbol and the rest.
type split struct {
	first automaton.Symbol
	rest  suffix
}

// newTrie returns nil if the sample is too large, or the context ends.
func newTrie(ctx context.Context, examples *sample.Snapshot) *trie {
	t := &trie{symbols: int32(max(len(examples.Alphabet()), 1))}
	// unread is what is left of a word, as its suffixes are entered.
	type unread struct{ word, from, to int32 }
	var (
		text    []automaton.Symbol
		pending []unread
	)
	t.add(split{})
	t.add(split{})
	for example := range examples.All() {
		if len(text)+len(example.Word) > maxText {
			return nil
		}
		pending = append(pending, unread{int32(len(t.words)), int32(len(text)), int32(len(text) + len(example.Word))})
		text = append(text, example.Word...)
		t.words = append(t.words, fact(example.Label).of(empty))
		t.counts[empty][example.Label]++
	}
	for len(pending) > 0 && work.Yield(ctx) == nil {
		longer := pending[:0]
		for _, u := range pending {
			if u.from == u.to {
				continue
			}
			u.to--
			f := t.words[u.word]
			cell := f.suffix()*t.symbols + text[u.to]
			if t.longer[cell] == absent {
				if len(t.splits) == maxSuffixes || len(t.longer) > maxCells {
					return nil
				}
				s := t.add(split{text[u.to], f.suffix()})
				t.longer[cell] = s
			}
			t.counts[t.longer[cell]][f.label()]++
			t.words[u.word] = f.of(t.longer[cell])
			longer = append(longer, u)
		}
		pending = longer
	}
	if ctx.Err() != nil {
		return nil
	}
	return t
}

func (t *trie) add(s split) suffix {
	t.splits = append(t.splits, s)
	t.counts = append(t.counts, [2]int32{})
	for range t.symbols {
		t.longer = append(t.longer, absent)
	}
	return suffix(len(t.splits) - 1)
}

// surprises returns, by suffix and label, the bits of evidence that two states are
// one if the suffix leads both to that label.
//
// Words that end alike tend to have one label even from different states, for in a
// random machine two runs join with a chance of one in its number of states at each
// step. So the share of a label among the words with a suffix is estimated from
// those words, and from that many imagined ones that follow the next shorter suffix.
// The two words that meet are left out.
func (t *trie) surprises(states float64) [][2]float64 {
	const meeting = 2
	shares := make([][2]float64, len(t.splits))
	bits := make([][2]float64, len(t.splits))
	for s, counts := range t.counts {
		for label, count := range counts {
			expected, imagined := shares[t.splits[s].rest][label], states
			if suffix(s) <= empty {
				expected = 1.0 / 2
				imagined = 2
			}
			same := float64(max(count-meeting, 0))
			shares[s][label] = (same + imagined*expected) / (same + float64(counts[1-label]) + imagined)
			bits[s][label] = -math.Log2(shares[s][label])
		}
	}
	return bits
}
