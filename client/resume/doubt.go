package resume

import "fmt"

// Likeness is how a file in doubt is like a stored one.
type Likeness int

const (
	// Equal files have the same examples.
	Equal Likeness = iota
	// Longer is a file that begins with all of the stored one.
	Longer
	// Shorter is a file with which the stored one begins.
	Shorter
	// Edited is a file that has many of the stored one's examples, and is none of the above.
	Edited
)

// Doubt is the error for a file that may or may not be one that the study holds.
// Nothing of it has been sent. Add it again with a Meaning.
type Doubt struct {
	File     string
	Source   string // the name under which the study holds the other
	Likeness Likeness
	Shared   int // examples that both have

	source *source
}

func (d *Doubt) Error() string {
	switch d.Likeness {
	case Equal:
		return fmt.Sprintf("%s has the same examples as the study's %s", d.File, d.Source)
	case Longer:
		return fmt.Sprintf("%s begins with the examples of the study's %s", d.File, d.Source)
	case Shorter:
		return fmt.Sprintf("%s has only examples with which the study's %s begins", d.File, d.Source)
	}
	return fmt.Sprintf("%s differs from the study's %s, but has %d of its %d examples", d.File, d.Source, d.Shared, d.source.len())
}

const (
	// So many first examples of a file tell whether it is an edited source.
	comparedExamples = 1 << 16
	// Files from different places often share examples, but not a passage of this many.
	passageExamples = 8
	// In a file with fewer examples, one edit can break most passages.
	fewExamples = 3 * passageExamples
)

// likeness compares one file with sources.
type likeness struct {
	file     *scan
	examples []uint64
	passages map[uint64]int
}

func newLikeness(f *scan) *likeness {
	examples := f.hashes[:min(len(f.hashes), comparedExamples)]
	return &likeness{file: f, examples: examples, passages: counts(passages(examples))}
}

// doubt returns nil if the file is unlike the source.
func (l *likeness) doubt(stored *source) *Doubt {
	f := l.file
	d := &Doubt{Source: stored.name, Shared: min(len(f.hashes), stored.len()), source: stored}
	switch {
	case len(f.hashes) == 0:
		return nil
	case f.continues[stored] && len(f.hashes) == stored.len():
		d.Likeness = Equal
	case f.continues[stored]:
		d.Likeness = Longer
	case stored.dropped == 0 && hasPrefix(stored.hashes, f.hashes):
		d.Likeness = Shorter
	case l.edits(stored):
		d.Likeness = Edited
		d.Shared = shared(f.hashes, stored.hashes)
	default:
		return nil
	}
	return d
}

// edits reports whether most of the smaller of file and source is in the other too.
func (l *likeness) edits(stored *source) bool {
	smaller := min(len(l.examples), len(stored.hashes))
	larger := max(len(l.file.hashes), len(stored.hashes))
	if l.file.wasAt(stored) || l.file.hasIdentityOf(stored) {
		both := shared(l.examples, stored.hashes)
		return both > 0 && (2*both > smaller || 2*both >= larger)
	}
	if smaller < fewExamples && 2*sharedOnce(counts(l.examples), stored.hashes) > larger {
		return true
	}
	both := l.sharedPassages(stored)
	return both > 0 && 2*both > smaller-passageExamples
}

// repeatsMostOf reports whether the file has too much of a source for a new generation of its log.
func (l *likeness) repeatsMostOf(stored *source) bool {
	return 2*l.sharedPassages(stored) > min(len(stored.hashes), comparedExamples)
}

func (l *likeness) sharedPassages(stored *source) int {
	return sharedOnce(l.passages, passages(stored.hashes))
}

// sharedOnce counts the hashes that a multiset and a list both have exactly once.
// Those that recur are what any monotonous log has.
func sharedOnce(multiset map[uint64]int, hashes []uint64) (count int) {
	seen := map[uint64]int{}
	for _, hash := range hashes {
		if multiset[hash] == 1 {
			seen[hash]++
		}
	}
	for _, times := range seen {
		if times == 1 {
			count++
		}
	}
	return count
}

// passages returns a hash of each run of passageExamples examples.
func passages(hashes []uint64) []uint64 {
	const odd = 0x9e3779b97f4a7c15
	sums := make([]uint64, max(len(hashes)-passageExamples+1, 0))
	for i := range sums {
		for _, hash := range hashes[i : i+passageExamples] {
			sums[i] = sums[i]*odd + hash
		}
	}
	return sums
}

// shared is the size of the intersection of two multisets.
func shared(a, b []uint64) (count int) {
	spare := counts(a)
	for _, hash := range b {
		if take(spare, hash) {
			count++
		}
	}
	return count
}
