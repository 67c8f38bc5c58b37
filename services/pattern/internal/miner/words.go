// What a word is taken for before any evidence. The lists are the working
// vocabulary of programs that report in English; they know no program. Text in
// other languages relies on evidence alone.

package miner

import (
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"
)

// role is a set of things that a word is known to be.
type role uint16

const (
	common    role = 1 << iota // says what happened, rather than to whom
	unit                       // may follow a number
	literal                    // is a value in itself
	absence                    // is a value, unless a sentence speaks of it
	calendar                   // a month or a day of the week
	zone                       // may follow a time of day
	domain                     // ends a host's name
	naming                     // is often followed by a name
	article                    // comes before a common noun
	linking                    // starts a phrase that says how, when or where
	reporting                  // is the key of a record's message
)

type wordList struct {
	roles    map[string]role
	sketches [1 << 10]uint64 // a set that rules most other words out quickly
}

var vocabulary = sync.OnceValue(func() *wordList {
	v := &wordList{roles: map[string]role{}}
	for r, words := range map[role]string{
		common: `a about after again against all already an and any are as at be because been before below between
			both but by can cannot could did do does done down due during each for from had has have if in into is
			it its last least less may more most must new next no non none nor not now of off ok okay old on once
			only onto or other out over per same should since so some still than that the then there this through
			to too under until up via was we were when while will with within without would yes yet you your
			abort accept access acquire add alert allow apply ask assign attach attempt begin bind block boot build
			call cancel change check clean cleanup clear close commit complete connect copy create delete deny
			destroy detach disable disconnect drop dump enable end enter exec execute exit expire fail fetch find
			finish flush found free get got halt handle head hide init insert install join keep kill launch leave
			listen load lock login logoff logon logout lookup lost made make merge mount move notify open parse
			patch pause ping poll pop post pull push put query quit ran read reboot receive recv refresh register
			reject release reload remove rename reply report request reset restart restore resume retry return
			rollback run save scan select send sent set setup show shutdown skip sleep start startup stop store
			submit suspend switch sync take took try unload unlock unmount unregister update upgrade upload download
			use verify wait wake wakeup write written wrote
			absent alive bad blank busy corrupt critical current dead debug default dirty early empty err error
			external fast fatal final first full good hard high idle illegal info initial internal invalid large
			late local long low main max maximum min minimum normal notice offline online present primary private
			public ready remote safe secondary severe short slow small soft stale success timeout total trace
			unknown valid verbose warn wrong left right top bottom
			account address application array buffer bus cache channel class client code command config context
			control count cpu data database device directory disk domain driver entry event file folder group handler
			header host id index input instance interface interrupt item job kernel key length level limit line link
			list log manager map master memory message method mode module name network node number object offset
			output owner packet page parity password path peer policy pool port power process protocol proxy queue
			range rate reason record reduce resource response result screen server service signal size slot socket
			source stack stage state status step stream system table target task thread time timer token type
			user value version volume window worker`,
		unit: `b kb mb gb tb pb kib mib gib tib k m g byte bytes bit bits bps kbps mbps gbps hz khz mhz ghz
			ns us µs ms s sec secs second seconds min mins minute minutes h hr hrs hour hours day days millis milliseconds`,
		literal: `true false`,
		absence: `null nil`,
		calendar: `jan feb mar apr may jun jul aug sep sept oct nov dec january february march april june july august
			september october november december mon tue wed thu fri sat sun monday tuesday wednesday thursday friday
			saturday sunday`,
		zone:      `am pm utc gmt est edt cst cdt mst mdt pst pdt cet cest bst ist jst`,
		domain:    `com net org edu gov mil int io info biz local localdomain lan internal cn de uk fr jp ru br nl au ca`,
		article:   `a an the`,
		linking:   `after as at by during for from in of on through to using via with`,
		reporting: `event message msg`,
		naming:    `user username host hostname`,
	} {
		for word := range strings.FieldsSeq(words) {
			v.roles[word] |= r
			v.sketches[sketch(word)/64] |= 1 << (sketch(word) % 64)
		}
	}
	return v
})

// longestWord bounds the words of the vocabulary.
const longestWord = 12

// sketch hashes a word by its ends and its length, in any letter case.
func sketch(word string) uint16 {
	const lower = 0x20202020
	ends := uint32(word[0]) | uint32(word[len(word)/2])<<8 | uint32(word[len(word)-1])<<16 | uint32(word[min(1, len(word)-1)])<<24
	return uint16((ends | lower + uint32(len(word))<<20) * 0x9e3779b1 >> 16)
}

// roleOf looks a word up, in any letter case.
func roleOf(word string) role {
	v := vocabulary()
	if word == "" || len(word) > longestWord {
		return 0
	}
	if hash := sketch(word); v.sketches[hash/64]>>(hash%64)&1 == 0 {
		return 0
	}
	var lower [longestWord]byte
	for i := range len(word) {
		lower[i] = word[i]
		if 'A' <= word[i] && word[i] <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	return v.roles[string(lower[:len(word)])]
}

func isCommon(word string) bool { return roleOf(word)&(common|unit) != 0 }

// isOrdinary reports whether a word is common, the plural of such a word, or ends as verbs, adjectives and abstract nouns do.
func isOrdinary(word string) bool {
	if isCommon(word) || strings.HasSuffix(word, "s") && isCommon(word[:len(word)-1]) {
		return true
	}
	for _, ending := range [...]string{"ed", "ing", "ion", "ions", "ment", "ble", "ful", "fully", "ive", "ure", "ity", "ize", "ate"} {
		if hasEnding(word, ending) {
			return true
		}
	}
	return false
}

// isParticiple reports whether a word ends as "stopped" does.
func isParticiple(word string) bool { return hasEnding(word, "ed") }

func hasEnding(word, ending string) bool {
	const shortestStem = 3
	stem := len(word) - len(ending)
	return stem >= shortestStem && strings.EqualFold(word[stem:], ending)
}

// How much one word, among others in the same place, says that the place holds a value.
const (
	codeWeight       = 1.5  // eth0, notes.txt, Level.WARN: hardly part of a sentence
	nameWeight       = 1.0  // alice, Lima, OSLO
	capitalsWeight   = 0.75 // IDLE: an ordinary word, but written as the constants of programs are
	identifierWeight = 0.5  // onReceive, max_size
	ordinaryWeight   = 0.15 // started, open
)

func wordWeight(word string) float64 {
	qualifier := strings.LastIndexByte(word, '.') + 1
	upper, lower, humps := letterCases(word[qualifier:])
	switch ordinary := isOrdinary(word); {
	case hasDigit(word), qualifier > 0 && upper+lower > 0 && (humps == 0 || upper > humps):
		return codeWeight
	case ordinary && upper > 1 && lower == 0 && !isParticiple(word):
		return capitalsWeight
	case ordinary:
		return ordinaryWeight
	case humps > 0 || strings.Contains(word, "_"):
		return identifierWeight
	}
	return nameWeight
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

// looksRandom reports whether a word changes case more often than words joined into a name do.
func looksRandom(word string) bool {
	const shortest = 8
	if len(word) < shortest {
		return false
	}
	upper, lower, humps := letterCases(word)
	return humps >= 2 && 5*humps >= upper+lower && 2*upper > lower || only(word, hexLetter)
}

func isCapitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

// isUnspaced reports whether a letter belongs to a script that puts no spaces between words,
// or, as Korean does, none between a name and the particle that follows it.
func isUnspaced(r rune) bool {
	const firstThai, longVowel = 0x0e00, 'ー'
	return r >= firstThai && (r == longVowel ||
		unicode.In(r, unicode.Han, unicode.Hangul, unicode.Hiragana, unicode.Katakana, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}
