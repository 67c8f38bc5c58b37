// The cover by motifs. Two long sequences share much by chance, so merging pairs
// cannot see a short motif. All sequences together can: a motif is a substring
// that so many of them hold that naming it shortens their description.
//
// The most frequent q-grams are extended to both sides, the best result takes
// its lines, and the search goes on among the others. Each motif costs one pass
// over a sample of the lines.

package union

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/minl"
	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	// A q-gram is in a line by chance with a probability of about 2^-rarityBits.
	rarityBits = 3
	// extendedGrams is how many of the most frequent q-grams are extended.
	extendedGrams = 16
	// The search ends if the bottom-up cover already has so many first motifs.
	trialMotifs = 4
	// longestMotif ends an extension. Tightening adds the rest.
	longestMotif = 32
	// sampledBytes bounds the q-grams that are counted for one motif.
	sampledBytes = 1 << 20
	// mask is in no motif, since sequences have no spaces.
	mask = ' '
	// gramCost is the work of counting one q-gram.
	gramCost = 16
	// motifWork, about a second, bounds the search for all motifs.
	motifWork = 1 << 28
)

// areSequences reports whether the lines are ASCII without spaces, as DNA and proteins are.
func (s *search) areSequences() bool {
	foreign := func(r rune) bool { return r <= ' ' || r >= utf8.RuneSelf }
	return s.Unit == pattern.Char && !slices.ContainsFunc(s.sample(s.lines), func(line string) bool {
		return strings.ContainsFunc(line, foreign)
	})
}

// motifs returns up to K patterns, each a motif between two gaps, and the lines that hold none.
// It returns nothing if merging pairs has served as well, as it does on short lines.
func (s *search) motifs(bottomUp *cover) (patterns []pattern.Pattern, open []string) {
	known := 0
	open = s.lines
	allowance := s.meter.Allow(motifWork)
	common := s.commonGrams(s.sample(open))
	for len(patterns) < s.K && len(open) > 0 && allowance.Left() {
		if len(patterns) == trialMotifs && known == trialMotifs {
			return nil, nil
		}
		motif := s.bestMotif(s.masked(s.sample(open), common))
		if motif == "" {
			break
		}
		b := pattern.Builder{Unit: s.Unit}
		b.Gap(0)
		b.Constant(motif)
		b.Gap(0)
		p := b.Pattern()
		if slices.ContainsFunc(bottomUp.members, func(m *member) bool { return m.pattern.InstanceOf(p) }) {
			known++
		}
		patterns = append(patterns, p)
		open = s.unmatched(open, patterns[len(patterns)-1:])
	}
	return patterns, open
}

// coverByMotifs returns at most K patterns of the class that cover the lines, given what motifs returns.
func (s *search) coverByMotifs(patterns []pattern.Pattern, open []string) []pattern.Pattern {
	if len(open) > 0 {
		patterns = append(patterns[:min(len(patterns), s.K-1)], minl.Erasing.Root(s.Unit))
	}
	p := &pool{search: s}
	p.reset(patterns, false)
	return p.finish()
}

// occurrence is a place in one of the lines.
type occurrence struct{ line, start int }

// motif is a substring, with all its occurrences in the order of their lines.
type motif struct {
	text        string
	occurrences []occurrence
	lines       int
}

// motifSet has motifs by their text.
type motifSet map[string]*motif

func (set motifSet) add(text string, o occurrence) {
	if strings.IndexByte(text, mask) >= 0 {
		return
	}
	m := set[text]
	if m == nil {
		m = &motif{text: text}
		set[text] = m
	}
	if m.lines == 0 || m.occurrences[len(m.occurrences)-1].line != o.line {
		m.lines++
	}
	m.occurrences = append(m.occurrences, o)
}

func moreFrequent(a, b *motif) int {
	return cmp.Or(cmp.Compare(b.lines, a.lines), strings.Compare(a.text, b.text))
}

// bestMotif extends the first q-grams, and returns the substring on the way that saves most.
func (s *search) bestMotif(lines []string) string {
	grams := s.frequentGrams(lines)
	best := ""
	most := 0.0
	for _, m := range grams[:min(len(grams), extendedGrams)] {
		for m != nil && m.lines >= fewLines && len(m.text) <= longestMotif {
			if saved := s.code.savedInside(m.text, m.lines); saved > most {
				best = m.text
				most = saved
			}
			m = s.extend(m, lines)
		}
	}
	return best
}

// commonGrams returns the q-grams that all lines hold. Like a tag, they tell no lines apart.
func (s *search) commonGrams(lines []string) map[string]bool {
	common := map[string]bool{}
	for _, m := range s.frequentGrams(lines) {
		if m.lines == len(lines) {
			common[m.text] = true
		}
	}
	return common
}

// masked returns the lines with some q-grams overwritten.
func (s *search) masked(lines []string, grams map[string]bool) []string {
	if len(grams) == 0 {
		return lines
	}
	q := s.gramLength()
	cover := strings.Repeat(string(mask), q)
	masked := make([]string, len(lines))
	for i, line := range lines {
		text := []byte(line)
		for start := 0; start+q <= len(line) && s.meter.Spend(gramCost); start++ {
			if grams[line[start:start+q]] {
				copy(text[start:], cover)
			}
		}
		masked[i] = string(text)
	}
	return masked
}

// gramLength is the q at which a q-gram is rare in a line.
func (s *search) gramLength() int {
	return int(math.Ceil((s.code.placeBits + rarityBits) / max(s.code.entropy, 1)))
}

// frequentGrams returns the q-grams that a few lines hold, the most frequent first.
func (s *search) frequentGrams(lines []string) []*motif {
	q := s.gramLength()
	byText := motifSet{}
	for i, line := range lines {
		line = line[:min(len(line), sampledBytes/len(lines))]
		if !s.meter.Spend(gramCost * len(line)) {
			return nil
		}
		for start := 0; start+q <= len(line); start++ {
			byText.add(line[start:start+q], occurrence{i, start})
		}
	}
	var grams []*motif
	for _, m := range byText {
		if m.lines >= fewLines {
			grams = append(grams, m)
		}
	}
	slices.SortFunc(grams, moreFrequent)
	return grams
}

// extend returns the most frequent motif that is one symbol longer, or nil.
func (s *search) extend(m *motif, lines []string) *motif {
	s.meter.Spend(2 * gramCost * len(m.occurrences))
	var best *motif
	for _, shift := range []int{-1, 0} {
		byText := motifSet{}
		for _, o := range m.occurrences {
			o.start += shift
			end := o.start + len(m.text) + 1
			if o.start < 0 || end > len(lines[o.line]) {
				continue
			}
			byText.add(lines[o.line][o.start:end], o)
		}
		for _, longer := range byText {
			if best == nil || moreFrequent(longer, best) < 0 {
				best = longer
			}
		}
	}
	return best
}
