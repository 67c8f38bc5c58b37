//go:build ignore

// Count writes words.txt: the words that the comments of a Go source tree use
// in at least 8 files, in small letters and between spaces. The comments of
// Go's standard library are a large, free sample of the English of programmers.
package main

import (
	"go/scanner"
	"go/token"
	"io/fs"
	"log"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

const (
	leastFiles   = 8
	leastLetters = 3
)

func main() {
	if len(os.Args) != 2 {
		log.Fatal(`usage: go run count.go "$(go env GOROOT)/src/"`)
	}
	files := map[string]int{}
	err := filepath.WalkDir(os.Args[1], func(path string, _ fs.DirEntry, err error) error {
		if err != nil || filepath.Ext(path) != ".go" || strings.Contains(path, "testdata") || strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := os.ReadFile(path)
		for word := range wordsOf(source) {
			files[word]++
		}
		return err
	})
	if err != nil {
		log.Fatal(err)
	}
	maps.DeleteFunc(files, func(_ string, n int) bool { return n < leastFiles })
	if err := os.WriteFile("words.txt", []byte(strings.Join(slices.Sorted(maps.Keys(files)), "\n")+"\n"), 0o600); err != nil {
		log.Fatal(err)
	}
}

func wordsOf(source []byte) map[string]bool {
	var s scanner.Scanner
	s.Init(token.NewFileSet().AddFile("", -1, len(source)), source, nil, scanner.ScanComments)
	words := map[string]bool{}
	for _, kind, text := s.Scan(); kind != token.EOF; _, kind, text = s.Scan() {
		if kind != token.COMMENT {
			continue
		}
		for field := range strings.FieldsSeq(text) {
			word := strings.TrimRight(field, ".,;")
			if len(word) >= leastLetters && strings.Trim(word, "abcdefghijklmnopqrstuvwxyz") == "" {
				words[word] = true
			}
		}
	}
	return words
}
