// A summary says of a skeleton's lines how many there were, and which slots
// always held the same. Adding a line is a join in a lattice, so order is lost.
//
// Memory is bounded without bringing order back. Lines fall into a fixed number
// of kinds, and all kinds get the same share of the limit: the greatest power of
// two for which the sum of min(share, a kind's fine skeletons) is within it. A
// kind is kept at the finest grain at which it has few enough skeletons for that.
// More lines can only lower the share and coarsen a grain, so both depend on the
// set of lines alone.

package miner

import (
	"math"
	"math/bits"
	"strconv"
	"strings"
)

// A witness is a line that stands for all lines of a summary: it has a mark for
// each slot that varies. No learned constant holds a mark or part of one, so a
// learned pattern that matches the witness matches all those lines. Text that
// happens to hold a mark is merely taken to vary.
const (
	numberMark = "907856341" // for digits
	codeMark   = "341856907" // for letters and digits
)

func hasMark(text string) bool {
	return len(text) >= len(numberMark) && (strings.Contains(text, numberMark) || strings.Contains(text, codeMark))
}

const notPinned = -1

type summary struct {
	count    uint64
	steady   slotSet // always held the same value
	led      slotSet // varied, but always had the same lead
	lettered slotSet
	values   string // the value or lead of each steady or led slot, each ended by a space
	key      string // the skeleton, then a tag that starts with another digit than 0
	length   int    // of the skeleton
	pin      int    // the pinned pattern that wins the lines
	changed  uint64 // the number of the last change to anything but the count
}

// agrees reports whether a line of the summary's skeleton would change only its count.
func (s *summary) agrees(line string, k *skeleton) bool {
	values := s.values
	for watched := s.steady | s.led; watched != 0; watched &= watched - 1 {
		i := bits.TrailingZeros64(uint64(watched))
		value := line[k.slots[i].start:k.slots[i].end]
		if s.led.has(i) {
			value = lead(value)
		}
		if len(value) >= len(values) || values[len(value)] != ' ' || values[:len(value)] != value {
			return false
		}
		values = values[len(value)+1:]
	}
	return k.lettered&^s.lettered == 0
}

// widen makes the summary true of one more line.
func (s *summary) widen(line string, k *skeleton) {
	var (
		steady, led slotSet
		values      strings.Builder
	)
	first, old := s.count == 0, s.values
	for i, slot := range k.slots[:min(len(k.slots), watchedSlots)] {
		value := line[slot.start:slot.end]
		was, wasLead := value, lead(value)
		if !first {
			if !(s.steady | s.led).has(i) {
				continue
			}
			was, old, _ = strings.Cut(old, " ")
			if s.steady.has(i) {
				wasLead = lead(was)
			} else {
				was, wasLead = "", was
			}
		}
		switch {
		case value == was && !hasMark(value):
			steady |= 1 << i
		case wasLead != "" && wasLead == lead(value):
			led |= 1 << i
			value = wasLead
		default:
			continue
		}
		values.WriteString(value)
		values.WriteByte(' ')
	}
	s.steady, s.led, s.values = steady, led, values.String()
	s.lettered |= k.lettered
}

func (s *summary) witness() string {
	rest, values := s.key[:s.length], s.values
	if !strings.Contains(rest, "0") {
		return rest
	}
	var out strings.Builder
	out.Grow(len(rest) + len(values) + len(codeMark)*strings.Count(rest, "0"))
	for i := 0; ; i++ {
		text, after, found := strings.Cut(rest, "0")
		out.WriteString(text)
		if !found {
			return out.String()
		}
		rest = after
		if (s.steady | s.led).has(i) {
			text, values, _ = strings.Cut(values, " ")
			out.WriteString(text)
		}
		switch {
		case s.steady.has(i):
		case s.lettered.has(i) || i >= watchedSlots:
			out.WriteString(codeMark)
		default:
			out.WriteString(numberMark)
		}
	}
}

// summaryBytes is what a summary and its place in the tables take, without its texts.
const summaryBytes = 160

// kind is the lines that have the same numbers of spaces and of punctuation marks.
type kind struct {
	grain   grain
	members []*summary
}

// grainOrFine is a kind's grain, even if it has had no line.
func (k *kind) grainOrFine() grain {
	if k == nil {
		return fine
	}
	return k.grain
}

// exceeds reports whether a kind has too many skeletons. Each coarser grain is allowed half as many.
func (k *kind) exceeds(share int) bool { return len(k.members) > share>>k.grain }

// mostCounted is the most spaces, or marks, that tell kinds apart.
const mostCounted = 31

// tallies has 1 for a space and 1<<32 for a punctuation mark, so that one sum counts both.
var tallies = func() (table [256]uint64) {
	for b, class := range classes {
		if class == space {
			table[b] = 1
		} else if class&(alnum|high) == 0 {
			table[b] = 1 << 32
		}
	}
	return table
}()

// kindOf tells lines apart by what every grain but the last keeps.
func kindOf(line string) int {
	var sum uint64
	for i := range len(line) {
		sum += tallies[line[i]]
	}
	return int(min(sum&math.MaxUint32, mostCounted)*(mostCounted+1) + min(sum>>32, mostCounted))
}

// summaries holds at most limit summaries, and one for each pinned pattern more.
type summaries struct {
	byKey       map[string]*summary
	kinds       map[int]*kind
	limit       int
	share       int
	load        int // the sum over all kinds of min(share, fine skeletons)
	coarsenings int // how often a kind has left a grain
	changes     uint64
	bytes       int64
	scratch     skeleton
}

func newSummaries(limit int) *summaries {
	return &summaries{byKey: map[string]*summary{}, kinds: map[int]*kind{}, limit: limit, share: limit}
}

// add counts so many of a line. If that changed more than a count, it returns
// the line's summary, which a coarsening may just have replaced.
func (t *summaries) add(line string, pin int, count uint64) (changed *summary) {
	k, g := &t.scratch, fine
	// A blank line stays as it is, since no gap over tokens could stand for it.
	if t.coarsenings > 0 && !only(line, space) {
		g = t.kinds[kindOf(line)].grainOrFine()
	}
	if g == fine {
		k.readFine(line)
	} else {
		k.readCoarse(line, g)
	}
	s, length := t.find(pin, g)
	if s != nil {
		return t.count(s, line, count)
	}
	s = &summary{key: string(k.text), length: length, pin: pin}
	t.byKey[s.key] = s
	t.bytes += int64(summaryBytes + len(s.key))
	if g == everything {
		// All kinds share this summary, and its one slot is never steady.
		t.changes++
		s.count, s.lettered, s.changed = count, k.lettered, t.changes
		return s
	}
	t.count(s, line, count)
	t.admit(kindOf(line), s)
	return s
}

// find tags the skeleton at hand, and returns its summary, if any, and its length without the tag.
func (t *summaries) find(pin int, g grain) (s *summary, length int) {
	k := &t.scratch
	length = len(k.text)
	if pin != notPinned {
		k.text = strconv.AppendInt(append(k.text, '1'), int64(pin), 10)
	}
	if g == everything {
		k.text = append(k.text, "2 "...)
	}
	return t.byKey[string(k.text)], length
}

func (t *summaries) count(s *summary, line string, count uint64) (changed *summary) {
	if s.count == 0 || !s.agrees(line, &t.scratch) {
		t.bytes -= int64(len(s.values))
		s.widen(line, &t.scratch)
		t.bytes += int64(len(s.values))
		t.changes++
		s.changed, changed = t.changes, s
	}
	s.count += count
	return changed
}

// admit files a new summary under its kind, and restores the limit.
func (t *summaries) admit(number int, s *summary) {
	home := t.kinds[number]
	if home == nil {
		home = new(kind)
		t.kinds[number] = home
	}
	home.members = append(home.members, s)
	if home.exceeds(t.share) {
		t.coarsen(home)
		return
	}
	if home.grain == fine {
		t.load++
	}
	for t.load > t.limit && t.share > 1 {
		t.share /= 2
		t.load = 0
		for _, each := range t.kinds {
			if each.grain == fine && len(each.members) <= t.share {
				t.load += len(each.members)
			} else {
				t.load += t.share
			}
		}
		for _, each := range t.kinds {
			if each.exceeds(t.share) {
				t.coarsen(each)
			}
		}
	}
}

// coarsen summarises a kind's lines at the next grain, or at a later one if that has too many skeletons.
func (t *summaries) coarsen(k *kind) {
	if k.grain == everything {
		return
	}
	old := k.members
	k.members = nil
	t.coarsenings++
	k.grain++
	for _, s := range old {
		delete(t.byKey, s.key)
		t.bytes -= int64(summaryBytes + len(s.key) + len(s.values))
	}
	for _, s := range old {
		line := s.key[:s.length] // all that the last grain needs
		if k.grain != everything {
			line = s.witness()
		}
		t.add(line, s.pin, s.count)
	}
}
