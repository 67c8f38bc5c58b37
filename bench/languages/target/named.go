package target

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	digits  = "0123456789"
	lower   = "abcdefghijklmnopqrstuvwxyz"
	letters = lower + "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	hex     = digits + "abcdef"
)

// format is a language of everyday strings. Its positive words are typical
// members, and its negative words are one or two edits away from those.
type format struct {
	expression string
	symbols    string // that an edit may bring in
	member     func(*rand.Rand) string
}

var named = map[string]format{
	"date": {`\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])`, digits + "-", func(r *rand.Rand) string {
		return fmt.Sprintf("%04d-%02d-%02d", r.IntN(10000), 1+r.IntN(12), 1+r.IntN(31))
	}},
	"version": {`(0|[1-9]\d*)(\.(0|[1-9]\d*)){2}`, digits + ".", func(r *rand.Rand) string {
		return list(r, 3, 3, ".", func() string { return numeral(r) })
	}},
	"email": {`[a-z0-9]+(\.[a-z0-9]+)*@[a-z]+(\.[a-z]+)+`, lower + digits + ".@", func(r *rand.Rand) string {
		return list(r, 1, 2, ".", func() string { return text(r, lower+digits, 1, 7) }) + "@" +
			list(r, 2, 3, ".", func() string { return text(r, lower, 2, 6) })
	}},
	"identifier": {`[A-Za-z_]\w*`, letters + digits + "_-.", func(r *rand.Rand) string {
		return text(r, letters+"_", 1, 1) + text(r, letters+digits+"_", 0, 9)
	}},
	"time": {`([01]\d|2[0-3]):[0-5]\d(:[0-5]\d)?`, digits + ":", func(r *rand.Rand) string {
		return fmt.Sprintf("%02d:", r.IntN(24)) + list(r, 1, 2, ":", func() string { return fmt.Sprintf("%02d", r.IntN(60)) })
	}},
	"number": {`-?\d+(\.\d+)?(e[+-]?\d+)?`, digits + ".e+-", func(r *rand.Rand) string {
		return text(r, "-", 0, 1) + list(r, 1, 2, ".", func() string { return text(r, digits, 1, 4) }) +
			pick(r, []string{"", "e" + text(r, "+-", 0, 1) + text(r, digits, 1, 2)})
	}},
	"colour": {`#([0-9a-f]{3}|[0-9a-f]{6})`, digits + lower + "#", func(r *rand.Rand) string {
		return "#" + list(r, 1, 2, "", func() string { return text(r, hex, 3, 3) })
	}},
	"path": {`(/[a-z0-9_]+)+\.[a-z]+`, lower + digits + "_/.", func(r *rand.Rand) string {
		return "/" + list(r, 1, 4, "/", func() string { return text(r, lower+digits+"_", 1, 8) }) + "." + text(r, lower, 1, 4)
	}},
}

// Names lists the languages that need no file.
func Names() []string { return slices.Sorted(maps.Keys(named)) }

func (f format) draw(rng *rand.Rand, n int) (examples []Example) {
	expression := regexp.MustCompile("^(" + f.expression + ")$")
	for len(examples) < n {
		word := []rune(f.member(rng))
		for range 1 + rng.IntN(2) {
			word = edit(rng, word, []rune(f.symbols))
		}
		if !expression.MatchString(string(word)) {
			examples = append(examples, Example{f.member(rng), 1}, Example{string(word), 0})
		}
	}
	return examples
}

// list joins between least and most items.
func list(rng *rand.Rand, least, most int, separator string, item func() string) string {
	items := make([]string, least+rng.IntN(most-least+1))
	for i := range items {
		items[i] = item()
	}
	return strings.Join(items, separator)
}

func text(rng *rand.Rand, symbols string, least, most int) string {
	return list(rng, least, most, "", func() string { return string(pick(rng, []rune(symbols))) })
}

// numeral returns a number below 10, 100 or 1000.
func numeral(rng *rand.Rand) string { return strconv.Itoa(rng.IntN(int(math.Pow10(1 + rng.IntN(3))))) }
