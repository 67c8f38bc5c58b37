// The tokens of a header, once its fields are known.

package miner

import (
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// header returns the tokens of a line's header, and where its message starts.
func (x *lexicon) header(h *head, tokens []token) ([]token, int) {
	at := 0
	for i, f := range h.fields[:h.read] {
		t := token{typ: f.typ, flags: strict}
		switch {
		case f.start == f.end:
			t.flags = optional
		case f.typ == pattern.Text, f.role == "size":
			t.flags = 0
		case f.typ == pattern.Level && f.role != levelRole, f.typ == pattern.Number && f.role == otherRole && !h.field(i-1).isTime:
			t.typ = pattern.Word
		}
		if h.holder(f.role) != i {
			f.role = otherRole
		}
		t.name = x.constant(f.role, wordKind).id
		tokens = append(x.appendSeparator(tokens, h.line[at:f.start]), t)
		at = f.end
	}
	if h.read == 0 {
		return tokens, 0
	}
	// Further spaces after the header's last mark are the message's own padding, unless they align a level.
	end := h.fields[h.read-1].next
	if marks := len(strings.TrimRight(h.line[at:end], " ")); marks > 0 && h.line[at+marks-1] != 'm' && h.fields[h.read-1].role != levelRole {
		end = min(end, at+marks+1)
	}
	return x.appendSeparator(tokens, h.line[at:end]), end
}

// holder returns the field that is named after a role: the longest time or level, or else the first.
func (h *head) holder(role string) int {
	best := -1
	for i, f := range h.fields[:h.read] {
		if f.role == role && (best < 0 || (role == timeRole || role == levelRole) && len(h.text(i)) > len(h.text(best))) {
			best = i
		}
	}
	return best
}

// appendSeparator appends a constant for each mark of a text, and one space for each run of
// padding that has any, unless that only aligns a value with the mark that bounds it.
func (x *lexicon) appendSeparator(tokens []token, text string) []token {
	var padded flags
	for at := 0; at < len(text); {
		end := pattern.PaddingEnd(text, at)
		kept := at + strings.LastIndexAny(text[at:end], " \t")
		var t token
		switch {
		case text[at] == '\n':
			end++
			t = x.constant("\n", spaceKind)
		case end == at:
			end++
			t = x.constant(text[at:end], markKind)
		case kept < at || at == 0 && len(tokens) == 0, strings.HasSuffix(text[:at], "["), strings.HasSuffix(text[:at], "("),
			at == 0 && strings.IndexAny(text[end:], ":|](") == 0:
			padded = paddedBefore
			at = end
			continue
		default:
			t = x.constant(text[kept:kept+1], spaceKind)
			if kept > at {
				t.flags |= paddedBefore
			}
			if kept+1 < end {
				t.flags |= paddedAfter
			}
		}
		t.flags |= padded
		tokens = append(tokens, t)
		padded = 0
		at = end
	}
	if n := len(tokens); padded != 0 && n > 0 {
		tokens[n-1].flags |= paddedAfter
	}
	return tokens
}
