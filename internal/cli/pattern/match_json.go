package pattern

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"io"
	"slices"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/client"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// writeBytes is the size at which output is passed on.
const writeBytes = 128 << 10

func (m *patternMatch) writeJSON(w io.Writer, all matches) error {
	p := &matchPrinter{ids: m.ids, lines: m.lines, spellings: map[*patternv1.Pattern]*spelling{}}
	p.encoder = json.NewEncoder(&p.quoted)
	p.encoder.SetEscapeHTML(false)
	var out []byte
	return all(func(_ uint64, batch []client.Match) error {
		ids := m.sequence.pop(len(batch))
		for i := range batch {
			out = p.appendMatch(out, &batch[i])
			if ids != nil {
				out = p.appendString(append(out, `,"fasta_id":`...), ids[i])
			}
			out = append(out, '}', '\n')
			if len(out) >= writeBytes || i == len(batch)-1 {
				if _, err := w.Write(out); err != nil {
					return err
				}
				out = out[:0]
			}
		}
		return nil
	})
}

// matchPrinter writes matches as JSON. Reflection would take longer than matching does.
type matchPrinter struct {
	ids, lines bool
	spellings  map[*patternv1.Pattern]*spelling
	quoted     bytes.Buffer
	encoder    *json.Encoder
}

// spelling is what all matches of one pattern have in common.
type spelling struct {
	opening string   // up to the first value
	keys    []string // of the fields, each from its comma to its colon
}

// appendMatch appends all but the closing brace.
func (p *matchPrinter) appendMatch(out []byte, m *client.Match) []byte {
	s, plain := p.spell(m), isPlain(m.Line)
	appendPart := func(part string) {
		if plain {
			out = append(append(append(out, '"'), part...), '"')
		} else {
			out = p.appendString(out, part)
		}
	}
	out = append(out, s.opening...)
	for i, value := range m.Values {
		if i > 0 {
			out = append(out, ',')
		}
		appendPart(value)
	}
	if !plain && slices.ContainsFunc(m.Values, func(value string) bool { return !utf8.ValidString(value) }) {
		out = append(out, `],"values_base64":[`...)
		for _, value := range m.Values {
			out = append(base64.StdEncoding.AppendEncode(append(out, '"'), []byte(value)), '"', ',')
		}
		out = out[:len(out)-1]
	}
	out = append(out, `],"fields":{`...)
	for i, key := range s.keys {
		out = append(out, key...)
		appendPart(m.Fields[i])
	}
	out = append(out, '}')
	if p.lines {
		out = p.appendString(append(out, `,"line":`...), m.Line)
	}
	return out
}

func (p *matchPrinter) spell(m *client.Match) *spelling {
	if s := p.spellings[m.Pattern]; s != nil {
		return s
	}
	opening := []byte(`{"pattern":null`)
	if m.Pattern != nil {
		opening = p.appendString([]byte(`{"pattern":`), m.Pattern.Text)
	}
	if m.Pattern != nil && p.ids {
		opening = p.appendString(append(opening, `,"id":`...), m.Pattern.Id)
	}
	s := &spelling{opening: string(opening) + `,"values":[`}
	comma := ""
	for _, name := range m.Names {
		s.keys = append(s.keys, string(p.appendString([]byte(comma), name))+":")
		comma = ","
	}
	p.spellings[m.Pattern] = s
	return s
}

func (p *matchPrinter) appendString(out []byte, s string) []byte {
	if isPlain(s) {
		return append(append(append(out, '"'), s...), '"')
	}
	p.quoted.Reset()
	_ = p.encoder.Encode(s) // a string always encodes
	return append(out, p.quoted.Bytes()[:p.quoted.Len()-1]...)
}

// isPlain reports whether a text is ASCII that JSON need not escape. It tests eight bytes at once.
func isPlain(s string) bool {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	var odd uint64
	for ; len(s) >= 8; s = s[8:] {
		x := uint64(s[0]) | uint64(s[1])<<8 | uint64(s[2])<<16 | uint64(s[3])<<24 |
			uint64(s[4])<<32 | uint64(s[5])<<40 | uint64(s[6])<<48 | uint64(s[7])<<56
		// Among ASCII bytes, a subtraction sets a high bit only if some byte is too small for it.
		odd |= x | (x - ' '*ones) | (x ^ '"'*ones - ones) | (x ^ '\\'*ones - ones)
	}
	for i := range len(s) {
		if b := s[i]; b < ' ' || b >= utf8.RuneSelf || b == '"' || b == '\\' {
			return false
		}
	}
	return odd&highs == 0
}
