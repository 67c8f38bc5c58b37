// Package resume tells how much of a file a study already holds.
//
// A study stores the name of each example's source. The examples of one source,
// end to end, are the beginning of one file, however often it was interrupted.
// A ledger keeps eight bytes of hash for each, and a file is compared with all
// sources at once, by content, so renaming or compressing it changes nothing.
package resume

import (
	"errors"
	"fmt"
	"hash/maphash"
	"iter"
	"slices"
)

// Ledger is a study's examples by source.
type Ledger struct {
	seed    maphash.Seed
	sources []*source
	byName  map[string]*source
}

type source struct {
	name    string
	hashes  []uint64
	leftOut int
}

// New returns an empty ledger.
func New() *Ledger { return &Ledger{seed: maphash.MakeSeed(), byName: map[string]*source{}} }

// Add appends examples, given by their keys, to a source. They are left out if
// the study has refused or retracted them.
func (l *Ledger) Add(name string, keys iter.Seq[[]byte], leftOut bool) {
	s := l.byName[name]
	if s == nil {
		s = &source{name: name}
		l.byName[name], l.sources = s, append(l.sources, s)
	}
	for key := range keys {
		s.hashes = append(s.hashes, maphash.Bytes(l.seed, key))
		if leftOut {
			s.leftOut++
		}
	}
}

// namesakes returns the sources that came from files of one name, and a name for the next.
func (l *Ledger) namesakes(file string) (sources []*source, next string) {
	for next = file; l.byName[next] != nil; next = fmt.Sprintf("%s (%d)", file, len(sources)+1) {
		sources = append(sources, l.byName[next])
	}
	return sources, next
}

// Comparison follows a file along the sources that it agrees with.
type Comparison struct {
	seed      maphash.Seed
	namesakes []*source
	newName   string

	agreeing []*source // with all examples so far
	agreed   int       // the file's first examples that some source begins with
	closest  []*source // those sources
	whole    *source   // the longest source that the file begins with
	parted   bool      // the file has an example after those agreed
}

// Compare starts the comparison of a file of this name.
func (l *Ledger) Compare(file string) *Comparison {
	c := &Comparison{seed: l.seed, agreeing: slices.Clone(l.sources)}
	c.namesakes, c.newName = l.namesakes(file)
	return c
}

// Next takes the file's next examples and counts those that agree. If that is
// not all of them, the comparison is over.
func (c *Comparison) Next(keys iter.Seq[[]byte]) (agreed int) {
	for key := range keys {
		hash := maphash.Bytes(c.seed, key)
		c.agreeing = slices.DeleteFunc(c.agreeing, func(s *source) bool {
			return len(s.hashes) == c.agreed || s.hashes[c.agreed] != hash
		})
		c.parted = len(c.agreeing) == 0
		if c.parted {
			break
		}
		c.agreed++
		agreed++
		c.closest = append(c.closest[:0], c.agreeing...)
		for _, s := range c.agreeing {
			if len(s.hashes) == c.agreed {
				c.whole = s
			}
		}
	}
	return agreed
}

// Plan says what to do with a file.
type Plan struct {
	Skip    int    // its first examples that the study holds
	LeftOut int    // how many of those it has refused or retracted
	Source  string // the name to store the rest under
}

// Append is the plan for a file that has been compared. A file that is an
// edited version of a stored one is an error, since most of it would count twice.
func (c *Comparison) Append() (Plan, error) {
	switch {
	case c.whole != nil && len(c.whole.hashes) == c.agreed:
		return c.continueWhole(), nil
	case c.agreed > 0 && !c.parted:
		return Plan{Skip: c.agreed, Source: c.newName}, nil
	case c.agreed > 1 && slices.ContainsFunc(c.closest, c.isEdited):
		return Plan{}, fmt.Errorf("it holds an earlier version of this file, which differs at example %d; "+
			"put only the new examples in a file, or start another study", c.agreed+1)
	case c.whole != nil:
		return c.continueWhole(), nil
	}
	return Plan{Source: c.newName}, nil
}

// Resume is the plan for a file whose beginning the study must hold. Unless it
// is required, a file is excused that the study knows by neither name nor content.
func (c *Comparison) Resume(required bool) (Plan, error) {
	switch {
	case c.whole != nil && len(c.whole.hashes) == c.agreed:
		return c.continueWhole(), nil
	case !required && len(c.namesakes) == 0:
		return c.Append()
	case c.agreed == 0:
		return Plan{}, errors.New("it does not hold this file's beginning; without --resume the file is added whole")
	case c.parted:
		return Plan{}, fmt.Errorf("what it holds differs from this file at example %d", c.agreed+1)
	}
	return Plan{}, fmt.Errorf("it holds more than this file's %d examples", c.agreed)
}

func (c *Comparison) continueWhole() Plan {
	return Plan{Skip: len(c.whole.hashes), LeftOut: c.whole.leftOut, Source: c.whole.name}
}

func (c *Comparison) isEdited(s *source) bool {
	return slices.Contains(c.namesakes, s) && 2*c.agreed >= len(s.hashes)
}
