// The names of variables.

package miner

import (
	"path"
	"slices"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/miner/english"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

// aliases are the keys that structured logs have for the fields of a header.
var aliases = map[string]string{"ts": "time", "timestamp": "time", "t": "time", "lvl": "level", "severity": "level"}

var typeNames = map[pattern.Type]string{
	pattern.Number: "number", pattern.Time: "date", pattern.Address: "address", pattern.Path: "path", pattern.ID: "id",
}

var sourceExtensions = []string{".c", ".cc", ".cpp", ".go", ".java", ".js", ".php", ".py", ".rb", ".rs", ".scala"}

func isPluralNoun(word string) bool {
	return len(word) > 3 && strings.HasSuffix(word, "s") && !strings.HasSuffix(word, "ss")
}

// nameOf names a variable by its key, its role or stem, the noun or the unit beside it, or else its type.
func (x *lexicon) nameOf(t template, i int) string {
	if t[i].typ == pattern.Blank {
		return ""
	}
	beside := func(step int) *entry {
		at := i + step
		for n := 0; n < 2 && x.at(t, at).kind >= spaceKind && !strings.ContainsAny(x.at(t, at).text, `,;:)]}>`); n++ {
			at += step
		}
		return x.at(t, at)
	}
	isNoun := func(e *entry) bool { return e.kind == wordKind && e.role&(english.Function|english.Verb) == 0 }
	key, link := x.keyOf(t, i)
	before, after := beside(-1), beside(+1)
	word := typeNames[t[i].typ]
	switch {
	case link == ":" && t[i].typ == pattern.Number && slices.Contains(sourceExtensions, path.Ext(key.text)):
		word = "line"
	case key.kind == wordKind && (link != ":" || key.role&english.Function == 0):
		word = key.text
	case t[i].name != 0:
		word = x.entries[t[i].name].text
	case x.at(t, i-1).text == "\n" && i == len(t)-1:
		word = "details"
	case t[i].typ == pattern.Time && !slices.ContainsFunc(t[:i], func(v token) bool { return v.typ == pattern.Time || v.typ == pattern.CompactTime }):
		word = timeRole
	case t[i].typ == pattern.Number && (after.role&english.Unit != 0 || isNoun(after) && isPluralNoun(after.text)):
		word = after.text
	case isNoun(before) && (t[i].typ == pattern.Number || t[i].typ == pattern.ID || word == ""):
		word = before.text
	case word == "" && before.role&english.Preposition != 0:
		word = before.text + "_value"
	}
	name := identifier(word)
	if alias, found := aliases[name]; found && key.kind == wordKind {
		return alias
	}
	return name
}

// identifier spells a word in small ASCII letters, digits and underscores.
func identifier(word string) string {
	const longest = 32
	var out []byte
	for i := range min(len(word), longest) {
		isHump := classAt(word, i)&letter != 0 && word[i] < 'a' && i > 0 && word[i-1] >= 'a'
		switch {
		case classes[word[i]] == high:
			return "value"
		case isHump:
			out = append(out, '_', word[i])
		case classes[word[i]]&alnum != 0:
			out = append(out, word[i])
		default:
			out = append(out, '_')
		}
	}
	if name := strings.Trim(string(out), "_"); classAt(name, 0)&letter != 0 {
		return strings.ToLower(name)
	}
	return "value"
}

// withDistinctNames numbers the names that come again, from 2.
func withDistinctNames(variables []pattern.Variable) []pattern.Variable {
	taken, uses := map[string]bool{}, map[string]int{}
	for i, v := range variables {
		for v.Name != "" && taken[variables[i].Name] {
			uses[v.Name]++
			variables[i].Name = v.Name + "_" + strconv.Itoa(uses[v.Name]+1)
		}
		taken[variables[i].Name] = true
	}
	return variables
}
