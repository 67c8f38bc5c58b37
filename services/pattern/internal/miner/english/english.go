// Package english is the miner's prior: what a word is taken for before the log
// says more. It knows the English of programs, and no program.
package english

import (
	_ "embed"
	"strings"
	"sync"
)

// Role is a set of things that a word is known to be.
type Role uint8

// A word with any role is Known.
const (
	Known       Role = 1 << iota
	Function         // holds a sentence together, and is never a value
	Preposition      // starts a phrase that says how, when or where
	Verb             // says what happened, by its ending
	Unit             // may follow a number
	Naming           // is often followed by a name
	Reporting        // is the key of a record's message
)

// counted is written by count.go.
//
//go:embed words.txt
var counted string

var roles = sync.OnceValue(func() map[string]Role {
	roles := make(map[string]Role, strings.Count(counted, "\n"))
	for role, words := range map[Role]string{
		Preposition: `after as at by during for from in into of on through to using via with without`,
		Function: `a an the after as at by during for from in into of on through to using via with without
			and or but not no is are was were be been has have had can cannot could will would should
			do does did if when while than that this it its`,
		Unit: `b kb mb gb tb pb kib mib gib tib k m g byte bytes bit bits bps kbps mbps gbps hz khz mhz ghz
			ns us µs ms s sec secs second seconds min mins minute minutes h hr hrs hour hours day days millis milliseconds`,
		Naming:    `user username host hostname`,
		Reporting: `body event log message msg short_message`,
		// What programs report, and their comments seldom say.
		Known: `ok up down off alert battery boot charge dead login logoff logon logout offline online inactive healthy
			unhealthy halt reboot resume shutdown standby startup unmount upload warn severe`,
	} {
		for word := range strings.FieldsSeq(words) {
			roles[word] |= role | Known
		}
	}
	for word := range strings.FieldsSeq(counted) {
		roles[word] |= Known
	}
	return roles
})

// RoleOf looks a word up, in any letter case.
func RoleOf(word string) Role {
	const longest, shortestStem = 24, 3
	if len(word) > longest {
		return 0
	}
	word = strings.ToLower(word)
	role := roles()[word]
	endsIn := func(ending string) bool {
		return len(word) >= shortestStem+len(ending) && strings.HasSuffix(word, ending)
	}
	switch {
	case role == 0 && strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }):
	case role&Function == 0 && (endsIn("ed") || endsIn("ing")):
		role |= Known | Verb
	case endsIn("tion"), endsIn("ment"), endsIn("able"), endsIn("s") && roles()[word[:len(word)-1]] != 0:
		role |= Known
	}
	return role
}
