// The table of types. Each is one regular expression, which the miner's lexer,
// matching and the exports all use, so that they cut alike. No expression counts
// digits: lines that differ only in their numbers have the same types.

package pattern

import (
	"sync"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/prefix"
)

// Type is what a value looks like. The numbers are those of the schema.
type Type uint8

// The schema describes the types.
const (
	Text Type = iota + 1
	Word
	Number
	Time
	CompactTime
	Level
	Address
	Path
	ID
	Boolean
	Blank
	Values
)

const (
	// Colour matches a terminal's colour code.
	Colour = `\x1b\[[\d;]*[mK]`
	// Padding matches what lies between a gap's ends and its variables.
	Padding = `(?:[ \t]|` + Colour + `)*`

	month   = `(?:Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec)[a-z]*`
	weekday = `(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? `
	date    = `(?:\d+[-/.]\d+[-/.]\d+|\d+[-/ ]` + month + `[-/ ]\d+|` + month + ` +\d+,? \d+)`
	day     = `(?:` + date + `|\d+[-/.]\d+|\d+ ` + month + `|` + month + ` +\d+|\d+)`
	clock   = `\d+:\d+(?::\d+(?:[.,:]\d+)?)?(?: [AP]M)?(?:Z| ?[-+]\d+(?::\d+)?)?(?: (?:` + zone + `))?`
	zone    = `UTC|GMT|MSK|WIB|[CEMPVW]ET|(?:[A-Z]|A[CEKMWZ]|[CEMW]E|BR|CL|IR|NZ|P[HY]|SA)[SD]T|(?:BR|HK|IC|PK|SG|[CEW]A)T`

	word     = `[^\s\x1b|\[\]]*[^\s\x1b|\[\]:,]`
	inValues = `(?:[^\s\x1b]*\d[^\s\x1b]*|[a-f][a-f])`
	hexDigit = `[\da-fA-F]`
	host     = `[\w-]+(?:\.[\w-]+)*\.(?:com|net|org|edu|gov|io|info|local|localdomain|lan|internal|cn|de|uk|fr|jp|ru|br|nl|au)(?:\.[a-z][a-z])?`
	inPath   = `[^\s\x1b"'<>()\[\]{},;|]*`
	endsPath = `[^\s\x1b"'<>()\[\]{},;|.:!?\\]`
	inID     = `(?:[-./@#$]|[+~]+)`
	idPart   = `(?:\w+` + inID + `)*\w*\d\w*(?:` + inID + `\w+)*`
	boolean  = `true|false|True|False|TRUE|FALSE`
	// oneValue is no plain word: it has a digit, a mark within or two humps, or is hexadecimal.
	oneValue = `[^\s\x1b]*(?:\d|[./\\@:][^\s\x1b]|[a-z][A-Z]+[a-z]+[A-Z])[^\s\x1b]*|` + boolean + `|null|nil|NULL|[a-fA-F]+`
)

var expressions = [...]string{
	Word:   word,
	Number: `[-+]?\d+(?:\.\d+)?`,
	Time: weekday + month + ` +\d+ ` + clock + ` \d+` +
		`|(?:` + weekday + `)?(?:(?:` + day + `(?:,? +|[-_T])|` + date + `(?::| - ))?` + clock +
		`|` + date + `(?:[-_ ]\d+\.\d+\.\d+(?:\.\d+)?)?)`,
	CompactTime: `\d+[ T_-]\d+(?:\.\d+)?Z?`,
	Level: `(?i:trace|debug|verbose|info(?:rmation)?|notice|note|warn(?:ing)?|err(?:or)?|severe|crit(?:ical)?|fatal|alert|emerg|panic)` +
		`|FINE(?:R|ST)?|SUCCESS|System|LOG|DETAIL|HINT|STATEMENT|TRC|DBG|INF|WRN|FTL|[VDIWEF]`,
	Address: `[a-z][\w-]*(?:\.[\w-]+){2,}:\d+|(?:[\w.+-]+@[\w-]+(?:\.[\w-]+)+|` + host + `|\d+\.\d+\.\d+\.\d+)(?::\d+)?` +
		`|(?:` + hexDigit + `*:){2,}` + hexDigit + `+(?:\.\d+)*|\[` + hexDigit + `*:[\w:.%]+\]:\d+`,
	Path: `[a-z][\w+.]*://[^\s\x1b"'<>]*[^\s\x1b"'<>.,;:!?)\]}\\]` +
		`|(?:[A-Za-z]:\\|\\\\|[~.]*/|[\w.-]+[/\\][\w.-]+[/\\]|[\w-]+\.[\w.-]+/)(?:` + inPath + ` [A-Z][a-z]\w*[/\\])*` + inPath + endsPath,
	ID:      `-?` + idPart + `(?::` + idPart + `)*`,
	Boolean: boolean,
	Blank:   ``,
	Values:  inValues + `(?: +` + inValues + `)+|` + oneValue,
}

var recognisers, longestRecognisers = compileOnce(prefix.MustCompile), compileOnce(prefix.MustCompileLongest)

func compileOnce(compile func(string) *prefix.Recogniser) (table [len(expressions)]func() *prefix.Recogniser) {
	for t, expression := range expressions {
		table[t] = sync.OnceValue(func() *prefix.Recogniser { return compile(expression) })
	}
	return table
}

// RE2 is the type's regular expression. It has no group that captures, and needs
// parentheses. Text has none, since it takes whatever the rest leaves.
func (t Type) RE2() string { return expressions[t] }

// End returns where the value of the type that starts at an offset ends, or -1.
func (t Type) End(text string, at int) int {
	if t == Text {
		return -1
	}
	return recognisers[t]().End(text, at)
}

var colour = sync.OnceValue(func() *prefix.Recogniser { return prefix.MustCompile(Colour) })

// ColourEnd returns where the colour code that starts at an offset ends, or -1.
func ColourEnd(text string, at int) int {
	if at == len(text) || text[at] != '\x1b' {
		return -1
	}
	return colour().End(text, at)
}

// PaddingEnd returns where the spaces, tabs and colour codes from an offset on end.
func PaddingEnd(text string, at int) int {
	for at < len(text) && text[at] <= ' ' {
		if text[at] == ' ' || text[at] == '\t' {
			at++
		} else if end := ColourEnd(text, at); end >= 0 {
			at = end
		} else {
			break
		}
	}
	return at
}
