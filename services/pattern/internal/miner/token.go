package miner

import (
	"cmp"
	"encoding/binary"
	"slices"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// kind is what a token is made of.
type kind uint8

const (
	variableKind kind = iota
	wordKind
	letterKind // one letter of a script without spaces
	spaceKind
	markKind // punctuation
)

// token is a constant or a variable of a template.
type token struct {
	id    int32 // of a constant in the lexicon, or 0 for a variable
	name  int32 // a word to name a variable by, such as its role in a header or the blk of blk_17, or 0
	typ   pattern.Type
	flags flags
	// fillings is about how many distinct texts the variable was made for.
	fillings uint8
}

type flags uint8

const (
	optional     flags = 1 << iota // the variable may be empty
	strict                         // it must have its type
	paddedBefore                   // spaces or colour codes may come before the constant
	paddedAfter                    // or after it
)

func (t token) isVariable() bool { return t.id == 0 }
func (t token) is(f flags) bool  { return t.flags&f != 0 }

var (
	anyText = token{typ: pattern.Text}
	blank   = token{typ: pattern.Blank, flags: optional | strict}
)

// unify returns a token for what two of the same id stand for.
func unify(a, b token) token {
	bothStrict := a.flags & b.flags & strict
	a.flags = (a.flags|b.flags)&^strict | bothStrict
	a.fillings = max(a.fillings, b.fillings)
	if a.name != b.name {
		a.name = 0
	}
	both := func(types ...pattern.Type) bool {
		return slices.Contains(types, a.typ) && slices.Contains(types, b.typ)
	}
	switch {
	case a.typ == b.typ:
	case both(pattern.Number, pattern.ID):
		a.typ = pattern.ID
	case a.is(strict) && both(pattern.Number, pattern.Level, pattern.Word, pattern.Values):
		a.typ = pattern.Word
	default:
		a.typ = pattern.Text
		a.flags &^= strict
	}
	return a
}

// push appends tokens, and makes one variable of adjacent ones, unless both are strict.
func push(tokens []token, more ...token) []token {
	for _, t := range more {
		for n := len(tokens); n > 0 && t.isVariable() && tokens[n-1].isVariable(); n-- {
			last := tokens[n-1]
			if last.typ != pattern.Blank && t.typ != pattern.Blank && last.is(strict) && t.is(strict) {
				break
			}
			tokens = tokens[:n-1]
			if t.typ == pattern.Blank {
				t = last
			} else if last.typ != pattern.Blank {
				t = token{typ: pattern.Text, flags: last.flags & t.flags & optional}
			}
		}
		tokens = append(tokens, t)
	}
	return tokens
}

// appendKey spells the constants of some tokens, and the places of their variables.
func appendKey(key []byte, tokens []token) []byte {
	for _, t := range tokens {
		key = binary.AppendUvarint(key, uint64(t.id))
	}
	return key
}

func isVariable(tokens []token) bool { return len(tokens) == 1 && tokens[0].isVariable() }

func sameIDs(a, b []token) bool {
	return slices.EqualFunc(a, b, func(s, t token) bool { return s.id == t.id })
}

// entry is what is known of a constant.
type entry struct {
	text   string
	kind   kind
	role   english.Role
	class  class // of a word
	closer int32 // of a bracket or quote

	// The log's own evidence.
	messages int  // that have the word as a constant
	choices  int  // families in which it is one of several words that fill the hole
	wasValue bool // a variable has been made for it
}

// closers gives the mark that closes each bracket and quote.
var closers = map[string]string{
	"(": ")", "[": "]", "{": "}", "<": ">", "（": "）", "【": "】",
	`"`: `"`, "'": "'", "`": "`", "“": "”", "‘": "’", "«": "»", "「": "」",
}

// lexicon numbers constants in the order of their arrival, which is that of the sorted exemplars.
type lexicon struct {
	entries []entry
	ids     map[string]int32
	single  [128]int32 // for constants of one ASCII byte
}

func newLexicon() *lexicon { return &lexicon{entries: make([]entry, 1), ids: map[string]int32{}} }

func (x *lexicon) constant(text string, k kind) token {
	short := len(text) == 1 && int(text[0]) < len(x.single)
	if short && x.single[text[0]] != 0 {
		return token{id: x.single[text[0]]}
	}
	id, known := x.ids[text]
	if !known {
		id = int32(len(x.entries))
		x.ids[text] = id
		e := entry{text: text, kind: k}
		if k == wordKind {
			e.role = english.RoleOf(text)
			e.class = classOf(text, e.role)
		}
		x.entries = append(x.entries, e)
		if closer := closers[text]; closer != "" {
			closing := x.constant(closer, markKind)
			x.entries[id].closer = closing.id
		}
	}
	if short {
		x.single[text[0]] = id
	}
	return token{id: id}
}

// at returns the entry of the token at a place. Outside the tokens, it is an empty space.
func (x *lexicon) at(tokens []token, i int) *entry {
	if i < 0 || i >= len(tokens) {
		return &outside
	}
	return &x.entries[tokens[i].id]
}

var outside = entry{kind: spaceKind}

func (x *lexicon) has(tokens []token, k kind) bool {
	return slices.ContainsFunc(tokens, func(t token) bool { return x.entries[t.id].kind == k })
}

// message is the template of what follows a header.
type message struct {
	tokens  []token
	layouts []int32 // of the headers that it came with, sorted
	// isName says that the tokens are the parts of a name, such as a file's, rather than the words of a sentence.
	isName bool
}

// messageSet is a list of messages with distinct constants.
type messageSet struct {
	list   []*message
	places map[string]int
	key    []byte
}

// add copies a message into the list, or unifies it with its like, and returns its place.
func (set *messageSet) add(m message) int {
	set.key = appendKey(set.key[:0], m.tokens)
	place, known := set.places[string(set.key)]
	if !known {
		if set.places == nil {
			set.places = map[string]int{}
		}
		set.places[string(set.key)] = len(set.list)
		set.list = append(set.list, &message{slices.Clone(m.tokens), slices.Clone(m.layouts), m.isName})
		return len(set.list) - 1
	}
	old := set.list[place]
	for i, t := range m.tokens {
		if t != old.tokens[i] {
			old.tokens[i] = unify(old.tokens[i], t)
		}
	}
	old.layouts = union(old.layouts, m.layouts)
	old.isName = old.isName && m.isName
	return place
}

// union adds to one sorted set the members of another.
func union[T cmp.Ordered](set, more []T) []T {
	for _, member := range more {
		if i, found := slices.BinarySearch(set, member); !found {
			set = slices.Insert(set, i, member)
		}
	}
	return set
}
