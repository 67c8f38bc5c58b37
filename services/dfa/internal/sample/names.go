package sample

import (
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// nameOverhead is about what the tables below spend on a name beyond its bytes.
const nameOverhead = 80

// names numbers symbols or outputs as they arrive. Only the names of examples
// that were kept count as used, so a refused example leaves no trace in a model.
type names struct {
	all     []string // only appended to
	used    []int32  // likewise
	isUsed  []bool
	numbers map[string]int32
	letters [utf8.RuneSelf]int32 // the number plus one of each one-character name seen
	bytes   int64
}

func (n *names) intern(name string) int32 {
	if len(name) != 1 || name[0] >= utf8.RuneSelf {
		return n.lookUp(name)
	}
	letter := &n.letters[name[0]]
	if *letter == 0 {
		*letter = n.lookUp(name) + 1
	}
	return *letter - 1
}

func (n *names) lookUp(name string) int32 {
	number, known := n.numbers[name]
	if known {
		return number
	}
	if n.numbers == nil {
		n.numbers = map[string]int32{}
	}
	owned := strings.Clone(name) // the name may be part of a long word
	number = int32(len(n.all))
	n.numbers[owned] = number
	n.all = append(n.all, owned)
	n.isUsed = append(n.isUsed, false)
	n.bytes += int64(len(name)) + nameOverhead
	return number
}

func (n *names) use(number int32) {
	if !n.isUsed[number] {
		n.isUsed[number] = true
		n.used = append(n.used, number)
	}
}

// useAll skips None.
func (n *names) useAll(numbers []int32) {
	for i := 0; i < len(numbers) && len(n.used) < len(n.all); i++ {
		if numbers[i] != automaton.None {
			n.use(numbers[i])
		}
	}
}

// ranking orders the used names.
type ranking struct {
	sorted []string
	rank   []int32 // by number
}

// appendRanks decodes a text whose numbers were stored plus an offset. A number
// below the offset is None.
func (r ranking) appendRanks(ranks []int32, text []byte, offset int32) []int32 {
	ranks = slices.Grow(ranks, len(text))
	if len(r.rank) < oneByteSymbols {
		added := ranks[len(ranks):][:len(text)]
		for i, b := range text {
			added[i] = automaton.None
			if int32(b) >= offset {
				added[i] = r.rank[int32(b)-offset]
			}
		}
		return ranks[:len(ranks)+len(text)]
	}
	for i := 0; i < len(text); i++ {
		number := int32(text[i])
		if number >= oneByteSymbols {
			var rest []byte
			number, rest = nextNumber(text[i:])
			i = len(text) - len(rest) - 1
		}
		number -= offset
		if number != automaton.None {
			number = r.rank[number]
		}
		ranks = append(ranks, number)
	}
	return ranks
}

// ranking returns what ranks the names used so far, when it is first called.
func (n *names) ranking() func() ranking {
	all, used := n.all, n.used
	return sync.OnceValue(func() ranking { return rankNames(all, used) })
}

func rankNames(all []string, used []int32) ranking {
	order := slices.Clone(used)
	slices.SortFunc(order, func(a, b int32) int { return automaton.CompareNames(all[a], all[b]) })
	r := ranking{make([]string, len(order)), make([]int32, len(all))}
	for rank, number := range order {
		r.sorted[rank] = all[number]
		r.rank[number] = int32(rank)
	}
	return r
}
