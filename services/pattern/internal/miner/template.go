package miner

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// symbol is a gap, or the number of a token in a lexicon.
type symbol int32

const (
	gap      symbol = iota // for a value
	optional               // for a value or for nothing
)

func (s symbol) isGap() bool { return s <= optional }

// sort is what a token is made of.
type sort uint8

const (
	gapSort sort = iota
	wordSort
	letterSort // one letter of a script without spaces
	spaceSort
	markSort // one punctuation mark
)

type token struct {
	text    string
	sort    sort
	role    role
	weight  float64 // of a word
	closer  symbol  // of a bracket or quote; otherwise a gap
	isQuote bool
}

func (t *token) isSpace() bool { return t.sort == spaceSort }

// lexicon numbers tokens. Numbers depend on the order of arrival, so they never break ties.
type lexicon struct {
	tokens  []token
	numbers map[string]symbol
	single  [128]symbol // for tokens of one ASCII byte
}

func newLexicon() *lexicon {
	return &lexicon{tokens: make([]token, optional+1), numbers: map[string]symbol{}}
}

func (x *lexicon) intern(text string, s sort) symbol {
	short := len(text) == 1 && int(text[0]) < len(x.single)
	if short && x.single[text[0]] != gap {
		return x.single[text[0]]
	}
	number, known := x.numbers[text]
	if !known {
		t := token{text: text, sort: s}
		if s == wordSort {
			t.role, t.weight = roleOf(text), wordWeight(text)
		}
		number = symbol(len(x.tokens))
		x.tokens, x.numbers[text] = append(x.tokens, t), number
		if s == markSort {
			x.pair(number)
		}
	}
	if short {
		x.single[text[0]] = number
	}
	return number
}

// pair records what a new mark opens, if anything.
func (x *lexicon) pair(mark symbol) {
	text := x.tokens[mark].text
	if closer := cmp.Or(brackets[text], quotes[text]); closer != "" {
		number := x.intern(closer, markSort)
		x.tokens[mark].closer, x.tokens[mark].isQuote = number, quotes[text] != ""
	}
}

// at returns the token at a place among symbols. Outside them, it is an empty space.
func (x *lexicon) at(symbols []symbol, i int) *token {
	if i < 0 || i >= len(symbols) {
		return &outside
	}
	return &x.tokens[symbols[i]]
}

var outside = token{sort: spaceSort}

// template is a pattern as a sequence of tokens and gaps. No two gaps are adjacent.
type template struct {
	symbols []symbol
	// split says that the tokens are the parts of a name, such as a path, rather than the words of a message.
	split bool
}

// push appends symbols, and makes one gap of adjacent ones.
func push(symbols []symbol, more ...symbol) []symbol {
	for _, s := range more {
		if last := len(symbols) - 1; last >= 0 && s.isGap() && symbols[last].isGap() {
			symbols[last] = min(symbols[last], s)
		} else {
			symbols = append(symbols, s)
		}
	}
	return symbols
}

// templateSet is a list of distinct templates.
type templateSet struct {
	list   []template
	places map[string]int
	key    []byte
}

// add copies a template into the list, unless it is there already, and returns its place.
func (set *templateSet) add(t template) int {
	set.key = appendKey(set.key[:0], t.symbols)
	if place, known := set.places[string(set.key)]; known {
		set.list[place].split = set.list[place].split && t.split
		return place
	}
	if set.places == nil {
		set.places = map[string]int{}
	}
	set.places[string(set.key)] = len(set.list)
	set.list = append(set.list, template{slices.Clone(t.symbols), t.split})
	return len(set.list) - 1
}

func appendKey(key []byte, symbols []symbol) []byte {
	for _, s := range symbols {
		key = binary.AppendUvarint(key, uint64(s))
	}
	return key
}

// fit widens a template's gaps as far as the wanted unit and class need.
func (x *lexicon) fit(t template, o *Options) template {
	if o.NonErasing {
		t.symbols = x.withoutOptional(t.symbols)
	}
	t.symbols = x.withoutDigitEdges(t.symbols)
	if o.Unit == pattern.Token {
		t.symbols = x.wholeFields(t.symbols)
	}
	return t
}

// render makes a template a pattern of the wanted unit and class that matches at least as much.
func (x *lexicon) render(t template, o *Options) pattern.Pattern {
	b := pattern.Builder{Unit: o.Unit}
	var text []byte // since the last gap
	for _, s := range x.fit(t, o).symbols {
		text = append(text, x.tokens[s].text...)
		if !s.isGap() {
			continue
		}
		b.Constant(string(text))
		text = text[:0]
		if s == optional || o.Erasing {
			b.Gap(0)
		} else {
			b.Gap(1)
		}
	}
	b.Constant(string(text))
	return b.Pattern()
}

// withoutDigitEdges makes each gap take in the tokens that touch it with a
// digit, since such a digit could match part of a witness's mark.
func (x *lexicon) withoutDigitEdges(symbols []symbol) []symbol {
	out := make([]symbol, 0, len(symbols))
	for _, s := range symbols {
		if x.at(out, len(out)-1).sort == gapSort && classAt(x.tokens[s].text, 0) == digit {
			s = gap
		}
		for s.isGap() {
			before := x.at(out, len(out)-1).text
			if classAt(before, len(before)-1) != digit {
				break
			}
			out, s = out[:len(out)-1], gap
		}
		out = push(out, s)
	}
	return out
}

// withoutOptional makes each optional gap take in the nearest token that is not a space.
func (x *lexicon) withoutOptional(symbols []symbol) []symbol {
	var out []symbol
	for i := 0; i < len(symbols); i++ {
		if symbols[i] != optional {
			out = push(out, symbols[i])
			continue
		}
		before := len(out)
		for before > 0 && x.tokens[out[before-1]].sort == spaceSort {
			before--
		}
		if before > 0 {
			out = push(out[:before-1], gap)
			continue
		}
		for i < len(symbols) && (symbols[i] == optional || x.tokens[symbols[i]].sort == spaceSort) {
			i++
		}
		out = push(out, gap)
	}
	return out
}

// wholeFields widens each gap to the spaces around it.
func (x *lexicon) wholeFields(symbols []symbol) []symbol {
	var out []symbol
	for start := 0; start < len(symbols); {
		end := start + 1
		for x.at(symbols, start).sort != spaceSort && x.at(symbols, end).sort != spaceSort {
			end++
		}
		if field := symbols[start:end]; len(field) > 1 && slices.ContainsFunc(field, symbol.isGap) {
			out = append(out, gap)
		} else {
			out = append(out, field...)
		}
		start = end
	}
	return out
}
