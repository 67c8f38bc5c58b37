package sample

import (
	"context"
	"iter"
	"sync"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// Snapshot is a sample that never changes. Any goroutine may read it. Its
// symbols and labels are indices into its Alphabet and Outputs.
type Snapshot struct {
	kind    automaton.Kind
	records records
	repeats []uint64
	total   uint64
	symbols func() ranking
	outputs func() ranking

	sorting sync.Mutex
	order   *sorted // nil until a Sort has finished

	joining sync.Once
	joined  *Snapshot
}

// Example is a distinct example of a snapshot.
type Example struct {
	Word  []automaton.Symbol
	Label automaton.Label // of the whole word; None in a Mealy sample
	// Outputs has None where an output is unknown. In a Mealy sample it has each
	// symbol's. In a Moore sample it has each proper prefix's, the empty one
	// first, or is empty. Labels reads all kinds alike.
	Outputs []automaton.Label
	mealy   bool
	Count   uint64 // how often it was added
	Shared  int    // in All, how many symbols it shares with the word before
	Index   int    // for At and Position; depends on the order of arrival
}

// Labels yields each labelled prefix's length and label, shortest first.
func (e *Example) Labels() iter.Seq2[int, automaton.Label] {
	return func(yield func(int, automaton.Label) bool) {
		for length, output := range e.Outputs {
			if e.mealy {
				length++
			}
			if output != automaton.None && !yield(length, output) {
				return
			}
		}
		if e.Label != automaton.None {
			yield(len(e.Word), e.Label)
		}
	}
}

// Snapshot returns the examples so far, in constant time.
func (s *Store) Snapshot() *Snapshot {
	s.repeatsShared = true
	return &Snapshot{
		kind: s.kind, records: s.records, repeats: s.repeats, total: s.total,
		symbols: s.symbols.ranking(), outputs: s.outputs.ranking(),
	}
}

// Sort does, under a context, the work that All and Prefixes would otherwise do
// on their first call.
func (s *Snapshot) Sort(ctx context.Context) (err error) {
	s.sorting.Lock()
	defer s.sorting.Unlock()
	if s.order == nil {
		s.order, err = s.sort(ctx)
	}
	return err
}

func (s *Snapshot) sorted() *sorted {
	_ = s.Sort(context.Background()) // only its context can make it fail
	return s.order
}

// Kind says what the labels are.
func (s *Snapshot) Kind() automaton.Kind { return s.kind }

// Alphabet returns the symbols' names, sorted by automaton.CompareNames.
func (s *Snapshot) Alphabet() []string { return s.symbols().sorted }

// Outputs returns the names of the classes or outputs, sorted likewise.
func (s *Snapshot) Outputs() []string { return s.outputs().sorted }

// Len counts the distinct examples.
func (s *Snapshot) Len() int { return s.records.len }

// Total counts the examples, repeats included.
func (s *Snapshot) Total() uint64 { return s.total }

// Position returns where the example with an index first arrived.
func (s *Snapshot) Position(index int) uint64 { return s.records.at(index).position }

// Prefixes counts the distinct prefixes of the words, the empty one included.
func (s *Snapshot) Prefixes() int { return s.sorted().prefixes }

// Labelled counts the distinct examples of an acceptor's sample that have a label.
func (s *Snapshot) Labelled(label automaton.Label) (n int) {
	for i := range s.Len() {
		if s.records.at(i).label == label {
			n++
		}
	}
	return n
}

// At returns the example with an index, which the caller may keep.
func (s *Snapshot) At(index int) Example {
	var example Example
	s.decode(index, &example)
	return example
}

// All yields the distinct examples in lexicographic order of their words, and
// equal words by label. The example and its slices are reused: do not change
// them, and copy what you keep.
func (s *Snapshot) All() iter.Seq[*Example] {
	return func(yield func(*Example) bool) { Part{order: s.sorted(), to: s.Len()}.All()(yield) }
}

// Part is a stretch of All, for one core to work on. Words of different parts
// share no prefix but the empty one, and only the first part labels that.
type Part struct {
	// Before and After count the distinct prefixes up to its start and its end,
	// the empty one included.
	Before, After int

	order    *sorted
	from, to int
}

// Parts divides All. There is at least one part.
func (s *Snapshot) Parts() []Part { return s.sorted().parts }

// All yields the part's examples as Snapshot.All does.
func (p Part) All() iter.Seq[*Example] {
	return func(yield func(*Example) bool) {
		s, order := p.order.sample, p.order
		var example Example
		previous := sortItem{index: automaton.None}
		for _, item := range order.items[p.from:p.to] {
			example.Shared = order.shared(previous, item)
			if s.kind == automaton.Acceptor && order.fits(item.key) {
				example.Word = order.unpack(item.key, example.Word, example.Shared)
				example.Label = item.label
				example.Index = int(item.index)
				example.Count = s.count(int(item.index))
			} else {
				s.decode(int(item.index), &example)
			}
			if !yield(&example) {
				return
			}
			previous = item
		}
	}
}

func (s *Snapshot) count(index int) uint64 {
	if index < len(s.repeats) {
		return 1 + s.repeats[index]
	}
	return 1
}

func (s *Snapshot) decode(index int, into *Example) {
	record := s.records.at(index)
	word, outputs := s.records.split(record, s.kind)
	into.Label = record.label
	into.Index = index
	into.Count = s.count(index)
	into.Word = s.symbols().appendRanks(into.Word[:0], word, 0)
	if s.kind != automaton.Acceptor {
		s.decodeOutputs(outputs, into)
	}
}

func (s *Snapshot) decodeOutputs(text []byte, into *Example) {
	into.mealy = s.kind == automaton.Mealy
	outputs := into.Outputs[:0]
	if given := countSymbols(text); into.mealy || given > 1 {
		whole := len(into.Word)
		if !into.mealy {
			whole++
		}
		for range whole - given {
			outputs = append(outputs, automaton.None)
		}
	}
	outputs = s.outputs().appendRanks(outputs, text, 1)
	into.Label = automaton.None
	into.Outputs = outputs
	if last := len(outputs) - 1; !into.mealy && last >= 0 {
		into.Label = outputs[last]
		into.Outputs = outputs[:last]
	}
}
