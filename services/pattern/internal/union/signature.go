package union

import (
	"math/bits"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/pattern"
)

const (
	signatureLog  = 9
	signatureBits = 1 << signatureLog
	// signedBytes keeps the signature of a long line from filling up.
	signedBytes = 384
)

// signature has a bit for the hash of each trigram in a pattern's constants.
type signature struct {
	words [signatureBits / 64]uint64
	count float64 // of its bits, but at least 1
}

func sign(p pattern.Pattern) (s signature) {
	room := signedBytes
	for i := range p.Gaps() + 1 {
		text := p.Constant(i)
		for ; len(text) >= 3 && room > 0; text, room = text[1:], room-1 {
			trigram := uint32(text[0])<<16 | uint32(text[1])<<8 | uint32(text[2])
			bit := trigram * 0x9E3779B1 >> (32 - signatureLog)
			s.words[bit/64] |= 1 << (bit % 64)
		}
	}
	s.count = max(float64(s.overlap(&s)), 1)
	return s
}

func (s *signature) overlap(t *signature) (n int) {
	for i, word := range &s.words {
		n += bits.OnesCount64(word & t.words[i])
	}
	return n
}

// shared estimates the common trigrams: the common bits beyond those of chance.
func (s *signature) shared(t *signature) float64 {
	chance := s.count * t.count / signatureBits
	return max(float64(s.overlap(t))-chance, 0) / (1 - max(s.count, t.count)/signatureBits)
}
