package sample_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	at "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/sample"
)

// example is a word of numbers, which are also its symbols' names, and the labels
// of its prefixes by length.
type example struct {
	word   []int
	labels map[int]int
}

func (e example) String() string { return fmt.Sprint(e.word, e.labels) }

func (e example) addTo(store *sample.Store, kind automaton.Kind, position int) *sample.Contradiction {
	var word, packedAlphabet []automaton.Symbol
	var packed []byte
	for _, symbol := range e.word {
		word = append(word, store.Symbol(strconv.Itoa(symbol)))
		packed, packedAlphabet = append(packed, byte(len(packed))), append(packedAlphabet, word[len(word)-1])
	}
	if label := automaton.Label(e.labels[len(word)]); kind == automaton.Acceptor && position%2 == 0 {
		return store.AddPacked(packed, packedAlphabet, label, uint64(position))
	} else if kind == automaton.Acceptor {
		return store.Add(word, label, uint64(position))
	}
	outputs := slices.Repeat([]automaton.Label{automaton.None}, len(word)+1)
	for length, output := range e.labels {
		outputs[length] = store.Output(strconv.Itoa(output))
	}
	return store.AddTrace(word, outputs, uint64(position))
}

// contradicts reports whether two examples differ on a common prefix of a length.
func (e example) contradicts(other example, length int) bool {
	mine, ok := e.labels[length]
	theirs, alsoOK := other.labels[length]
	return ok && alsoOK && mine != theirs && slices.Equal(e.word[:length], other.word[:length])
}

// draw returns examples that often repeat and share prefixes, also past a sort key's length.
func draw(rng *rand.Rand, kind automaton.Kind, n int) (examples []example) {
	symbols := []int{1, 2, 5, 400}[rng.IntN(4)]
	for range n {
		e := example{word: []int{}, labels: map[int]int{}}
		if len(examples) > 0 {
			stem := examples[rng.IntN(len(examples))].word
			e.word = append(e.word, stem[:max(0, len(stem)-rng.IntN(4))]...)
		}
		for extra := []int{0, 1, 3, 20}[rng.IntN(4)]; extra > 0 && len(e.word) < 200; extra-- {
			e.word = append(e.word, rng.IntN(symbols))
		}
		for length := range len(e.word) + 1 {
			labelled := length == len(e.word) || kind != automaton.Acceptor && rng.IntN(30) == 0
			if labelled && (length > 0 || kind != automaton.Mealy) {
				e.labels[length] = rng.IntN(2)
			}
		}
		examples = append(examples, e)
	}
	return examples
}

func read(snapshot *sample.Snapshot, stored *sample.Example) example {
	number := func(name string) int {
		n, _ := strconv.Atoi(name)
		return n
	}
	e := example{word: []int{}, labels: map[int]int{}}
	for _, symbol := range stored.Word {
		e.word = append(e.word, number(snapshot.Alphabet()[symbol]))
	}
	for length, label := range stored.Labels() {
		e.labels[length] = int(label)
		if snapshot.Kind() != automaton.Acceptor {
			e.labels[length] = number(snapshot.Outputs()[label])
		}
	}
	return e
}

// holds checks a snapshot against the examples that were kept, by position.
func holds(t *testing.T, snapshot *sample.Snapshot, kept map[int]example) {
	t.Helper()
	counts, positions, symbols, prefixes := map[string]uint64{}, map[string]int{}, map[int]bool{}, map[string]bool{"": true}
	for _, position := range slices.Backward(slices.Sorted(maps.Keys(kept))) {
		key, prefix := kept[position].String(), ""
		counts[key], positions[key] = counts[key]+1, position
		for _, symbol := range kept[position].word {
			prefix += string(rune(symbol))
			symbols[symbol], prefixes[prefix] = true, true
		}
	}
	got := fmt.Sprint(snapshot.Len(), snapshot.Total(), snapshot.Prefixes(), snapshot.Alphabet())
	if want := fmt.Sprint(len(counts), len(kept), len(prefixes), slices.Sorted(maps.Keys(symbols))); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	var before []int
	for stored := range snapshot.All() {
		e, again, shared := read(snapshot, stored), snapshot.At(stored.Index), 0
		for shared < min(len(before), len(e.word)) && before[shared] == e.word[shared] {
			shared++
		}
		key := e.String()
		if stored.Count != counts[key] || snapshot.Position(stored.Index) != uint64(positions[key]) ||
			stored.Shared != shared || slices.Compare(before, e.word) > 0 || read(snapshot, &again).String() != key {
			t.Errorf("after %v came %v as %+v", before, e, stored)
			return
		}
		delete(counts, key)
		before = e.word
	}
	if len(counts) > 0 {
		t.Errorf("%d examples are missing", len(counts))
	}
}

func TestStoreMatchesAList(t *testing.T) {
	for seed := range 120 {
		kind, tolerant := automaton.Kind(seed%3), seed%2 == 0
		store, kept := sample.New(kind, tolerant), map[int]example{}
		for position, e := range draw(at.Rand(seed), kind, seed) {
			contradicts := false
			for _, other := range kept {
				for length := range e.labels {
					contradicts = contradicts || !tolerant && e.contradicts(other, length)
				}
			}
			clash := e.addTo(store, kind, position)
			if (clash != nil) != contradicts || contradicts && !e.contradicts(kept[int(clash.Position)], clash.Length) {
				t.Fatalf("seed %d: %v got %+v", seed, e, clash)
			}
			if clash == nil {
				kept[position] = e
			}
		}
		holds(t, store.Snapshot(), kept)
	}
}

func TestSnapshotIsReadWhileIntakeGoesOn(t *testing.T) {
	store, kept := sample.New(automaton.Acceptor, true), map[int]example{}
	done := make(chan struct{})
	const total, every = 18_000, 6000 // enough for several pages, chunks and sorting tasks
	rng := at.Rand(1)
	for position := range total {
		e := example{[]int{rng.IntN(30), rng.IntN(30), rng.IntN(30), rng.IntN(1 + position/50)}[:rng.IntN(2)+3], nil}
		e.labels = map[int]int{len(e.word): rng.IntN(2)}
		e.addTo(store, automaton.Acceptor, position)
		kept[position] = e
		if position%every == every-100 {
			snapshot, then := store.Snapshot(), maps.Clone(kept)
			go func() {
				holds(t, snapshot, then)
				done <- struct{}{}
			}()
		}
	}
	for range total / every {
		<-done
	}
}

func TestSnapshotDoesNotDependOnArrival(t *testing.T) {
	for seed := range 60 {
		rng, kind := at.Rand(seed), automaton.Kind(seed%3)
		examples := draw(rng, kind, 100)
		var seen [2]string
		for i := range seen {
			rng.Shuffle(len(examples), func(i, j int) { examples[i], examples[j] = examples[j], examples[i] })
			store := sample.New(kind, true)
			store.Symbol(fmt.Sprint("unused ", i))
			for position, e := range examples {
				e.addTo(store, kind, position)
			}
			snapshot := store.Snapshot()
			seen[i] = fmt.Sprint(snapshot.Alphabet(), snapshot.Outputs())
			for e := range snapshot.All() {
				seen[i] += fmt.Sprint(e.Word, e.Label, e.Outputs, e.Count)
			}
		}
		if seen[0] != seen[1] {
			t.Fatalf("seed %d: the snapshots differ", seed)
		}
	}
}

func TestCheckerAgreesWithRun(t *testing.T) {
	for seed := range 300 {
		rng, kind := at.Rand(seed), automaton.Kind(seed%3)
		shape := at.Shape{Kind: kind, States: 6, Symbols: []int{2, 3, 200}[rng.IntN(3)], Outputs: 2, Missing: []float64{0, 0.2, 0.97}[rng.IntN(3)]}
		if kind == automaton.Acceptor {
			shape.Extra = 4 * rng.IntN(2)
		}
		model, store := at.Random(rng, shape), sample.New(kind, true)
		checker, refuting := store.Checker(model), []int{}
		for range 200 {
			var word, stored []automaton.Symbol
			for range 1 + rng.IntN(6) {
				symbol, name := automaton.Symbol(automaton.None), "unknown"
				if rng.IntN(20) > 0 {
					symbol = rng.Int32N(int32(len(model.Alphabet)))
					name = model.Alphabet[symbol]
				}
				word, stored = append(word, symbol), append(stored, store.Symbol(name))
			}
			label, before := rng.Int32N(2), store.Len()
			agrees := model.Run(word) == label
			if kind != automaton.Acceptor {
				label = store.Output(model.Outputs[label])
			}
			store.Add(stored, label, 0)
			if store.Len() > before && !agrees {
				refuting = append(refuting, before)
			}
			if got := checker.Refuting(before); store.Len() > before && (got == automaton.None) != agrees {
				t.Fatalf("seed %d: %v with label %d on %s: got %d", seed, word, label, at.Format(model), got)
			}
		}
		for from, i := 0, 0; i < len(refuting); from, i = refuting[i]+1, i+1 {
			if got := checker.Refuting(from); got != refuting[i] {
				t.Fatalf("seed %d: from %d got %d, want %d", seed, from, got, refuting[i])
			}
		}
	}
}
