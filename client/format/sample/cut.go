package sample

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// A cell or a plain line does not say whether "open" is one symbol or four.
// The file does: if its words have spaces, those separate the symbols. So the
// first words are held back until the way to cut them is chosen, and a later
// word that contradicts the choice is an error.

// heldBytes bounds the words held back.
const heldBytes = 256 << 10

// splitList cuts a list as Python, NumPy or JSON print it: ['a', 'b'], ('a', 'b'), ['a' 'b'] or [0 1].
const splitList = "list"

var (
	listItem    = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`'[^']*'|"[^"]*"|[^,\s][^,]*`) })
	numberList  = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\[\s*\d+(\s+\d+)+\]$`) })
	quotedTuple = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^\(('.*',?)?\)$`) })
)

// entry is an example whose word is cut already, or is text.
type entry struct {
	line    int
	text    []byte
	split   string // how to cut it, if the name of its field says
	symbols [][]byte
	label   label
	outputs [][]byte
	// Outputs that are yet to be cut, and the name of their column.
	outputCell   []byte
	outputColumn string
}

func (e *entry) hasOutputs() bool { return len(e.outputs) > 0 || len(e.outputCell) > 0 }

type cutter struct {
	split   string // empty until it is chosen
	guessed bool
	held    []entry
	bytes   int
}

// EarlierFiles is what the files of a sample tell the next one: beside
// "open close", the word "open" is one symbol, whichever file it is in.
type EarlierFiles struct {
	named   bool   // some symbol has several characters
	spelled string // a file whose words were taken for characters, for want of spaces
}

// FilesWith stands for files, such as those in a study, that had these symbols.
func FilesWith(alphabet []string) *EarlierFiles {
	return &EarlierFiles{named: slices.ContainsFunc(alphabet, isLong)}
}

func (r *reader) tellLaterFiles() {
	r.Earlier.named = r.Earlier.named || r.named
	if r.cut.guessed && r.cut.split == SplitChars {
		r.Earlier.spelled = r.source.Name
	}
}

func isLong[T string | []byte](name T) bool { return utf8.RuneCountInString(string(name)) > 1 }

// seeName checks a new symbol against the way in which earlier files were cut.
func (r *reader) seeName(name string) error {
	if r.named || !isLong(name) {
		return nil
	}
	r.named = true
	if r.Earlier.spelled == "" || r.Earlier.spelled == r.source.Name {
		return nil
	}
	return fmt.Errorf("%s is one symbol here, but the words of %s have no spaces and were cut into characters: "+
		"use --split spaces if each of those is one symbol too, or else --split chars", text.Quote(name), r.Earlier.spelled)
}

// addText adds a word that is yet to be cut into symbols.
func (r *reader) addText(line int, word []byte, l label) error {
	return r.add(&entry{line: line, text: word, label: l})
}

func (r *reader) add(e *entry) error {
	c := &r.cut
	if cmp.Or(e.split, c.split) != SplitChars || c.guessed {
		e.text = plainSpaces(e.text)
		e.outputCell = plainSpaces(e.outputCell)
	}
	if c.split != "" || len(c.held) == 0 && (e.split != "" || len(trim(e.text)) <= 1) {
		return r.addNow(e)
	}
	kept := *e
	kept.text = bytes.Clone(e.text)
	kept.symbols = cloneAll(e.symbols)
	kept.outputs = cloneAll(e.outputs)
	kept.outputCell = bytes.Clone(e.outputCell)
	c.held = append(c.held, kept)
	c.bytes += len(e.text) + len(e.outputCell) + 1
	if c.bytes < heldBytes {
		return nil
	}
	return r.release()
}

func cloneAll(names [][]byte) (clones [][]byte) {
	for _, name := range names {
		clones = append(clones, bytes.Clone(name))
	}
	return clones
}

// release chooses how to cut words, and adds those that were held back.
func (r *reader) release() error {
	held := r.cut.held
	if len(held) == 0 {
		return nil
	}
	split, err := r.chooseSplit(held)
	if err != nil {
		return err
	}
	r.cut = cutter{split: split, guessed: true}
	r.namedOutputs = r.namedOutputs || slices.ContainsFunc(held, func(e entry) bool {
		return r.showsNamedOutputs(e.outputCell, utf8.RuneCount(trim(e.text))+len(e.symbols))
	})
	for i := range held {
		if err := r.addNow(&held[i]); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) addNow(e *entry) error {
	if err := r.appendEntry(e); err != nil {
		return r.at(e.line, err)
	}
	return r.end(e.line, e.label)
}

func (r *reader) appendEntry(e *entry) error {
	word, split := e.text, cmp.Or(e.split, r.cut.split)
	guessed := r.cut.guessed && e.split == ""
	if split == "" || guessed {
		word = trim(word)
	}
	if split == SplitChars && guessed && bytes.IndexByte(word, ' ') >= 0 {
		if r.Model == nil {
			return errors.New("the first word with a space: use --split spaces if spaces separate symbols, or else --split chars")
		}
		if !slices.Contains(r.Model.Alphabet, " ") {
			split = SplitSpaces
		}
	}
	var err error
	if e.hasOutputs() {
		err = r.symbolsOf(word, split, false)
	} else {
		err = r.word(word, split, false)
	}
	if err == nil {
		err = each(e.symbols, r.symbol)
	}
	if err == nil {
		err = each(e.outputs, r.output)
	}
	if err == nil && len(e.outputCell) > 0 {
		err = r.cutOutputs(e.outputCell, e.outputColumn, split)
	}
	return err
}

// word appends a word, which for a Mealy machine may hold the outputs too.
func (r *reader) word(word []byte, split string, attributes bool) error {
	if r.mealy() && split == SplitSpaces {
		return r.steps(trim(word), attributes)
	}
	return r.symbolsOf(word, split, attributes)
}

func (r *reader) symbolsOf(word []byte, split string, attributes bool) error {
	if split == SplitSpaces {
		return r.spaced(trim(word), attributes)
	}
	if split != SplitChars && split != "" {
		return each(cutAt(word, split), r.symbol)
	}
	if r.knownCharacters(word) {
		return nil
	}
	for character := range bytes.SplitSeq(word, nil) {
		if err := r.symbol(character); err != nil {
			return err
		}
	}
	return nil
}

func each(names [][]byte, add func(name []byte) error) error {
	for _, name := range names {
		if err := add(name); err != nil {
			return err
		}
	}
	return nil
}

// cutAt cuts a word in any of the ways that Options.Split names.
func cutAt(word []byte, split string) (names [][]byte) {
	switch split {
	case SplitChars, "":
		return bytes.Split(word, nil)
	case SplitSpaces:
		for rest := trim(word); len(rest) > 0; {
			var name []byte
			name, rest = nextToken(rest)
			names = append(names, name)
		}
	case splitList:
		list := trim(word)
		items := bytes.TrimSuffix(bytes.TrimPrefix(list, []byte("[")), []byte("]"))
		if numberList().Match(list) {
			return bytes.Fields(items)
		}
		if quotedTuple().Match(list) {
			items = list[1 : len(list)-1]
		}
		for _, name := range listItem().FindAll(items, -1) {
			names = append(names, bytes.Trim(trim(name), `'"`))
		}
	default:
		for name := range bytes.SplitSeq(word, []byte(split)) {
			if len(trim(word)) > 0 {
				names = append(names, trim(name))
			}
		}
	}
	return names
}

func (r *reader) chooseSplit(held []entry) (string, error) {
	var words []string
	for _, e := range held {
		if word := trim(e.text); len(word) > 0 {
			words = append(words, string(word))
		}
	}
	if areLists(words) {
		return splitList, nil
	}
	if separator := likelySeparator(words); separator != "" && !r.modelHas(separator) {
		return "", r.source.Errorf(0, "it is not clear whether %q separates symbols: use --split '%s' if so, or else --split chars", separator, separator)
	}
	spaced := slices.IndexFunc(held, func(e entry) bool { return bytes.ContainsAny(trim(e.text), " \t") })
	switch {
	case r.mealy() && !held[0].hasOutputs() && slices.ContainsFunc(words, func(w string) bool { return strings.Contains(w, "/") }):
		return SplitSpaces, nil
	case slices.ContainsFunc(r.Model.GetAlphabet(), isLong), r.Earlier.named && spaced < 0:
		return SplitSpaces, nil
	case r.Model != nil || spaced < 0:
		return SplitChars, nil
	case mostlyStrays(words):
		return "", r.source.Errorf(held[spaced].line, "few words have a space as this one does: "+
			"use --split spaces if spaces separate symbols, or else --split chars")
	}
	return SplitSpaces, nil
}

func (r *reader) modelHas(symbol string) bool {
	return slices.Contains(r.Model.GetAlphabet(), symbol)
}

func areLists(words []string) bool {
	plainly := false // and not words of a language of brackets
	for _, w := range words {
		bracketed := len(w) >= 2 && w[0] == '[' && w[len(w)-1] == ']' && !strings.ContainsAny(w[1:len(w)-1], "[]")
		if !bracketed && !quotedTuple().MatchString(w) {
			return false
		}
		plainly = plainly || strings.ContainsAny(w, `,'"`) || numberList().MatchString(w)
	}
	return plainly
}

// likelySeparator returns a mark that cuts the words into a few recurring names.
func likelySeparator(words []string) string {
	for _, separator := range []string{",", ";", "|", "->", ">"} {
		names, cut, total := map[string]bool{}, 0, 0
		for _, word := range words {
			if strings.Contains(word, separator) {
				cut++
			}
			for _, name := range cutAt([]byte(word), separator) {
				names[string(name)] = true
				total++
			}
		}
		if 3*cut >= len(words) && 2*len(names) <= total && !names[""] {
			return separator
		}
	}
	return ""
}

// mostlyStrays reports whether cutting at spaces would make more symbols that
// only ever stand alone than words of several symbols.
func mostlyStrays(words []string) bool {
	alone := map[string]bool{}
	inCompany := map[string]bool{}
	several := 0
	for _, word := range words {
		names := cutAt([]byte(word), SplitSpaces)
		if len(names) == 1 {
			alone[word] = true
			continue
		}
		several++
		for _, name := range names {
			inCompany[string(name)] = true
		}
	}
	strays := 0
	for word := range alone {
		if !inCompany[word] && isLong(word) {
			strays++
		}
	}
	return strays > several
}
