package monitor

// A trace's count vector is compared with the nearest normal one by Mahalanobis's
// distance. A difference then costs little if normal traces differ in that way too,
// and much if it breaks a linear relation that they keep, such as one close for
// each open. With S the scatter matrix of the n normal vectors:
//
//	distance²(x, y) = (x - y)ᵀ (S + I)⁻¹ (x - y)
//	score(x)        = log2(1 + n · least distance² to a usual vector)

import (
	"cmp"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
)

// These bound a profile's size, and the time for a trace.
const (
	MostCounted = 63
	MostUsual   = 128
	usualCounts = 2048 // in all usual vectors together
)

// Counts describes the count vectors of normal traces. The last entry of a vector
// counts all the symbols that have none of their own.
type Counts struct {
	Symbols []automaton.Symbol
	Scatter []float64  // the lower triangle, by rows
	Usual   [][]uint32 // the most frequent vectors
}

// space has coordinates in which Mahalanobis's distance is Euclid's.
type space struct {
	Counts
	traces  float64
	place   []int       // in a vector, by 1 + symbol
	columns [][]float64 // the coordinates of each unit vector
	usual   [][]float64 // those of each usual one
	point   []float64   // those of the vector at hand
}

func places(symbols []automaton.Symbol, alphabet int) []int {
	place := slices.Repeat([]int{len(symbols)}, 1+alphabet)
	for i, symbol := range symbols {
		place[1+symbol] = i
	}
	return place
}

func newSpace(c Counts, traces, alphabet int) (*space, error) {
	size := len(c.Symbols) + 1
	scatter := mat.NewSymDense(size, nil)
	for i := range size {
		row := c.Scatter[i*(i+1)/2:][:i+1]
		for j, value := range row {
			scatter.SetSym(i, j, value)
		}
		scatter.SetSym(i, i, row[i]*(1+1e-9)+1) // the factor outweighs any error of rounding
	}
	var factors mat.Cholesky
	if !factors.Factorize(scatter) {
		return nil, errors.New("the scatter matrix is not positive semidefinite")
	}
	var upper, inverse mat.TriDense
	factors.UTo(&upper)
	_ = inverse.InverseTri(&upper) // it only warns of a large condition number
	s := &space{Counts: c, traces: float64(traces), place: places(c.Symbols, alphabet), point: make([]float64, size)}
	for i := range size {
		s.columns = append(s.columns, mat.Row(nil, i, &inverse))
	}
	for _, vector := range c.Usual {
		s.locate(vector)
		s.usual = append(s.usual, slices.Clone(s.point))
	}
	return s, nil
}

func (s *space) locate(vector []uint32) {
	clear(s.point)
	for i, count := range vector {
		if count > 0 {
			floats.AddScaled(s.point, float64(count), s.columns[i])
		}
	}
}

// nearest returns the usual vector that is nearest to the point, but for one, and
// the square of its distance.
func (s *space) nearest(but int) (nearest int, least float64) {
	nearest, least = automaton.None, math.Inf(1)
	for i, usual := range s.usual {
		sum := 0.0
		for j := len(usual) - 1; j >= 0 && sum < least; j-- { // rare symbols tell most, and come last
			d := usual[j] - s.point[j]
			sum += d * d
		}
		if sum < least && i != but {
			nearest, least = i, sum
		}
	}
	return nearest, least
}

func (s *space) score(squared float64) float32 { return float32(math.Log2(1 + s.traces*squared)) }

// Difference is a count in which a trace differs from the nearest normal one.
type Difference struct {
	Symbol          automaton.Symbol // or None for all that are not counted apart
	Count, Expected uint32
	share           float64 // of the squared distance
}

// differences lists the gravest first.
func (s *space) differences(vector []uint32) (list []Difference) {
	s.locate(vector)
	nearest, _ := s.nearest(automaton.None)
	floats.Sub(s.point, s.usual[nearest])
	for i, symbol := range append(slices.Clone(s.Symbols), automaton.None) {
		if expected := s.Usual[nearest][i]; vector[i] != expected {
			share := (float64(vector[i]) - float64(expected)) * floats.Dot(s.columns[i], s.point)
			list = append(list, Difference{symbol, vector[i], expected, share})
		}
	}
	slices.SortStableFunc(list, func(a, b Difference) int { return cmp.Compare(b.share, a.share) })
	return list
}

// group is the normal traces that have one count vector.
type group struct {
	vector  []uint32
	weight  int
	members []*normal
	hash    uint32
}

// groupByCounts puts the heaviest groups first. Among equals a hash decides, so
// that the usual vectors are a fair choice.
func groupByCounts(normals []normal, place []int, size int) (groups []*group) {
	known := map[string]*group{}
	var key []byte
	for i := range normals {
		vector := make([]uint32, size)
		for _, symbol := range normals[i].word {
			vector[place[1+symbol]]++
		}
		key = key[:0]
		for _, count := range vector {
			key = binary.AppendUvarint(key, uint64(count))
		}
		g := known[string(key)]
		if g == nil {
			g = &group{vector: vector, hash: crc32.ChecksumIEEE(key)}
			known[string(key)] = g
			groups = append(groups, g)
		}
		g.weight += normals[i].weight
		g.members = append(g.members, &normals[i])
	}
	slices.SortStableFunc(groups, func(a, b *group) int { return cmp.Or(b.weight-a.weight, cmp.Compare(a.hash, b.hash)) })
	return groups
}

func commonestSymbols(s *steps) []automaton.Symbol {
	uses := make([]int64, len(s.model.Alphabet))
	symbols := make([]automaton.Symbol, len(uses))
	for i := range symbols {
		symbols[i] = automaton.Symbol(i)
	}
	for i, edge := range s.model.Edges {
		uses[edge.Symbol] += s.counts[i]
	}
	slices.SortStableFunc(symbols, func(a, b automaton.Symbol) int { return cmp.Compare(uses[b], uses[a]) })
	return symbols[:min(len(symbols), MostCounted)]
}

// scatterOf returns the sum of (x - mean)(x - mean)ᵀ over all traces, the mean, and their number.
func scatterOf(groups []*group, size int) (scatter, mean []float64, traces int) {
	mean = make([]float64, size)
	for _, g := range groups {
		traces += g.weight
		for i, count := range g.vector {
			mean[i] += float64(g.weight) * float64(count)
		}
	}
	floats.Scale(1/float64(traces), mean)
	scatter = make([]float64, size*(size+1)/2)
	centred := make([]float64, size)
	for _, g := range groups {
		for i, count := range g.vector {
			centred[i] = float64(count) - mean[i]
			floats.AddScaled(scatter[i*(i+1)/2:][:i+1], float64(g.weight)*centred[i], centred[:i+1])
		}
	}
	for i, value := range scatter {
		scatter[i] = math.Round(value*1e3) / 1e3 // far below the identity matrix that is added
	}
	return scatter, mean, traces
}

// newCounts also gives each normal trace the score that it would have had as a new one.
func newCounts(steps *steps, normals []normal) Counts {
	c := Counts{Symbols: commonestSymbols(steps)}
	alphabet, size := len(steps.model.Alphabet), len(c.Symbols)+1
	groups := groupByCounts(normals, places(c.Symbols, alphabet), size)
	for _, g := range groups[:min(len(groups), MostUsual, usualCounts/size)] {
		c.Usual = append(c.Usual, g.vector)
	}
	scatter, mean, traces := scatterOf(groups, size)
	c.Scatter = scatter
	s, err := newSpace(c, traces, alphabet)
	if err != nil {
		panic(err) // a scatter matrix is a sum of squares
	}
	centre := make([]float64, size)
	outward := make([]float64, size)
	apart := make([]float64, size)
	for i, m := range mean {
		floats.AddScaled(centre, m, s.columns[i])
	}
	for i, g := range groups {
		if i < len(c.Usual) && g.weight > 1 || len(groups) == 1 {
			continue // another trace has the same counts
		}
		s.locate(g.vector)
		nearest, squared := s.nearest(i)
		// Sherman and Morrison's formula takes the trace out of the scatter matrix.
		floats.SubTo(outward, s.point, centre)
		floats.SubTo(apart, s.point, s.usual[nearest])
		along := floats.Dot(outward, apart)
		squared += along * along / max(1-1/s.traces-floats.Dot(outward, outward), 1e-12)
		for _, n := range g.members {
			n.scores[countsScore] = s.score(squared)
		}
	}
	return c
}
