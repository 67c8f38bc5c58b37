package sample

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math/bits"
	"strconv"
	"strings"
	"unicode"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// Between spaces, a name that holds a space or another odd character is written
// as a Go string literal. A double quote that starts no such literal is itself.

func isOtherSpace(r rune) bool { return r >= 0xa0 && unicode.IsSpace(r) }

func isSpace(c byte) bool { return c == ' ' || c == '\t' || c == '\r' || c == '\n' }

// plainSpaces replaces the other spaces of Unicode, such as the no-break space
// that comes with text from a web page.
func plainSpaces(s []byte) []byte {
	if isASCII(s) || !bytes.ContainsFunc(s, isOtherSpace) {
		return s
	}
	plain := make([]byte, 0, len(s))
	for _, c := range bytes.Split(s, nil) { // bytes.Map would hide what is not UTF-8
		if bytes.ContainsFunc(c, isOtherSpace) {
			c = []byte(" ")
		}
		plain = append(plain, c...)
	}
	return plain
}

func trimLeft(s []byte) []byte {
	for len(s) > 0 && isSpace(s[0]) {
		s = s[1:]
	}
	return s
}

func trim(s []byte) []byte {
	for len(s) > 0 && isSpace(s[len(s)-1]) {
		s = s[:len(s)-1]
	}
	return trimLeft(s)
}

// nextName cuts a name off s. It ends at a space or, for a step's input, at a slash.
func nextName(s []byte, atSlash bool) (name, rest []byte) {
	if len(s) > 1 && s[0] == '"' && !isSpace(s[1]) {
		if name, rest, ok := unquote(s); ok && (len(rest) == 0 || isSpace(rest[0]) || atSlash && rest[0] == '/') {
			return name, rest
		}
	}
	for i := 0; i < len(s); i++ {
		for ; i+8 < len(s); i += 8 { // a long name is passed over quickly
			x := binary.LittleEndian.Uint64(s[i:])
			if low := (x - ones*('/'+1)) &^ x & highs; low != 0 { // its lowest bit is in the first byte up to '/'
				i += bits.TrailingZeros64(low) / 8
				break
			}
		}
		if c := s[i]; c <= '/' && (isSpace(c) || atSlash && c == '/') {
			return s[:i], s[i:]
		}
	}
	return s, nil
}

// nextToken cuts a name and the spaces after it off s.
func nextToken(s []byte) (name, rest []byte) {
	name, rest = nextName(s, false)
	return name, trimLeft(rest)
}

func unquote(s []byte) (name, rest []byte, ok bool) {
	end := 1 + bytes.IndexByte(s[1:], '"')
	if end > 0 && bytes.IndexByte(s[:end], '\\') < 0 && bytes.IndexByte(s[:end], '\n') < 0 {
		return s[1:end], s[end+1:], true
	}
	for end = 1; end < len(s) && s[end] != '"'; end++ {
		if s[end] == '\\' {
			end++
		}
	}
	end = min(end+1, len(s))
	unquoted, err := strconv.Unquote(string(s[:end]))
	return []byte(unquoted), s[end:], err == nil
}

// quote writes a name so that nextName reads it back, and a terminal shows it.
func quote(name string, atSlash bool) string {
	if len(name) == 1 && name[0] > '/' && name[0] <= '~' { // as most symbols are
		return name
	}
	odd := func(r rune) bool { return r == ' ' || r == '"' || atSlash && r == '/' || !unicode.IsPrint(r) }
	if name != "" && !strings.ContainsFunc(name, odd) {
		return name
	}
	return literal(name)
}

func literal(name string) string {
	quoted := strconv.Quote(name)
	if rest, ok := strings.CutPrefix(quoted, `" `); ok {
		return `"\x20` + rest
	}
	return quoted
}

// spaced appends the symbols of a trimmed word that has spaces between them.
// With attributes, whatever follows a colon or a slash in a symbol is dropped.
func (r *reader) spaced(word []byte, attributes bool) error {
	if r.knownSpacedCharacters(word) {
		return nil
	}
	for {
		known, rest := r.packer.KnownSymbols(word)
		r.length += known
		if len(trimLeft(rest)) == 0 {
			return nil
		}
		var name []byte
		name, word = nextToken(trimLeft(rest))
		if attributes {
			name = withoutAttributes(name)
		}
		if err := r.symbol(name); err != nil {
			return err
		}
	}
}

func withoutAttributes(token []byte) []byte {
	if i := bytes.IndexAny(token, ":/"); i >= 0 {
		return token[:i]
	}
	return token
}

// steps appends a trimmed run of a Mealy machine: "input/output input/output".
// The outputs of the first steps may be unknown, and left out.
func (r *reader) steps(run []byte, attributes bool) error {
	for known := false; len(run) > 0; run = trimLeft(run) {
		var input, output []byte
		if len(r.slashed) > 0 {
			input, _ = nextName(run, false)
		}
		input, run = nextName(run, !r.slashed[string(input)])
		if attributes {
			input = withoutAttributes(input)
		}
		if len(input) == 0 {
			return errors.New("a step has no input: write input/output, with no space around the slash")
		}
		if err := r.symbol(input); err != nil {
			return err
		}
		if len(run) == 0 || run[0] != '/' {
			if known && r.Labels != Ignored {
				return fmt.Errorf("the step %s has no output: write input/output", text.Quote(input))
			}
			continue
		}
		add := r.bareOutput
		if bytes.HasPrefix(run, []byte(`/"`)) {
			add = r.output
		}
		output, run = nextName(run[1:], false)
		if err := add(output); err != nil {
			return err
		}
		known = true
	}
	return nil
}
