package anneal

// Nearly all the time goes into running words through tables. Each step waits for
// a load that depends on the one before, so four words are run side by side.

import (
	"github.com/conjecture-lab/conjecture/services/dfa/internal/corpus"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/table"
)

const (
	lanes = 4
	// padding is a symbol that leads every state to itself, and noLabel an empty lane's label.
	padding = corpus.MaxSymbols
	noLabel = corpus.MaxLabels
	cells   = (corpus.MaxSymbols + 1) * MaxStates
	// Each part of the corpus ends at four times the words of the one before, and none before this.
	fewestWords = 50
)

// group is some words of about one length. A row has the next symbol of each, times MaxStates.
type group struct {
	rows   [][lanes]uint16
	labels [lanes]uint8
}

type part struct {
	groups []group
	words  int
}

type runner struct {
	parts  []part
	next   [cells]uint8 // by symbol, then state
	counts [MaxStates][noLabel + 1]int
}

func newRunner(c *corpus.Corpus) (r runner) {
	for q := range MaxStates {
		r.next[padding*MaxStates+q] = uint8(q)
	}
	for order := corpus.Indices(len(c.Words)); len(order) > 0; {
		cut := len(order) / 4
		if cut < fewestWords {
			cut = 0
		}
		r.parts = append([]part{newPart(c, order[cut:])}, r.parts...)
		order = order[:cut]
	}
	return r
}

func newPart(c *corpus.Corpus, words []int) part {
	p := part{words: len(words)}
	corpus.ByLength(c.Words, words)
	for ; len(words) > 0; words = words[min(lanes, len(words)):] {
		members := words[:min(lanes, len(words))]
		g := group{rows: make([][lanes]uint16, len(c.Words[members[len(members)-1]]))}
		for lane := range lanes {
			var word []uint8
			g.labels[lane] = noLabel
			if lane < len(members) {
				word = c.Words[members[lane]]
				g.labels[lane] = c.Labels[members[lane]]
			}
			for i := range g.rows {
				g.rows[i][lane] = padding * MaxStates
				if i < len(word) {
					g.rows[i][lane] = uint16(word[i]) * MaxStates
				}
			}
		}
		p.groups = append(p.groups, g)
	}
	return p
}

func (r *runner) load(t *table.Table) {
	var columns [corpus.MaxSymbols]*[MaxStates]uint8
	for symbol, class := range t.Class {
		column := (*[MaxStates]uint8)(r.next[symbol*MaxStates:])
		if columns[class] != nil {
			*column = *columns[class]
			continue
		}
		columns[class] = column
		for q, next := range t.Next[class] {
			column[q] = uint8(next)
		}
	}
}

// count adds each word of a part to the counts of its last state, and returns the work.
func (r *runner) count(p part) int {
	rows := 0
	for i := range p.groups {
		g := &p.groups[i]
		var a, b, c, d uint8
		for j := range g.rows {
			row := &g.rows[j]
			a = r.next[(uint(row[0])+uint(a))%cells]
			b = r.next[(uint(row[1])+uint(b))%cells]
			c = r.next[(uint(row[2])+uint(c))%cells]
			d = r.next[(uint(row[3])+uint(d))%cells]
		}
		for lane, q := range [lanes]uint8{a, b, c, d} {
			r.counts[q][g.labels[lane]]++
		}
		rows += len(g.rows) + 2
	}
	return rows / 3
}

// run returns the state in which a word ends.
func (r *runner) run(word []uint8) (q uint8) {
	for _, symbol := range word {
		q = r.next[(uint(symbol)*MaxStates+uint(q))%cells]
	}
	return q
}
