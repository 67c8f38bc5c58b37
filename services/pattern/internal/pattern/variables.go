// Variables annotate a pattern with the names and types of its values. Types
// choose among the ways to cut a line, and strict ones also narrow the language.
// Compare, InstanceOf, String and ID ignore them.

package pattern

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/conjecture-lab/conjecture/services/pattern/internal/prefix"
)

// These bound a pattern that has variables, and so the size of its regular expression.
const (
	MaxTypedGaps   = 256
	MaxTypedLength = 1 << 16
)

// Variable is a named, typed part of a gap.
type Variable struct {
	Gap    int    // counted from 0
	Name   string // of its field, or "" for none
	Type   Type
	Strict bool // a line matches only if the value has the type
}

// annotation is a pattern's variables, ready for matching.
type annotation struct {
	given  []Variable
	gaps   []typedGap
	fields []Variable
	strict bool
	regexp func() *regexp.Regexp // has a group for each gap, and within it one for each field
}

type typedGap struct {
	parts []part
	// Padding may follow the parts unless the gap was given no variable, and
	// precede them unless the first may be empty.
	padsBefore, padsAfter bool
}

// part is a variable with what matching needs of it.
type part struct {
	Variable
	least      int                // symbols, if it is not strict
	recogniser *prefix.Recogniser // or nil if it has no type to try
}

func defaultVariable(gap int) Variable {
	return Variable{Gap: gap, Name: "value_" + strconv.Itoa(gap+1), Type: Text}
}

// WithVariables returns the pattern with some variables, which come in the order of their gaps.
func (p Pattern) WithVariables(variables []Variable) (Pattern, error) {
	p.annotation = nil
	if len(variables) == 0 {
		return p, nil
	}
	a := &annotation{given: variables, gaps: make([]typedGap, len(p.gaps))}
	for i, v := range variables {
		if err := p.check(v); err != nil {
			return p, fmt.Errorf("variable %d: %w", i+1, err)
		}
		if i > 0 && v.Gap < variables[i-1].Gap {
			return p, fmt.Errorf("variable %d: variables must come in the order of their gaps", i+1)
		}
		a.gaps[v.Gap].parts = append(a.gaps[v.Gap].parts, part{Variable: v})
		a.strict = a.strict || v.Strict
	}
	if len(p.gaps) > MaxTypedGaps || len(variables) > 2*MaxTypedGaps || p.MinLength() > MaxTypedLength {
		return p, fmt.Errorf("a pattern with variables may have at most %d gaps, %d variables and %d symbols", MaxTypedGaps, 2*MaxTypedGaps, MaxTypedLength)
	}
	names := map[string]bool{}
	for i := range a.gaps {
		if err := a.gaps[i].prepare(p, i); err != nil {
			return p, fmt.Errorf("gap %d: %w", i+1, err)
		}
		for _, each := range a.gaps[i].parts {
			if names[each.Name] {
				return p, fmt.Errorf("two variables are named %.100q", each.Name)
			}
			if each.Name != "" {
				names[each.Name] = true
				a.fields = append(a.fields, each.Variable)
			}
		}
	}
	p.annotation = a
	a.regexp = sync.OnceValue(p.compile)
	return p, nil
}

func (p Pattern) check(v Variable) error {
	switch {
	case v.Gap < 0 || v.Gap >= len(p.gaps):
		return fmt.Errorf("its gap is %d, but the text's gaps are numbered from 1 to %d", v.Gap+1, len(p.gaps))
	case v.Type < Text || v.Type > Values:
		return fmt.Errorf("unknown type %d", v.Type)
	case !isName(v.Name):
		return fmt.Errorf("the name %.100q must be ASCII letters, digits and underscores, and not start with a digit", v.Name)
	case v.Strict && v.Type == Text:
		return errors.New("any value is text, so it cannot be strict")
	case v.Strict && p.unit == Token:
		return errors.New("a pattern over tokens cannot have a strict variable")
	}
	return nil
}

func isName(name string) bool {
	for i, r := range name {
		isLetter := r == '_' || 'a' <= r && r <= 'z' || 'A' <= r && r <= 'Z'
		if !isLetter && (i == 0 || r < '0' || r > '9') {
			return false
		}
	}
	return true
}

// prepare shares the least length of a pattern's gap among its parts.
func (g *typedGap) prepare(p Pattern, gap int) error {
	g.padsAfter = len(g.parts) > 0
	if len(g.parts) == 0 {
		g.parts = []part{{Variable: defaultVariable(gap)}}
	}
	lacking, loose := p.gaps[gap], 0
	for _, each := range g.parts {
		if !each.Strict {
			loose++
		} else if each.Type != Blank {
			lacking--
		}
	}
	switch {
	case loose > 1:
		return errors.New("all of its variables but one must be strict")
	case loose == 0 && lacking > 0:
		return fmt.Errorf("it asks for %d symbols, more than its strict variables are sure to have", p.gaps[gap])
	}
	for i := range g.parts {
		each := &g.parts[i]
		each.least = max(lacking, 0)
		if each.Strict || each.Type != Text && each.Type != Blank && each.least <= 1 && p.unit == Char {
			each.recogniser = recognisers[each.Type]()
		}
	}
	first := g.parts[0]
	g.padsBefore = g.padsAfter && first.Type != Blank && (first.Strict || first.least > 0)
	return nil
}

// Variables returns those that the pattern was given. The caller must not change them.
func (p Pattern) Variables() []Variable {
	if p.annotation == nil {
		return nil
	}
	return p.annotation.given
}

// AllVariables also has one of type Text, named value_N, for each gap N that was given none.
func (p Pattern) AllVariables() (variables []Variable) {
	for gap := range p.gaps {
		if p.annotation == nil {
			variables = append(variables, defaultVariable(gap))
			continue
		}
		for _, each := range p.annotation.gaps[gap].parts {
			variables = append(variables, each.Variable)
		}
	}
	return variables
}

// Fields returns those of AllVariables that have a name.
func (p Pattern) Fields() []Variable {
	return slices.DeleteFunc(p.AllVariables(), func(v Variable) bool { return v.Name == "" })
}

// Identical reports whether two patterns have the same text and the same variables.
func (p Pattern) Identical(q Pattern) bool {
	return p.Equal(q) && slices.Equal(p.Variables(), q.Variables())
}

// Bare returns the pattern without variables, whose language is that of its text.
func (p Pattern) Bare() Pattern {
	p.annotation = nil
	return p
}

// Texts returns the Bare form of each of some patterns.
func Texts(patterns []Pattern) []Pattern {
	texts := make([]Pattern, len(patterns))
	for i, p := range patterns {
		texts[i] = p.Bare()
	}
	return texts
}

// GapRE2 is the regular expression of a gap in a pattern over characters, for
// use with the flag s. Each field's own expression, which needs parentheses, is
// passed through capture. With a group for each, a regular expression that
// prefers the leftmost alternative captures the fields that Match gives.
func (p Pattern) GapRE2(gap int, capture func(field Variable, expression string) string) string {
	if p.annotation == nil {
		return capture(defaultVariable(gap), atLeast(".", p.gaps[gap]))
	}
	var out strings.Builder
	g := p.annotation.gaps[gap]
	if g.padsBefore {
		out.WriteString(Padding)
	}
	for _, each := range g.parts {
		expression := atLeast(".", each.least)
		if each.Strict {
			expression = each.Type.RE2()
		} else if each.recogniser != nil {
			expression = each.Type.RE2() + "|" + expression
		}
		if each.Name != "" {
			out.WriteString(capture(each.Variable, expression))
		} else if expression != "" {
			out.WriteString("(?:" + expression + ")")
		}
	}
	if g.padsAfter {
		out.WriteString(Padding)
	}
	return out.String()
}
