package main

import (
	"bufio"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"strconv"
	"strings"
)

const (
	letters    = "abcdefghijklmnopqrstuvwxyz"
	printable  = letters + "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~   "
	vocabulary = 2000
)

// input is a kind of file whose lines are about as long as a log's.
type input struct {
	name string
	line func() string
}

func (in input) write(path string, lines int) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriter(file)
	for range lines {
		fmt.Fprintln(out, in.line())
	}
	return errors.Join(out.Flush(), file.Close())
}

func synthetic(seed uint64, templates int) []input {
	rng := rand.New(rand.NewPCG(seed, 0))
	draw := func(alphabet string, least, most int) string {
		text := make([]byte, least+rng.IntN(most-least+1))
		for i := range text {
			text[i] = alphabet[rng.IntN(len(alphabet))]
		}
		return string(text)
	}
	words := make([]string, vocabulary)
	for i := range words {
		words[i] = draw(letters, 3, 9)
	}
	// A quarter of a template's fields are numbers, which are left empty here.
	fields := make([][]string, templates)
	for i := range fields {
		fields[i] = make([]string, 6+rng.IntN(8))
		for j := range fields[i] {
			if rng.IntN(4) > 0 {
				fields[i][j] = words[rng.IntN(len(words))]
			}
		}
	}
	var line []string
	return []input{
		{fmt.Sprintf("%d templates", templates), func() string {
			line = line[:0]
			for _, field := range fields[rng.IntN(templates)] {
				if field == "" {
					field = strconv.Itoa(rng.IntN(1 << 16))
				}
				line = append(line, field)
			}
			return strings.Join(line, " ")
		}},
		{"noise of words", func() string {
			line = line[:0]
			for range 6 + rng.IntN(8) {
				line = append(line, draw(letters, 3, 9))
			}
			return strings.Join(line, " ")
		}},
		{"noise of characters", func() string { return draw(printable, 40, 100) }},
	}
}
