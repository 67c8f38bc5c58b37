package main

import (
	"math/rand/v2"
	"regexp"
	"strings"

	"github.com/conjecture-lab/conjecture/internal/logscore"
)

// model is a labelled line, with the offsets of the digits that are drawn anew for each copy.
type model struct {
	line   []byte
	digits []int
}

// labelled returns an input that draws labelled lines at random, and redraws
// every digit in their variables and, if they are raw, in their headers.
func labelled(name string, systems []*logscore.System, seed uint64) input {
	var models []model
	for _, s := range systems {
		templates := map[string]*regexp.Regexp{}
		for i, row := range s.Rows {
			event, line := row["EventTemplate"], s.Lines[i]
			if templates[event] == nil {
				templates[event] = regexp.MustCompile("^(.*)" + strings.ReplaceAll(regexp.QuoteMeta(event), `<\*>`, "(.*?)") + " *$")
			}
			groups := templates[event].FindStringSubmatchIndex(line)
			if groups == nil {
				continue
			}
			m := model{line: []byte(line)}
			for groups = groups[2:]; len(groups) > 0; groups = groups[2:] {
				for at := groups[0]; at < groups[1]; at++ {
					if '0' <= line[at] && line[at] <= '9' && (!s.Raw || !leadsNumber(line, at)) {
						m.digits = append(m.digits, at)
					}
				}
			}
			models = append(models, m)
		}
	}
	rng := rand.New(rand.NewPCG(seed, 1))
	return input{name, func() string {
		m := models[rng.IntN(len(models))]
		for _, at := range m.digits {
			m.line[at] = byte('0' + rng.IntN(10))
		}
		return string(m.line)
	}}
}

// leadsNumber reports whether a digit is one of the first two of four or more. A raw line keeps those, so that its year stays a year.
func leadsNumber(line string, at int) bool {
	const digits = "0123456789"
	before := at - len(strings.TrimRight(line[:at], digits))
	after := len(line) - at - len(strings.TrimLeft(line[at:], digits))
	return before < 2 && before+after >= 4
}
