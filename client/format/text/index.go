package text

import (
	"fmt"
	"sort"
	"sync"
)

// Index remembers where each record came from. A run of records on consecutive
// lines costs one entry. One goroutine may add while others look up.
type Index struct {
	records  uint64
	name     string
	nextLine int // continues the last run

	mu   sync.Mutex
	runs []run
}

type run struct {
	first uint64
	place Place
}

// Place is a line of an input.
type Place struct {
	Name string `json:"file"`
	Line int    `json:"line"`
}

func (p Place) String() string { return fmt.Sprintf("%s, line %d", p.Name, p.Line) }

// Start says that the next records come from the named input.
func (x *Index) Start(name string) { x.name, x.nextLine = name, 0 }

// Add notes the line of the next record.
func (x *Index) Add(line int) {
	x.records++
	if line != x.nextLine {
		x.startRun(line)
	}
	x.nextLine = line + 1
}

func (x *Index) startRun(line int) {
	x.mu.Lock()
	defer x.mu.Unlock()
	x.runs = append(x.runs, run{x.records, Place{x.name, line}})
}

// Place returns where a record came from. Records are counted from 1.
func (x *Index) Place(record uint64) Place {
	x.mu.Lock()
	defer x.mu.Unlock()
	i := sort.Search(len(x.runs), func(i int) bool { return x.runs[i].first > record }) - 1
	if i < 0 {
		return Place{}
	}
	r := x.runs[i]
	return Place{r.place.Name, r.place.Line + int(record-r.first)}
}
