package main

import (
	"encoding/csv"
	"io"
	"os"
	"path/filepath"
	"testing"
)

func TestExperiment(t *testing.T) {
	e := experiment{seeds: 1, limit: 30, rounds: 3, directory: t.TempDir()}
	if err := e.run(t.Context(), io.Discard); err != nil {
		t.Fatal(err)
	}
	read := func(file string) [][]string {
		f, err := os.Open(filepath.Join(e.directory, file))
		if err != nil {
			t.Fatal(err)
		}
		defer f.Close()
		rows, err := csv.NewReader(f).ReadAll()
		if err != nil {
			t.Fatal(err)
		}
		return rows[1:]
	}
	if rows := read("convergence.csv"); len(rows) != len(learners)*len(orders)*len(tomita) || rows[0][4] != "true" {
		t.Errorf("%d runs, the first of them %v", len(rows), rows[0])
	}
	for _, cells := range read("failures.csv") {
		if rpni, quotient := cells[4], cells[5]; quotient == "none" || cells[2] == "3" && rpni != "none" {
			t.Errorf("got %v", cells)
		}
	}
}
