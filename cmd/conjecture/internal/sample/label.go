package sample

import (
	"fmt"
	"strings"

	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/text"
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
		if lower[i] = token[i]; 'A' <= lower[i] && lower[i] <= 'Z' {
			lower[i] += 'a' - 'A'
		}
	}
	switch string(lower[:len(token)]) {
	case "1.0", "1,0", "true", "yes", "accept", "positive":
		return positive
	case "0.0", "0,0", "false", "no", "reject", "negative", "−":
		return negative
	}
	return unlabelled
}

// needLabel reads a Boolean. A typo must not become a third class.
func needLabel[T string | []byte](token T) (label, error) {
	if l := parseLabel(token); l != unlabelled {
		return l, nil
	}
	if strings.TrimSpace(string(token)) == "" {
		return unlabelled, fmt.Errorf("the label is missing")
	}
	return unlabelled, fmt.Errorf("%s is not a label: write 1/0, +/-, true/false, yes/no, accept/reject "+
		"or positive/negative, or ask for classes with --machine moore", text.Quote(token))
}
