package dfav1

import "encoding/binary"

const (
	// recentBits gives the few dozen names of a protocol a slot each, as a rule.
	recentBits = 9
	// A name of at most sketchedBytes is all in its sketch.
	sketchedBytes = 24
)

// numbering numbers the symbols, or the outputs, of a batch as they arrive.
type numbering struct {
	names   []string
	numbers map[string]uint32
	bytes   int // of the names on the wire
	// recent is a cache in front of the map, which takes several times as long.
	recent [1 << recentBits]sketch
}

// sketch is the bytes at the start, the middle and the end of a name.
type sketch struct {
	start, middle, end uint64
	size, number       uint32
}

// intern returns a name's number, which is the next one if the name is new.
func (n *numbering) intern(name string) uint32 {
	number, known := n.numbers[name]
	if !known {
		if n.numbers == nil {
			n.numbers = map[string]uint32{}
		}
		number = uint32(len(n.names))
		n.numbers[name] = number
		n.names = append(n.names, name)
		n.bytes += len(name) + 2
	}
	return number
}

func (n *numbering) lookup(name []byte) (number uint32, known bool) {
	var start, middle, end uint64
	switch size, le := len(name), binary.LittleEndian; {
	case size >= 8:
		start, middle, end = le.Uint64(name), le.Uint64(name[size/2-4:]), le.Uint64(name[size-8:])
	case size >= 4:
		start, end = uint64(le.Uint32(name)), uint64(le.Uint32(name[size-4:]))
	case size >= 1:
		start, middle, end = uint64(name[0]), uint64(name[size/2]), uint64(name[size-1])
	default:
		number, known = n.numbers[""]
		return number, known
	}
	const golden = 0x9e3779b97f4a7c15 // Fibonacci hashing
	slot := &n.recent[((start*golden+middle)*golden+end+uint64(len(name)))*golden>>(64-recentBits)]
	if slot.start == start && slot.middle == middle && slot.end == end && int(slot.size) == len(name) &&
		(len(name) <= sketchedBytes || n.names[slot.number] == string(name)) {
		return slot.number, true
	}
	number, known = n.numbers[string(name)]
	if known {
		*slot = sketch{start, middle, end, uint32(len(name)), number}
	}
	return number, known
}
