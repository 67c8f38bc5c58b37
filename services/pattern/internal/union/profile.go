package union

import (
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	signatureLog  = 9
	signatureBits = 1 << signatureLog
	// signedBytes keeps the signature of a long line from filling up.
	signedBytes = 384
	// numberMeaning is what a byte outside words means, beside one within.
	// A number that happens not to vary tells a reader little.
	numberMeaning = 0.05
)

// profile measures a pattern's constants: all their bytes and, in prose, those of its words.
type profile struct{ bytes, words signature }

// words returns the runs of letters that touch no digit.
func words(text string) []string {
	return slices.DeleteFunc(strings.FieldsFunc(text, isSeparator), func(run string) bool { return strings.ContainsAny(run, "0123456789") })
}

func (s *search) profileOf(p pattern.Pattern) (f profile) {
	for i := range p.Gaps() + 1 {
		f.bytes.add(p.Constant(i))
		if s.prose {
			for _, word := range words(p.Constant(i)) {
				f.words.add(word)
			}
		}
	}
	f.bytes.seal()
	f.words.seal()
	return f
}

func isSeparator(r rune) bool {
	return r < utf8.RuneSelf && !unicode.IsLetter(r) && !unicode.IsDigit(r)
}

// meaning is how much constants of so many bytes, and so many of them in words, tell a reader.
func meaning(bytes, words float64) float64 { return words + numberMeaning*(bytes-words) }

func (f *profile) meaning() float64 { return meaning(f.bytes.size, f.words.size) }

// signature has a bit for the hash of each trigram in some texts.
type signature struct {
	bits  [signatureBits / 64]uint64
	size  float64 // the bytes of the texts
	count float64 // of the bits, but at least 1
}

func (s *signature) add(text string) {
	for i := 0; i+3 <= len(text) && int(s.size)+i < signedBytes; i++ {
		trigram := uint32(text[i])<<16 | uint32(text[i+1])<<8 | uint32(text[i+2])
		bit := trigram * 0x9E3779B1 >> (32 - signatureLog)
		s.bits[bit/64] |= 1 << (bit % 64)
	}
	s.size += float64(len(text))
}

func (s *signature) seal() { s.count = max(s.overlap(s), 1) }

func (s *signature) overlap(t *signature) float64 {
	n := 0
	for i, word := range &s.bits {
		n += bits.OnesCount64(word & t.bits[i])
	}
	return float64(n)
}

// mayHold is false only if the texts lack one of another signature's trigrams.
func (s *signature) mayHold(t *signature) bool {
	return s.size > signedBytes || t.count == 1 || s.overlap(t) == t.count
}

// shared estimates the bytes that the texts have in common, from the common bits beyond those of chance.
func (s *signature) shared(t *signature) float64 {
	chance := s.count * t.count / signatureBits
	trigrams := max(s.overlap(t)-chance, 0) / (1 - max(s.count, t.count)/signatureBits)
	return trigrams * min(s.size/s.count, t.size/t.count)
}
