package resume

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// source is the examples that a study has from one file, less those that were replaced.
type source struct {
	name string
	// dropped counts the first examples, of which the study keeps only a summary.
	dropped int
	hashes  []uint64 // of the others
	spans   []span   // the same examples
	// file is as of the last batch, or nil if the client that sent it described none.
	file  *commonv1.SourceFile
	paths []string // all that the file had, oldest first
}

// span is examples of one standing at consecutive positions.
type span struct {
	offset   uint64 // one less than the position of the first
	count    int
	standing commonv1.Standing
}

func (s *source) len() int { return s.dropped + len(s.hashes) }

func (s *source) add(offset uint64, hashes []uint64, standing commonv1.Standing) {
	if standing != commonv1.Standing_STANDING_REPLACED {
		s.hashes = append(s.hashes, hashes...)
		s.spans = append(s.spans, span{offset, len(hashes), standing})
	}
}

func (s *source) noteFile(file *commonv1.SourceFile) {
	s.file = file
	if path := file.GetPath(); path != "" && !slices.Contains(s.paths, path) {
		s.paths = append(s.paths, path)
	}
}

// leftOut counts the examples that were refused or retracted.
func (s *source) leftOut() (count int) {
	for _, span := range s.spans {
		if span.standing != commonv1.Standing_STANDING_KEPT {
			count += span.count
		}
	}
	return count
}

// match pairs a file's examples with equal ones of the source, in any order. It
// says which of the file's are held, and lists the indices of those that the
// file lacks, unless they have been retracted anyway.
func (s *source) match(file []uint64) (held []bool, gone []int) {
	held = make([]bool, len(file))
	start := min(s.dropped, len(file))
	agreed := commonPrefix(file[start:], s.hashes)
	for i := range start + agreed {
		held[i] = true
	}
	spare := counts(s.hashes[agreed:])
	for i := start + agreed; i < len(file) && len(spare) > 0; i++ {
		held[i] = take(spare, file[i])
	}
	first := 0
	for _, span := range s.spans {
		for i := max(first, agreed); i < first+span.count; i++ {
			if take(spare, s.hashes[i]) && span.standing != commonv1.Standing_STANDING_RETRACTED {
				gone = append(gone, i)
			}
		}
		first += span.count
	}
	return held, gone
}

// remove takes out the examples that have these indices, in order, and returns their positions.
func (s *source) remove(indices []int) (positions []uint64) {
	hashes, spans := s.hashes, s.spans
	s.hashes, s.spans = nil, nil
	first := 0
	for _, span := range spans {
		from := 0
		for ; len(indices) > 0 && indices[0] < first+span.count; indices = indices[1:] {
			at := indices[0] - first
			s.add(span.offset+uint64(from), hashes[first+from:first+at], span.standing)
			positions = append(positions, span.offset+uint64(at)+1)
			from = at + 1
		}
		s.add(span.offset+uint64(from), hashes[first+from:first+span.count], span.standing)
		first += span.count
	}
	return positions
}

var sourceNumber = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(` \(\d+\)$`) })

// pathsFrom returns the paths that the source's file had. If only its name was
// stored, it is taken to have been in the given folder.
func (s *source) pathsFrom(folder string) []string {
	if s.file != nil {
		return s.paths
	}
	return []string{filepath.Join(folder, s.name), filepath.Join(folder, sourceNumber().ReplaceAllString(s.name, ""))}
}

func baseName(path string) string { return validText(filepath.Base(path)) }

func validText(path string) string { return strings.ToValidUTF8(path, "?") }

func commonPrefix(a, b []uint64) int {
	length := 0
	for length < min(len(a), len(b)) && a[length] == b[length] {
		length++
	}
	return length
}

func hasPrefix(whole, prefix []uint64) bool { return commonPrefix(whole, prefix) == len(prefix) }

// counts returns hashes as a multiset.
func counts(hashes []uint64) map[uint64]int {
	multiset := map[uint64]int{}
	for _, hash := range hashes {
		multiset[hash]++
	}
	return multiset
}

// take removes one hash from a multiset, and reports whether it was there.
func take(multiset map[uint64]int, hash uint64) bool {
	count := multiset[hash]
	if count > 1 {
		multiset[hash]--
	} else {
		delete(multiset, hash)
	}
	return count > 0
}
