package merge

import "slices"

// SideTable holds a value for each node beside a hypothesis, and can take changes
// back as the hypothesis does.
type SideTable[T any] struct {
	Values []T // by node; write through Change
	log    []sideWrite[T]
}

type sideWrite[T any] struct {
	node Node
	old  T
}

// Change returns a node's value for writing.
func (t *SideTable[T]) Change(n Node) *T {
	t.log = append(t.log, sideWrite[T]{n, t.Values[n]})
	return &t.Values[n]
}

// Mark returns the present moment.
func (t *SideTable[T]) Mark() int { return len(t.log) }

// Undo takes back all changes since a mark.
func (t *SideTable[T]) Undo(to int) {
	for _, w := range slices.Backward(t.log[to:]) {
		t.Values[w.node] = w.old
	}
	t.log = t.log[:to]
}

// Clone returns an independent copy, for which the same marks hold.
func (t *SideTable[T]) Clone() SideTable[T] {
	return SideTable[T]{slices.Clone(t.Values), slices.Clone(t.log)}
}
