package sample

import (
	"cmp"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format/text"
)

// label is what an acceptor's sample says of a word.
type label int8

const (
	unlabelled label = iota
	positive
	negative
)

// parseLabel returns unlabelled for anything that is not a Boolean.
func parseLabel[T string | []byte](token T) label {
	if len(token) == 1 {
		switch token[0] {
		case '1', '+':
			return positive
		case '0', '-':
			return negative
		}
		return unlabelled
	}
	var lower [len("positive")]byte
	if len(token) > len(lower) {
		return unlabelled
	}
	for i := range len(token) {
		lower[i] = token[i]
		if 'A' <= lower[i] && lower[i] <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	switch string(lower[:len(token)]) {
	case "+1", "1,0", "true", "yes", "accept", "positive":
		return positive
	case "0,0", "false", "no", "reject", "negative", "−":
		return negative
	}
	if len(token) > 2 && (token[1] == '.' || lower[1] == 'e') { // 1.0, or a spreadsheet's 1.00E+00
		if value, err := strconv.ParseFloat(string(token), 64); err == nil && value == 1 {
			return positive
		} else if err == nil && value == 0 {
			return negative
		}
	}
	return unlabelled
}

// dashes tells a dash that means "negative" from one that means "no value".
type dashes struct {
	line                int // of the first dash
	plus, otherNegative bool
}

func (d *dashes) see(cell string, l label, line int) {
	switch {
	case cell == "-":
		d.line = cmp.Or(d.line, line)
	case cell == "+":
		d.plus = true
	case l == negative:
		d.otherNegative = true
	}
}

func (d *dashes) unclear() bool { return d.line > 0 && d.otherNegative && !d.plus }

// needLabel reads a Boolean. A typo must not become a third class.
func needLabel[T string | []byte](token T) (label, error) {
	if l := parseLabel(token); l != unlabelled {
		return l, nil
	}
	if strings.TrimSpace(string(token)) == "" {
		return unlabelled, errors.New("the label is missing")
	}
	return unlabelled, fmt.Errorf("%s is not a label: write 1/0, +/-, true/false, yes/no, accept/reject "+
		"or positive/negative, or ask for classes with --machine moore", text.Quote(token))
}
