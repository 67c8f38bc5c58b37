// Package charclass writes a set of one-character symbols as a class, such as
// [0-9a-f], in a form that RE2, PCRE, grep -E, Python and JavaScript all read alike.
package charclass

import (
	"slices"
	"strings"
)

// minRange is the fewest characters that a range such as a-d stands for.
const minRange = 4

// Fits reports whether a symbol can be in a class. Brackets, the backslash and
// the caret cannot, because dialects differ in how they are escaped.
func Fits(symbol string) bool {
	return len(symbol) == 1 && ' ' < symbol[0] && symbol[0] <= '~' && !strings.Contains(`[]\^`, symbol)
}

// Format returns the class of some characters that fit.
func Format(characters string) string {
	sorted := []byte(strings.ReplaceAll(characters, "-", ""))
	slices.Sort(sorted)
	sorted = slices.Compact(sorted)
	class := "["
	for len(sorted) > 0 {
		n := 1
		for n < len(sorted) && sorted[n] == sorted[n-1]+1 && isAlphanumeric(sorted[n-1]) && isAlphanumeric(sorted[n]) {
			n++
		}
		if n >= minRange {
			class += string([]byte{sorted[0], '-', sorted[n-1]})
		} else {
			class += string(sorted[:n])
		}
		sorted = sorted[n:]
	}
	if strings.Contains(characters, "-") {
		class += "-" // last, where it cannot be taken for a range
	}
	return class + "]"
}

// Fold returns the class of those symbols that fit, if it has a range. Without
// one, a list of the symbols is as easy to read.
func Fold(symbols []string) (class string, ok bool) {
	var characters strings.Builder
	for _, symbol := range symbols {
		if Fits(symbol) {
			characters.WriteString(symbol)
		}
	}
	class = Format(characters.String())
	return class, strings.Contains(strings.TrimSuffix(class, "-]"), "-")
}

// Unfold returns the symbols of a class that Fold wrote, in its order, or nil
// for any other text.
func Unfold(class string) (symbols []string) {
	inner := strings.TrimSuffix(strings.TrimPrefix(class, "["), "]")
	for len(inner) > 0 {
		first, last, size := inner[0], inner[0], 1
		if len(inner) >= 3 && inner[1] == '-' {
			last, size = inner[2], 3
		}
		for c := rune(first); c <= rune(last); c++ {
			symbols = append(symbols, string(c))
		}
		inner = inner[size:]
	}
	again, ok := Fold(symbols)
	if !ok || again != class {
		return nil
	}
	return symbols
}

func isAlphanumeric(c byte) bool {
	return '0' <= c && c <= '9' || 'A' <= c && c <= 'Z' || 'a' <= c && c <= 'z'
}
