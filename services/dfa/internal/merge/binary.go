package merge

// In the binary layout a node takes eight bytes. Node n has cells 2n and 2n+1,
// which hold its successors on symbols 0 and 1 above two flags. The weights, if
// there are any, follow the nodes.

const (
	labelBit = 1 // in cell 2n+l: the node has label l
	redBit   = 2 // in cell 2n
	flagBits = 2
	flagMask = 1<<flagBits - 1
)

type pair struct{ into, from Node }

func (t *table) foldBinary(into, parent Node, b Blue) (evidence Evidence, ok bool) {
	t.redirect(parent, b.Symbol, into)
	t.grafted = t.grafted[:0]
	cells := t.cells
	stack := t.pairs[:0]
	targets := t.targets[:0]
	from := b.Node
	ok = true
	for {
		targets = append(targets, into)
		s0, s1 := cells[2*from], cells[2*from+1]
		if (s0|s1)&labelBit != 0 {
			label := s1 & labelBit
			if cells[2*into+1-label]&labelBit != 0 {
				ok = false
				break
			}
			if cell := 2*into + label; cells[cell]&labelBit != 0 {
				evidence.Labels++
				evidence.Accepts += label
			} else {
				t.write(cell, cells[cell]|labelBit)
			}
		}
		// Most nodes have one child, and taking it without asking which spares the
		// processor a guess.
		symbol := 1 - nonZero(s0>>flagBits)
		if child := cells[2*from+symbol] >> flagBits; child != 0 {
			if other := s1 >> flagBits; other != child && other != 0 {
				if next := cells[2*into+1] >> flagBits; next != 0 {
					stack = append(stack, pair{next, other})
				} else {
					t.graftBinary(into, 1, other)
				}
			}
			if next := cells[2*into+symbol] >> flagBits; next != 0 {
				into = next
				from = child
				continue
			}
			t.graftBinary(into, symbol, child)
		}
		if len(stack) == 0 {
			break
		}
		into = stack[len(stack)-1].into
		from = stack[len(stack)-1].from
		stack = stack[:len(stack)-1]
	}
	t.pairs = stack
	t.targets = targets
	t.work += int64(len(targets))
	return evidence, ok
}

func (t *table) redirect(parent Node, symbol int32, to Node) {
	t.write(2*parent+symbol, to<<flagBits|t.cells[2*parent+symbol]&flagMask)
}

// graftBinary fills an empty transition. Only those of red nodes are listed.
func (t *table) graftBinary(parent Node, symbol int32, child Node) {
	t.write(2*parent+symbol, t.cells[2*parent+symbol]|child<<flagBits)
	if t.cells[2*parent]&redBit != 0 {
		t.grafted = append(t.grafted, graft{parent, Child{Symbol: symbol, Node: child}})
	}
}

func (t *table) reweighBinary() {
	weights := t.cells[2*t.nodes:]
	for i := len(t.targets) - 1; i >= 0; i-- {
		n := t.targets[i]
		zero, one := t.cells[2*n], t.cells[2*n+1]
		if zero&redBit != 0 {
			continue
		}
		if weight := (zero|one)&labelBit + weights[zero>>flagBits] + weights[one>>flagBits]; weight != weights[n] {
			t.write(2*t.nodes+n, weight)
		}
	}
}

// nonZero is 1 for a positive number and 0 for zero, without a branch.
func nonZero(n int32) int32 { return int32(uint32(-n) >> 31) }
