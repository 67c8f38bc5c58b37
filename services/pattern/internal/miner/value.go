// What values look like in any text: numbers, codes, paths, addresses and times.

package miner

import "strings"

// isName reports whether a text with digits reads as a name, as utf8, x86_64 and
// log4j do: it did not vary, and it has one short number that follows a letter.
func isName(text string) bool {
	const (
		mostDigits   = 2 // at the end of a word
		mostInside   = 5 // before more letters
		shortestHash = 6
	)
	first := nextDigit(text, 0)
	end, _ := skip(text, first, digit)
	if classAt(text, first-1)&letter == 0 || hasDigit(text[end:]) {
		return false
	}
	if word, _ := skip(text, end, letter); word > end+1 && !only(text, digit|hexLetter) {
		return end-first <= mostInside && !looksRandom(text)
	}
	return end-first <= mostDigits && (len(text) < shortestHash || !only(text, digit|hexLetter))
}

// labelLength is the length of the word and mark that label a number, as in node-17, CPU#0 and core.1234, or 0.
func labelLength(text string) int {
	end, seen := skip(text, 0, letter)
	if seen&nonHex == 0 || end < 2 || end+1 >= len(text) || text[end] != '-' && text[end] != '#' && (text[end] != '.' || !only(text[end+1:], digit)) {
		return 0
	}
	word, inWord := skip(text, end+1, alnum)
	if inWord&digit == 0 || strings.ContainsAny(text[word:], "./") {
		return 0
	}
	return end + 1
}

// startsLocation reports whether a field's first colon is that of a URL, of a drive, or within a path.
func startsLocation(field string, colon int) bool {
	return strings.HasPrefix(field[colon:], "://") || colon == 1 && strings.HasPrefix(field[colon:], `:\`) || field[0] == '/' && colon > 1
}

// separatorIn returns the first run of dots or of hashes that parts a field, as
// in "enabled.....1", or nothing. The dots of a relative path do not.
func separatorIn(field string) span {
	for start := 0; start+1 < len(field); start++ {
		mark := field[start]
		if mark == '/' || mark == '\\' {
			break
		}
		if field[start+1] == mark && (mark == '.' || mark == '#') {
			rest := strings.TrimLeft(field[start:], field[start:start+1])
			if strings.HasPrefix(rest, "/") {
				break
			}
			return span{start, len(field) - len(rest)}
		}
	}
	return span{}
}

// hasExtension reports whether a line ends as a file's name does.
func hasExtension(line string) bool {
	const longest = 5
	dot := strings.LastIndexByte(line, '.')
	end, seen := skip(line, dot+1, alnum)
	return dot > 0 && classes[line[dot-1]] != space && end == len(line) && end-dot-1 <= longest && seen&letter != 0 && roleOf(line[dot+1:])&domain == 0
}

func isAbsolute(path string) bool { return path[0] == '/' || strings.HasPrefix(path[1:], `:\`) }

// continuesPath reports whether a value can be what follows a space in a path.
func continuesPath(value string) bool {
	end, _ := skip(value, 0, alnum)
	return classes[value[0]]&letter != 0 && end < len(value) && (value[end] == '/' || value[end] == '\\')
}

// isLocation reports whether a text is a path, a URL, an address, a host or a package.
// Other names with dots, such as those of methods and settings, are words.
func isLocation(text string) bool {
	if !strings.ContainsAny(text, `/\.@`) {
		return false
	}
	slashes := strings.Count(text, "/") + strings.Count(text, `\`)
	dots := 0
	for i := 1; i+1 < len(text); i++ {
		if text[i] == '.' && classes[text[i-1]]&alnum != 0 && classes[text[i+1]]&alnum != 0 {
			dots++
		}
	}
	first, _, _ := strings.Cut(text, ".")
	last := text[strings.LastIndexByte(text, '.')+1:]
	switch {
	case slashes > 1, strings.HasPrefix(strings.TrimLeft(text, ".~"), "/") && len(text) > 1, strings.Contains(text, `:\`):
		return true
	case strings.IndexByte(text, '@') > 0 && text[len(text)-1] != '@':
		return true
	case dots == 0:
		return false
	case slashes > 0 || roleOf(last)&domain != 0 && !isCapitalised(last):
		return true
	}
	const countryCode = 2
	return dots > 1 && text == strings.ToLower(text) && (len(last) == countryCode && !isCommon(last) || roleOf(first)&domain != 0)
}

// timePart is a set of the things that a date or a time is written with.
type timePart uint8

const (
	namePart   timePart = 1 << iota // Jun, Saturday
	numberPart                      // 18, 2005
	datePart                        // 2005-06-18
	clockPart                       // 02:23:10
	zonePart                        // UTC, PM, +0200
)

func timePartOf(text string, s sort) timePart {
	switch {
	case s == wordSort && roleOf(text)&calendar != 0 && isCapitalised(text):
		return namePart
	case s == wordSort && roleOf(text)&zone != 0, s == gapSort && (text[0] == '+' || text[0] == '-') && len(text) > 4 && only(text[1:], digit):
		return zonePart
	case s != gapSort || classes[text[0]] != digit:
		return 0
	case only(text, digit):
		return numberPart
	}
	switch end, _ := skip(text, 0, digit); {
	case text[end] == ':':
		return clockPart
	case (text[end] == '-' || text[end] == '/') && strings.Count(text, text[end:end+1]) == 2:
		if strings.Contains(text, ":") {
			return datePart | clockPart
		}
		return datePart
	}
	return 0
}

// mayFollow reports whether a part can go on a date or time that has had some others.
func (p timePart) mayFollow(seen timePart) bool {
	switch p {
	case namePart:
		return seen&(datePart|clockPart) == 0
	case numberPart:
		return seen == 0 || seen&namePart != 0
	case zonePart:
		return seen&clockPart != 0
	case 0:
		return false
	}
	return seen&p == 0 && seen != numberPart && seen&clockPart == 0
}

func (p timePart) isTime() bool { return p != namePart && p != numberPart }

// isQualifiedClass reports whether a text is a class with its package, which a program prints rather than spells out.
func isQualifiedClass(text string) bool {
	dot := strings.LastIndexByte(text, '.')
	class := text[dot+1:]
	return strings.Count(text, ".") > 1 && isCapitalised(class) && class != strings.ToUpper(class) && text[:dot] == strings.ToLower(text[:dot])
}
