package main

import (
	"fmt"
	"strings"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// tomita holds the seven languages of Tomita (1982), over 0 and 1.
var tomita = []*dfav1.Model{
	acceptor("01", ".0", 0),                   // 1*
	acceptor("01", ".1 0.", 0),                // (10)*
	acceptor("01", "01 20 3. 23", 0, 1, 3),    // no odd run of 0s after an odd run of 1s
	acceptor("01", "10 20 .0", 0, 1, 2),       // no 000
	acceptor("01", "12 03 30 21", 0),          // even numbers of 0s and of 1s
	acceptor("01", "12 20 01", 0),             // as many 0s as 1s, modulo 3
	acceptor("01", "01 21 23 .3", 0, 1, 2, 3), // 0*1*0*1*
}

// acceptor reads a table with a row for each state, and in it a digit for each
// symbol: the next state, or a dot for none.
func acceptor(symbols, table string, accepting ...uint32) *dfav1.Model {
	rows := strings.Fields(table)
	m := &dfav1.Model{Alphabet: strings.Split(symbols, ""), States: uint32(len(rows)), Accepting: accepting}
	for q, row := range rows {
		for s, next := range row {
			if next != '.' {
				m.Sources = append(m.Sources, uint32(q))
				m.Symbols = append(m.Symbols, uint32(s))
				m.Targets = append(m.Targets, uint32(next-'0'))
			}
		}
	}
	return m
}

// name writes ORDER_KIND_INVERSE_LEX as inverse-lex, as the command line does.
func name[E dfav1.OrderKind | dfav1.Algorithm](value E) string {
	prefix := strings.TrimSuffix(fmt.Sprint(E(0)), "UNSPECIFIED")
	return strings.ReplaceAll(strings.ToLower(strings.TrimPrefix(fmt.Sprint(value), prefix)), "_", "-")
}
