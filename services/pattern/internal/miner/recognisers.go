// The lexer's table. The types bring their own expressions, which matching uses
// too. These take more than real values, so some rows have a further test.

package miner

import (
	"strings"
	"sync"
	"unicode"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/prefix"
)

// recogniser is a row of the lexer's table.
type recogniser struct {
	typ pattern.Type
	end func(text string, at int) int
	// isValue, if set, judges a match by what stands around it.
	isValue func(line string, match span) bool
}

// recognisers are tried at the start of each word. The longest match wins, or the first of equals.
var recognisers = []recogniser{
	{pattern.Time, timeEnd, nil},
	{pattern.Number, pattern.Number.End, nil},
	{pattern.Address, pattern.Address.End, nil},
	{pattern.Path, pattern.Path.End, isNoClosingTag},
	{pattern.ID, pattern.ID.End, isNoName},
	{pattern.Boolean, pattern.Boolean.End, nil},
	{pattern.Level, pattern.Level.End, followsLevelKey},
	{pattern.Text, matcher(`null|nil|NULL`), followsMark},
	{pattern.Text, matcher(`(?:com|org|net|edu|io)(?:\.[\w$]+){2,}`), isNoKey},                                     // a package, or a class with its package
	{pattern.Text, matcher(`[a-z][\w$./<>]+\((?:\w+\.(?:java|kt|scala):\d+|Native Method|Unknown Source)\)`), nil}, // a stack's frame
	{pattern.Text, matcher(`Mozilla/[\d.]+(?: \([^()"]*\)| [\w-]+/[\w.]+| like Gecko| Mobile)+`), nil},             // a browser
	{pattern.Text, matcher(`[A-Za-z]{8,}`), looksRandom},
	{pattern.Text, matcher(`[\da-f]{2}(?: [\da-f]{2}){3,}`), matchHasDigit}, // a hexadecimal dump
}

func matcher(expression string) func(string, int) int {
	compiled := sync.OnceValue(func() *prefix.Recogniser { return prefix.MustCompile(expression) })
	return func(text string, at int) int { return compiled().End(text, at) }
}

// isRealTime tells a time from the other numbers that its type allows: it has a clock or a year.
func isRealTime(text string) bool {
	for at := 0; at < len(text); at++ {
		end, _ := skip(text, at, digit)
		minutes, _ := skip(text, end+1, digit)
		isClock := end > at && end-at <= 2 && strings.HasPrefix(text[end:], ":") && (minutes-end == len(":04") || strings.Count(text, ":") > 1)
		if isClock || end-at == len("2006") && (text[at:at+2] == "19" || text[at:at+2] == "20") {
			return true
		}
		at = end
	}
	return false
}

// timeEnd returns where the time that starts at an offset ends, or -1.
func timeEnd(text string, at int) int {
	end := pattern.Time.End(text, at)
	if last := strings.LastIndexByte(text[at:max(end, at)], ' '); last > 0 && classAt(text, end)&alnum != 0 {
		end = pattern.Time.End(text[:at+last], at) // what looked like its zone begins a word
	}
	if end < 0 || !isRealTime(text[at:end]) {
		return -1
	}
	return end
}

func matchHasDigit(line string, match span) bool { return hasDigit(line[match.start:match.end]) }

func isNoClosingTag(line string, match span) bool {
	return !strings.HasSuffix(line[:match.start], "<") || strings.Contains(line[match.start+1:match.end], "/")
}

// isNoKey is false of a function's name, a key, and the part of a program that reports.
func isNoKey(line string, match span) bool {
	return match.end == len(line) || strings.IndexByte("(=:", line[match.end]) < 0
}

// followsLevelKey is true in level=info and "severity": "WARN".
func followsLevelKey(line string, match span) bool {
	before := line[:match.start]
	key := strings.TrimRight(before[max(len(before)-len(`severity": "`), 0):], `=:" `)
	key = strings.ToLower(key[strings.LastIndexAny(key, ` "{,`)+1:])
	return (key == "level" || aliases[key] == "level") && (strings.HasSuffix(before, "=") || strings.HasSuffix(before, `"`))
}

// followsMark is false in "null pointer" and "the cursor is null".
func followsMark(line string, match span) bool {
	before := strings.TrimSuffix(line[:match.start], " ")
	return before != "" && classAt(before, len(before)-1)&letter == 0
}

// isNoName is false of a word with one short number that follows a letter, such
// as utf8 and log4j. That becomes a variable only if the number varies.
func isNoName(line string, match span) bool {
	const mostAtEnd, mostInside, shortestHash = 2, 5, 6
	text := line[match.start:match.end]
	first, _ := skip(text, 0, letter|joiner)
	end, _ := skip(text, first, digit)
	letters, _ := skip(text, end, letter)
	switch {
	case classAt(text, first-1)&letter == 0 || hasDigit(text[end:]):
		return true
	case only(text, digit|hexLetter):
		return len(text) >= shortestHash || end-first > mostAtEnd
	case letters > end+1:
		return end-first > mostInside || looksRandom(line, match)
	}
	return end-first > mostAtEnd
}

// looksRandom reports whether a word is hexadecimal, or changes case more often than words joined into a name do.
func looksRandom(line string, match span) bool {
	word := line[match.start:match.end]
	upper, lower, humps := letterCases(word)
	return humps >= 2 && 5*humps >= upper+lower && 2*upper > lower || only(word, hexLetter)
}

// letterCases counts a word's capitals, its small letters, and the capitals that follow a small letter.
func letterCases(word string) (upper, lower, humps int) {
	afterLower := false
	for _, r := range word {
		isLower := unicode.IsLower(r)
		switch {
		case isLower:
			lower++
		case unicode.IsUpper(r):
			upper++
			if afterLower {
				humps++
			}
		}
		afterLower = isLower
	}
	return upper, lower, humps
}
