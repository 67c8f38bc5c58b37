// Command orders compares merge orders on the seven Tomita languages, and shows
// three presentations on which rpni-quotient never converges.
//
//	go run ./examples/orders -out DIRECTORY
//
// It writes convergence.csv, failures.csv and four plots, and prints a summary.
// Every run is seeded, so the results are the same on any machine.
package main

import (
	"bytes"
	"context"
	"encoding/csv"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"strings"
	"text/tabwriter"

	"github.com/conjecture-lab/conjecture/client"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

var learners = []dfav1.Algorithm{dfav1.Algorithm_ALGORITHM_RPNI, dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT}

// experiment talks to the service through the public client alone.
type experiment struct {
	service      *client.DFA
	seeds, limit uint64
	rounds       int
	directory    string
}

func main() {
	var e experiment
	flag.Uint64Var(&e.seeds, "seeds", 10, "random presentations of each language")
	flag.Uint64Var(&e.limit, "limit", 500, "examples after which a run is given up")
	flag.IntVar(&e.rounds, "rounds", 8, "rounds of each failing presentation")
	flag.StringVar(&e.directory, "out", "orders-results", "the directory to write to")
	flag.Parse()
	if err := e.run(context.Background(), os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func (e *experiment) run(ctx context.Context, summary io.Writer) error {
	if err := os.MkdirAll(e.directory, 0o777); err != nil {
		return err
	}
	// For a running server, use client.Dial("localhost:7350").
	own, err := embedded.Start(embedded.Options{})
	if err != nil {
		return err
	}
	defer own.Close()
	e.service = own.DFA()
	if err := e.compareOrders(ctx, summary); err != nil {
		return err
	}
	return e.showFailures(ctx, summary)
}

func (e *experiment) save(file string, write func(io.Writer) error) error {
	var data bytes.Buffer
	if err := write(&data); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(e.directory, file), data.Bytes(), 0o666)
}

func (e *experiment) saveCSV(file string, rows [][]string) error {
	return e.save(file, func(w io.Writer) error { return csv.NewWriter(w).WriteAll(rows) })
}

// row formats the cells of a table's row.
func row(cells ...any) []string {
	texts := make([]string, len(cells))
	for i, cell := range cells {
		texts[i] = fmt.Sprint(cell)
	}
	return texts
}

func printTable(w io.Writer, title string, rows [][]string) error {
	table := tabwriter.NewWriter(w, 0, 0, 2, ' ', 0)
	fmt.Fprintf(table, "\n%s\n\n", title)
	for _, cells := range rows {
		fmt.Fprintln(table, strings.Join(cells, "\t"))
	}
	return table.Flush()
}
