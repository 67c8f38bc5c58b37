package order

import (
	"slices"
	"strings"
	"testing"

	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton"
	"github.com/conjecture-lab/conjecture/services/dfa/internal/automaton/automatontest"
)

// sorted lists the short words over an alphabet in the order o.
func sorted(o Order, alphabet []string, maxLength int) []string {
	words := slices.SortedFunc(automatontest.Words(len(alphabet), maxLength), o.Bind(alphabet).Compare)
	texts := make([]string, len(words))
	for i, word := range words {
		texts[i] = strings.Join(automaton.Names(alphabet, word), "")
	}
	return texts
}

var ab = []string{"a", "b"}

func TestOrders(t *testing.T) {
	for want, o := range map[string]Order{
		",a,b,aa,ab,ba,bb": {},
		",b,a,bb,ba,ab,aa": {Alphabet: []string{"z", "b"}},
		",a,b,aa,ba,ab,bb": {Kind: Colex},
		",b,a,bb,ab,ba,aa": {Kind: Weighted, Weights: map[string]uint32{"a": 2}},
		",a,aa,ab,b,ba,bb": {Kind: Lex},
		"bb,ba,b,ab,aa,a,": {Kind: InverseLex},
		"aa,ab,ba,bb,a,b,": {Kind: LongestFirst},
		",aa,ab,ba,bb,a,b": {Kind: SwappedLengths},
		"ba,b,,a,aa,ab,bb": {Front: [][]string{{"b", "a"}, {"z"}, {"b"}}},
	} {
		if got := strings.Join(sorted(o, ab, 2), ","); got != want {
			t.Errorf("%+v: got %s, want %s", o, got, want)
		}
	}
}

func TestOrdersIgnoreArrivalAndOtherSymbols(t *testing.T) {
	for kind := Shortlex; kind <= SwappedLengths; kind++ {
		o := Order{Kind: kind, Seed: 7, Weights: map[string]uint32{"b": 3}, Front: [][]string{{"b", "b"}}}
		wider := slices.DeleteFunc(sorted(o, []string{"b", "0", "a"}, 4), func(word string) bool { return strings.Contains(word, "0") })
		if !slices.Equal(wider, sorted(o, ab, 4)) {
			t.Errorf("%s depends on the alphabet", kind)
		}
	}
}

func TestHashOrderIsStableAndFollowsItsSeed(t *testing.T) {
	one, two := sorted(Order{Kind: Hash, Seed: 1}, ab, 3), sorted(Order{Kind: Hash, Seed: 2}, ab, 3)
	if got := strings.Join(one, ","); got != ",a,b,ba,bb,aa,ab,bbb,bba,aba,baa,aab,abb,bab,aaa" || slices.Equal(one, two) {
		t.Errorf("got %s and %v", got, two)
	}
}

// On the words up to a length, "finitely many" shows as a count that stops growing.
func TestVerdictsMatchCountsOnShortWords(t *testing.T) {
	for kind := Shortlex; kind <= SwappedLengths; kind++ {
		for _, front := range [][][]string{nil, {{"a", "a"}}, {{"a"}, {}}} {
			for symbols := 1; symbols <= 2; symbols++ {
				o := Order{Kind: kind, Front: front}
				short, long := count(sorted(o, ab[:symbols], 6)), count(sorted(o, ab[:symbols], 8))
				v := o.Judge(Quotient, symbols)
				if v.Condition1 != (short.belowEmpty == long.belowEmpty) || v.FiniteViolators != (short.violators == long.violators) ||
					v.TypeOmega != (short.belowShort == long.belowShort) || v.Monotone && long.violators > 0 {
					t.Errorf("%+v on %d symbols: %+v, but counts are %v and %v", o, symbols, v, short, long)
				}
			}
		}
	}
}

type counts struct{ belowEmpty, belowShort, violators int }

func count(words []string) (c counts) {
	for i, word := range words {
		if word == "" {
			c.belowEmpty = i
		} else if slices.Index(words, word[:len(word)-1]) > i {
			c.violators++
		}
		if len(word) <= 3 {
			c.belowShort = i
		}
	}
	return c
}

func TestVerdicts(t *testing.T) {
	moved := [][]string{{"a", "b"}}
	for _, c := range []struct {
		order                                 Order
		symbols                               int
		inOR, identifies, refuted, polynomial bool
	}{
		{Order{}, AnyAlphabet, true, true, false, true},
		{Order{Kind: Colex}, 2, true, true, false, true},
		{Order{Kind: Weighted}, 2, true, true, false, true},
		{Order{Kind: Hash}, 2, true, true, false, false},
		{Order{Front: moved}, 2, true, true, false, false},
		{Order{Kind: Lex}, AnyAlphabet, true, false, true, false},
		{Order{Kind: Lex}, 1, true, true, false, true},
		{Order{Kind: Lex, Front: moved}, 2, true, false, false, false},
		{Order{Kind: InverseLex}, 2, false, false, true, false},
		{Order{Kind: LongestFirst}, 1, false, false, true, false},
		{Order{Kind: LongestFirst, Front: [][]string{{}}}, 2, true, false, false, false},
		{Order{Kind: SwappedLengths}, 2, false, false, true, false},
		{Order{Kind: SwappedLengths}, 1, false, false, false, false},
	} {
		v := c.order.Judge(Quotient, c.symbols)
		if v.InOR() != c.inOR || v.Identifies != c.identifies || v.Refuted != c.refuted || v.PolynomialSample != c.polynomial {
			t.Errorf("%+v on %d symbols: %+v", c.order, c.symbols, v)
		}
		if v := c.order.Judge(RPNI, c.symbols); v.InOR() != c.inOR || !v.Identifies || !v.PolynomialSample || v.Refuted {
			t.Errorf("rpni, %+v: %+v", c.order, v)
		}
	}
}

func TestCheck(t *testing.T) {
	for want, o := range map[string]Order{
		"unknown":          {Kind: 99},
		"weighted order":   {Weights: map[string]uint32{"a": 1}},
		"hash order":       {Seed: 1},
		"must be positive": {Kind: Weighted, Weights: map[string]uint32{"a": 0}},
		`lists "a" twice`:  {Alphabet: []string{"a", "b", "a"}},
		"front twice":      {Front: [][]string{{"a"}, {"a"}}},
	} {
		if err := o.Check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: got %v, want %q", o, err, want)
		}
	}
	if err := (Order{Kind: Hash, Seed: 1, Front: [][]string{{"a", "b"}, {"ab"}, {}}}).Check(); err != nil {
		t.Error(err)
	}
}
