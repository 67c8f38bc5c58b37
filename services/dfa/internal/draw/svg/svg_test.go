package svg

import (
	"encoding/xml"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/draw"
)

func randomModel(seed uint64, states int, alphabet ...string) *dfav1.Model {
	random := rand.New(rand.NewPCG(seed, 0))
	m := &dfav1.Model{Alphabet: alphabet, States: uint32(states), Accepting: []uint32{0}}
	for q := range m.States {
		for a := range uint32(len(alphabet)) {
			m.Sources, m.Symbols, m.Targets = append(m.Sources, q), append(m.Symbols, a), append(m.Targets, random.Uint32N(m.States))
		}
	}
	return m
}

func write(m *dfav1.Model) (string, error) { return Write(draw.Picture(m, 0)) }

func TestBoxesStayApartAndInside(t *testing.T) {
	const slack = 1 // pixel
	for seed := range uint64(100) {
		m := randomModel(seed, 1+int(seed%12), "a", "a longer name", "c")
		l := arrange(draw.Picture(m, 0), seed%5 < 2)
		for _, column := range l.columns {
			for i, b := range column {
				inside := b.y-b.height/2-b.above >= 0 && b.y+b.height/2 <= l.height && b.x-b.span/2 >= 0 && b.x+b.span/2 <= l.width
				if !inside || i > 0 && b.y-column[i-1].y < distance(column[i-1], b)-slack {
					t.Fatalf("seed %d: box %d of column %d is at %v, %v", seed, i, b.column, b.x, b.y)
				}
			}
		}
		if svg, err := write(m); err != nil || strings.Contains(svg, "NaN") {
			t.Fatalf("seed %d: %v in %s", seed, err, svg)
		}
	}
}

func TestSymbolsStayText(t *testing.T) {
	svg, err := write(randomModel(0, 1, "<script>&\x01"))
	if err != nil {
		t.Fatal(err)
	}
	var parsed struct {
		Texts []string `xml:"text"`
	}
	if err := xml.Unmarshal([]byte(svg), &parsed); err != nil || !slices.Equal(parsed.Texts, []string{"0", `"<script>&\x01"`}) {
		t.Errorf("got %q, %v", parsed.Texts, err)
	}
}

func TestRefusesAPicturePastItsLimit(t *testing.T) {
	if _, err := write(randomModel(0, MaxStates+2, "a")); err == nil || !strings.Contains(err.Error(), "too many to draw") {
		t.Errorf("got %v", err)
	}
	chain := randomModel(0, MaxStates, "next", "reset")
	for q := range chain.States {
		chain.Targets[2*q], chain.Targets[2*q+1] = (q+1)%chain.States, 0
	}
	if _, err := write(chain); err == nil || !strings.Contains(err.Error(), "long edges") {
		t.Errorf("got %v", err)
	}
}
