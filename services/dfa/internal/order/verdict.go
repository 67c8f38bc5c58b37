package order

// Numai and Kobayashi's class O_R asks two things of an order:
//
//  1. every DFA sends all but finitely many of the words below λ to one state;
//  2. past some boundary word, no word is a violator (precedes its own parent).
//
// Their Theorem 1 says that this is enough for their Algorithm 1. It is not, as
// Lex shows. What is enough: every word has finitely many predecessors (type ω),
// and there are finitely many violators.

import (
	"fmt"
	"slices"
)

// Learner is a learner that takes an order.
type Learner int

// The learners that take an order.
const (
	RPNI     Learner = iota // red/blue, with folding
	Quotient                // the paper's Algorithm 1
)

func (l Learner) String() string { return [...]string{"rpni", "rpni-quotient"}[l] }

// AnyAlphabet is the size of an alphabet that is not known. It is the one to
// use for a conjecture, since the next example may bring a new symbol.
const AnyAlphabet = 0

// Verdict is what is known of a learner under an order.
type Verdict struct {
	Condition1, Condition2 bool // of O_R
	TypeOmega              bool
	FiniteViolators        bool
	// Monotone: there is no violator, and u < v implies ua < va. It may be
	// false of an order that has this property by accident.
	Monotone bool

	Identifies       bool // every regular language in the limit: proven
	Refuted          bool // some complete presentation is known to defeat the learner
	PolynomialSample bool // a sample of polynomial size forces the target
	Summary          string
}

// InOR reports whether the order is in the class O_R.
func (v Verdict) InOR() bool { return v.Condition1 && v.Condition2 }

// Judge returns the verdict for alphabets of the given size, or AnyAlphabet.
func (o Order) Judge(learner Learner, symbols int) Verdict {
	kind, moved := o.Kind, len(o.Front) > 0
	if symbols == 1 && kind <= Lex {
		kind = Shortlex // on one symbol, all of these order by length
	}
	descending := kind == InverseLex || kind == LongestFirst
	v := Verdict{
		// A descending order has all other words below λ, unless λ is moved.
		// Its last word is never a violator, so it always has a boundary.
		Condition1:      !descending || slices.ContainsFunc(o.Front, func(word []string) bool { return len(word) == 0 }),
		Condition2:      kind != SwappedLengths,
		TypeOmega:       !descending && kind != Lex,
		FiniteViolators: !descending && kind != SwappedLengths,
		Monotone:        kind <= Weighted && !moved,
	}
	name := o.Kind.String() + " order"
	if moved {
		name += " with moved words"
	}
	var claim string
	switch {
	case learner == RPNI:
		v.Identifies, v.PolynomialSample = true, true
		claim = "identifies every regular language in the limit, from a sample of polynomial size"
	case v.TypeOmega && v.FiniteViolators:
		v.Identifies, v.PolynomialSample = true, v.Monotone
		claim = "identifies every regular language in the limit, from a sample of polynomial size"
		if !v.Monotone {
			claim = "identifies every regular language in the limit, but may need a sample of exponential size"
		}
	default:
		v.Refuted, claim = v.failure(moved, symbols)
	}
	v.Summary = fmt.Sprintf("%s under %s %s", learner, name, claim)
	return v
}

// failure says why Algorithm 1 has no guarantee. It claims a counterexample
// only where one is known: Lemma 10 covers every order outside condition 1, and
// the others are for unmoved orders on two symbols or more.
func (v Verdict) failure(moved bool, symbols int) (refuted bool, claim string) {
	var cause string
	switch {
	case !v.Condition1:
		return true, "may never converge: infinitely many words precede the empty word (condition 1 of O_R fails)"
	case !v.Condition2:
		cause = "ever longer words precede their own parents (condition 2 of O_R fails)"
	default:
		cause = "the order is in O_R, but some words have infinitely many predecessors"
	}
	if moved || symbols == 1 {
		return false, "is not known to converge: " + cause
	}
	return true, "may never converge on two symbols or more: " + cause
}
