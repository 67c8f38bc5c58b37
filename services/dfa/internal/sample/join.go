package sample

import "github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"

// Joined returns a sample with the same outputs at the same prefixes, as whole traces.
// Some tools write a trace as all of its prefixes, each with its last output, and those
// are no independent examples. Any other sample is returned as it is.
func (s *Snapshot) Joined() *Snapshot {
	s.joining.Do(func() {
		s.joined = s
		if s.kind != automaton.Acceptor && s.inPieces() {
			s.joined = s.join()
		}
	})
	return s.joined
}

// inPieces reports whether each step has an output, which some example leaves to another.
// Moore examples that branch at most steps, as all words up to some length do, are classified words.
func (s *Snapshot) inPieces() bool {
	const leastStepsPerBranch = 3
	pieces := false
	branches, previous := 0, 0
	for example := range s.All() {
		if example.Shared < previous {
			branches++
		}
		previous = len(example.Word)
		own, unshared := 0, 0
		for length := range example.Labels() {
			if length > 0 {
				own++
			}
			if length > example.Shared {
				unshared++
			}
		}
		if unshared < len(example.Word)-example.Shared {
			return false
		}
		pieces = pieces || own < len(example.Word)
	}
	return pieces && (s.kind == automaton.Mealy || s.Prefixes() >= leastStepsPerBranch*branches)
}

// join keeps the words that no other goes on from.
func (s *Snapshot) join() *Snapshot {
	store := s.Empty(s.kind)
	var word []automaton.Symbol
	outputs := []automaton.Label{automaton.None} // by length
	for example := range s.All() {
		if example.Shared < len(word) {
			store.AddTrace(word, outputs, 0)
		}
		word = append(word[:0], example.Word...)
		outputs = append(outputs[:example.Shared+1], make([]automaton.Label, len(word)-example.Shared)...)
		for length, output := range example.Labels() {
			outputs[length] = output
		}
	}
	store.AddTrace(word, outputs, 0)
	return store.Snapshot()
}
