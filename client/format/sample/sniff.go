package sample

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format/text"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// sniffLines is how many lines are looked at to tell a format.
const sniffLines = 100

func (f Format) isTable() bool { return f == CSV || f == TSV || f == Events }

// contradicts reports whether a file that looks like f cannot be read as
// another format. Bare words are what anything unknown looks like.
func (f Format) contradicts(other Format) bool {
	akin := f == other || f.isTable() && other.isTable() || f == Abbadingo && other == FlexFringe
	return f != "" && !akin && (f != Lines || other == Signs)
}

// chooseFormat follows the flag, or else the extension unless the file is
// plainly something else.
func (r *reader) chooseFormat(plain Format) (Format, error) {
	if bytes.IndexByte(r.source.Head(), 0) >= 0 {
		return "", r.source.Errorf(0, "this is not UTF-8 text: save it as text or CSV, in UTF-8")
	}
	format := cmp.Or(r.Format, FormatOf(r.Ext))
	// An extension such as that of Abbadingo's own "train.7" says nothing.
	unknownExt := r.Ext != "" && r.Ext != ".txt"
	namesItself := plain == JSONL || plain == XES || plain.isTable() && r.hasHeader()
	if r.Format == "" && format == Signs && (unknownExt && plain != Lines || namesItself) {
		format = cmp.Or(plain, Signs)
	}
	if r.Machine == dfav1.Machine_MACHINE_UNSPECIFIED && r.Model == nil && !plain.isTable() && plain != JSONL {
		steps, others := r.countSteps()
		if steps > 0 && format == Abbadingo {
			return "", r.source.Errorf(0, "symbols have a slash: use --format flexfringe to drop what follows it, "+
				"--machine mealy if that is an output, or else --machine acceptor")
		}
		if steps > 0 && others == 0 && format == Signs && r.Labels == FromFile {
			return "", r.source.Errorf(0, "every symbol looks like input/output: use --machine mealy, or else --machine acceptor")
		}
	}
	if r.Format != "" {
		return r.Format, nil
	}
	if format == Signs && r.Columns != (Columns{}) {
		return CSV, nil
	}
	if format == Signs && plain == Lines && r.Labels != FromFile {
		return Lines, nil
	}
	if format == Signs && plain == Lines {
		return "", r.source.Errorf(0, "the lines do not start with labels such as + and -: "+
			"use --format lines if all words are positive, or --machine moore if each line starts with a class")
	}
	if plain.contradicts(format) {
		return "", r.source.Errorf(0, "this does not look like the format %s: use --format %s", format, plain)
	}
	if format == Signs && plain == "" && r.Labels != FromFile && r.acceptor() && len(r.headLines()) > 0 {
		return "", r.source.Errorf(0, "it is not clear whether each line starts with a label: "+
			"use --format signs if so, or else --format lines")
	}
	return format, nil
}

// headLines returns the first lines that are neither blank nor comments.
func (r *reader) headLines() (lines [][]byte) {
	for line := range bytes.Lines(r.source.Head()) {
		line = trim(plainSpaces(line))
		if !isComment(line) && len(lines) < sniffLines {
			lines = append(lines, line)
		}
	}
	return lines
}

// sniff returns the format that the file plainly has, if any.
func (r *reader) sniff() Format {
	lines := r.headLines()
	if len(lines) == 0 {
		if len(r.source.Head()) > 0 && r.Labels != FromFile {
			return Lines
		}
		return ""
	}
	first, _ := nextToken(lines[0])
	switch {
	case count(lines, startsWithSign) == len(lines) && (len(lines) > 1 || r.startsWithOnlyLabel(lines[0])): // even if the signs are symbols too
		return Signs
	case looksLikeJSON(lines[0]):
		return JSONL
	case bytes.HasPrefix(first, []byte("<?xml")):
		return XES
	case lines[0][0] == '>' && len(lines) > 1 && lines[1][0] != '>' && !r.modelHas(">"):
		return FASTA
	case r.looksLikeAbbadingo(lines):
		return Abbadingo
	case r.hasHeader() || r.looksLikeTable():
		if bytes.ContainsRune(lines[len(lines)-1], '\t') {
			return TSV
		}
		return CSV
	}
	return r.sniffLabels(lines)
}

// sniffLabels tells lines that start with a label from bare words.
func (r *reader) sniffLabels(lines [][]byte) Format {
	labelled, signed := count(lines, r.startsWithOnlyLabel), 0
	for _, line := range lines {
		if first, _ := nextToken(line); parseLabel(first) != unlabelled || r.isClass(first) {
			signed++
		}
	}
	switch {
	case r.mealy() && r.Labels == Ignored && labelled+signed == 0:
		return Lines
	case r.mealy(), r.moore() && r.Labels == FromFile:
		return ""
	case 2*labelled > len(lines):
		return Signs
	case signed < len(lines) && (r.Labels != FromFile || 2*signed <= len(lines)):
		return Lines
	}
	return ""
}

// startsWithOnlyLabel reports whether a line starts with what can only be a label.
func (r *reader) startsWithOnlyLabel(line []byte) bool {
	first, _ := nextToken(line)
	if r.Model == nil || isSign(first) && r.Labels == FromFile {
		return isSign(first)
	}
	return (isSign(first) || r.acceptor() && parseLabel(first) != unlabelled || r.isClass(first)) && !r.modelHas(string(first))
}

func startsWithSign(line []byte) bool {
	first, _ := nextToken(line)
	return isSign(first)
}

func (r *reader) isClass(token []byte) bool {
	return r.moore() && slices.Contains(r.Model.GetOutputAlphabet(), string(token))
}

func looksLikeJSON(line []byte) bool {
	return bytes.ContainsRune(line, '"') && (line[0] == '{' || line[0] == '[') && new(jsonLine).parse(line) == nil
}

// looksLikeAbbadingo wants a header above rows that count their symbols, or
// enough such rows that it is no accident.
func (r *reader) looksLikeAbbadingo(lines [][]byte) bool {
	const noAccident = 4
	counted := count(lines[1:], func(line []byte) bool {
		first, rest := nextToken(line)
		second, word := nextToken(rest)
		n, ok := parseCount(second)
		return ok && !isSign(first) && n == len(cutAt(word, SplitSpaces))
	})
	header, ok := parseAbbadingoHeader(lines[0])
	if ok && len(lines) == 1 {
		return header.examples > 1 && r.acceptor() && r.Labels == FromFile
	}
	return ok && 2*counted > len(lines)-1 || counted == len(lines)-1 && counted >= noAccident
}

// countSteps counts the first symbols that read as input/output, and what speaks
// against a Mealy machine: other symbols, and negative labels.
func (r *reader) countSteps() (steps, others int) {
	for _, line := range r.headLines() {
		if header, ok := parseAbbadingoHeader(line); ok && header.attributes {
			break // FlexFringe's, so a slash starts data
		}
		for i := 0; len(line) > 0; i++ {
			input, rest := nextName(line, true)
			if len(input) > 0 && len(rest) > 1 && rest[0] == '/' && !isSpace(rest[1]) {
				steps++
				line = rest[1:]
			} else if i > 0 || parseLabel(input) == negative {
				others++
			}
			_, line = nextToken(line)
		}
	}
	return steps, others
}

// hasHeader wants a row that names several columns.
func (r *reader) hasHeader() bool {
	for _, row := range text.Headers(r.source.Tables(',')) {
		if l, ok := r.layoutOf(row, CSV); ok && l.named > 1 {
			return true
		}
	}
	return false
}

// looksLikeTable wants rows that are cut into a word and a label.
func (r *reader) looksLikeTable() bool {
	tables := r.source.Tables(',')
	if t := tables[0]; t.Delimiter == '\t' && len(t.Head) > 0 && parseLabel(t.Head[0].Cell(0)) != unlabelled {
		return false // signs, with a tab after the label
	}
	_, ok := r.layoutWithoutHeader(tables[0])
	// Bare words for a model may hold the delimiter, but only if it is a symbol.
	mayBeWords := r.Labels == Ignored && (tables[0].Delimiter == '\t' || r.Model == nil || r.modelHasWithin(tables[0].Delimiter))
	return ok && len(tables[0].Head) > 1 && !mayBeWords
}

func (r *reader) modelHasWithin(c rune) bool {
	return slices.ContainsFunc(r.Model.GetAlphabet(), func(name string) bool { return strings.ContainsRune(name, c) })
}

func count[T any](list []T, holds func(T) bool) (n int) {
	for _, item := range list {
		if holds(item) {
			n++
		}
	}
	return n
}
