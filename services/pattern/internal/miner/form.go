// The places of a template that hold a value by their form: quantities, settings and quotations.

package miner

import "slices"

// longestEnclosed is the most symbols between two brackets that can be one value.
const longestEnclosed = 64

// brackets gives the mark that closes each bracket, and quotes each quote.
var (
	brackets = map[string]string{"(": ")", "[": "]", "{": "}", "<": ">", "（": "）", "【": "】"}
	quotes   = map[string]string{`"`: `"`, "'": "'", "`": "`", "“": "”", "‘": "’", "«": "»", "「": "」"}
)

// closing returns the place of the bracket or quote that closes the one at a place, or -1.
func (x *lexicon) closing(symbols []symbol, opening int) int {
	closer := x.at(symbols, opening).closer
	if closer == gap {
		return -1
	}
	opener, before := symbols[opening], x.at(symbols, opening-1)
	if closer == opener && (before.sort == wordSort || before.sort == gapSort || quotesBefore(symbols, opening)%2 == 1) {
		return -1
	}
	depth := 1
	for i := opening + 1; i < min(len(symbols), opening+longestEnclosed); i++ {
		switch symbols[i] {
		case closer:
			depth--
			if depth == 0 {
				return i
			}
		case opener:
			depth++
		}
	}
	return -1
}

// quotesBefore counts the earlier symbols like the one at a place, as far back as a line of ordinary length goes.
func quotesBefore(symbols []symbol, at int) (n int) {
	const reach = 256
	for _, s := range symbols[max(at-reach, 0):at] {
		if s == symbols[at] {
			n++
		}
	}
	return n
}

// valuePlaces returns the places whose differences never tell two events apart.
func (x *lexicon) valuePlaces(t template) (places []span) {
	symbols := t.symbols
	for i := 0; i < len(symbols); {
		place := span{i, x.quantityEnd(symbols, i)}
		switch each := x.at(symbols, i); {
		case place.end > i:
			// Padding belongs to the value that it aligns.
			if x.at(symbols, i-1).sort == spaceSort && i > 0 && (places == nil || places[len(places)-1].end < i) {
				place.start--
			}
			if x.at(symbols, place.end).sort == spaceSort && place.end < len(symbols) {
				place.end++
			}
		case each.text == "=" && x.at(symbols, i-1).sort == wordSort && x.quantityEnd(symbols, i+1) == i+1:
			place = x.setting(symbols, i+1)
		case each.isQuote:
			place = x.quotation(symbols, i)
		}
		if place.end > i && (symbols[i].isGap() || !x.isReported(symbols, place.start)) {
			places = append(places, place)
		}
		i = max(i+1, place.end)
	}
	return places
}

// quantityEnd returns the end of the list of values, with their units and remarks
// in numbers, that starts at a place: "<1 sec", "4096 bytes (4.0 KB)" or "7, 9, 12".
func (x *lexicon) quantityEnd(symbols []symbol, start int) (end int) {
	at := start
	if text := x.at(symbols, at).text; text == "<" && x.closing(symbols, at) < 0 {
		at++
	}
	if x.at(symbols, at).sort != gapSort {
		return start
	}
	for end = at + 1; ; end = at + 1 {
		at = end
		comma := x.at(symbols, at).text == ","
		if comma {
			at++
		}
		if at < len(symbols) && x.at(symbols, at).sort == spaceSort {
			at++
		}
		switch next := x.at(symbols, at); {
		case next.sort == gapSort:
		case comma:
			return end
		case next.role&unit != 0 && symbols[end-1].isGap() && x.at(symbols, at+1).text != "=" && x.at(symbols, at+1).text != ":":
		case next.text == "(" && x.isQuantity(symbols, at+1, x.closing(symbols, at)):
			at = x.closing(symbols, at)
		default:
			return end
		}
	}
}

// isQuantity reports whether the symbols between two places are a value with its unit.
func (x *lexicon) isQuantity(symbols []symbol, start, end int) bool {
	return end == start+3 && symbols[start].isGap() && x.tokens[symbols[start+2]].role&unit != 0
}

// setting returns the place of the word, or of the nothing, that follows an equals sign.
func (x *lexicon) setting(symbols []symbol, start int) span {
	end := start
	if x.at(symbols, start).sort == wordSort {
		end++
	}
	switch next := x.at(symbols, end); {
	case next.sort == spaceSort && end > start:
		return span{start, min(end+1, len(symbols))} // as for a quantity
	case next.sort == spaceSort && x.at(symbols, end+2).text != "=" && end < len(symbols):
		return span{} // the value follows the space
	case next.sort == spaceSort:
		return span{start, min(end+1, len(symbols))}
	case next.text == "," || next.text == ";" || end > start && next.sort == markSort && next.text != "=" && next.text != ":":
		return span{start, end}
	}
	return span{}
}

// quotation returns the place of what a quote opens, unless that is a key, or a message with values of its own.
func (x *lexicon) quotation(symbols []symbol, opening int) span {
	end := x.closing(symbols, opening)
	isKey := x.at(symbols, opening).text == `"` && x.at(symbols, end+1).text == ":"
	if end < 0 || isKey || x.isMessage(symbols[opening+1:end]) && !symbols[opening+1].isGap() {
		return span{}
	}
	return span{opening + 1, end}
}

// isReported reports whether a place follows the key of a record's message, as in msg="..." or "event": "...".
func (x *lexicon) isReported(symbols []symbol, start int) bool {
	const longestLink = len(`": "`)
	keyed := false
	for i := start - 1; i >= start-1-longestLink; i-- {
		switch each := x.at(symbols, i); {
		case each.sort == wordSort:
			return keyed && each.role&reporting != 0
		case each.text == "=" || each.text == `"`:
			keyed = true
		}
	}
	return false
}

// isField reports whether a place follows a key and its colon, in a line that has another value in that form.
func (x *lexicon) isField(symbols []symbol, start int) bool {
	keyed := func(i int) bool { return x.at(symbols, i-1).text == ":" && x.at(symbols, i-2).sort == wordSort }
	if !keyed(start) || x.at(symbols, start-3).text == ":" {
		return false
	}
	for i := max(start-longestEnclosed, 0); i < min(start+longestEnclosed, len(symbols)); i++ {
		if i != start && symbols[i].isGap() && keyed(i) {
			return true
		}
	}
	return false
}

// isMessage reports whether symbols have words, spaces and gaps.
func (x *lexicon) isMessage(symbols []symbol) bool {
	return x.has(symbols, gapSort) && x.has(symbols, wordSort) && x.has(symbols, spaceSort)
}

func (x *lexicon) has(symbols []symbol, s sort) bool {
	return slices.ContainsFunc(symbols, func(each symbol) bool { return x.tokens[each].sort == s })
}
