package dot

// AALpy and LearnLib write one transition on each edge, and a name as it is,
// commas and all. People join parallel edges, as "a, b" or "a/x, b/y". Which of
// the two a file does is decided once, from all its labels.

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// mooreOutput reads AALpy's "name|output" and LearnLib's "name / output".
func (n *node) mooreOutput() (output string, ok bool) {
	label := n.get("label")
	if strings.HasPrefix(label, "{") {
		label = strings.TrimSuffix(label[1:], "}")
	}
	name, output, ok := strings.Cut(label, "|")
	if strings.Contains(name, " / ") {
		_, output, ok = strings.Cut(label, " / ")
	}
	return strings.TrimSpace(output), ok
}

// hasLists reports whether commas join symbols in this file. They do if cutting
// at them yields only single characters, or if it yields a symbol that also
// occurs by itself and leaves a deterministic machine deterministic.
func (b *builder) hasLists() bool {
	whole, wholeForks := b.symbolsRead(false)
	parts, partsFork := b.symbolsRead(true)
	characters, recurring := true, false
	for symbol, listed := range parts {
		_, alone := whole[symbol]
		characters, recurring = characters && utf8.RuneCountInString(symbol) == 1, recurring || listed && alone
	}
	return characters || recurring && (wholeForks || !partsFork)
}

// symbolsRead returns the symbols under one reading, each with whether it shares
// a label with another, and whether some state has two transitions on one.
func (b *builder) symbolsRead(lists bool) (listed map[string]bool, forks bool) {
	type cell struct {
		from   *node
		symbol string
	}
	listed = map[string]bool{}
	taken := map[cell]bool{}
	for _, e := range b.edges {
		steps, _ := b.stepsOf(e, lists) // addTransitions reports the error
		for _, s := range steps {
			listed[s.symbol] = listed[s.symbol] || len(steps) > 1 && strings.Contains(e.get("label"), ",")
			forks = forks || taken[cell{e.from, s.symbol}]
			taken[cell{e.from, s.symbol}] = true
		}
	}
	return listed, forks
}

func (e edge) lines() []string {
	return strings.FieldsFunc(e.get("label"), func(r rune) bool { return r == '\n' })
}

// symbols reads the label of an acceptor's or a Moore machine's edge.
func (e edge) symbols(lists bool) (steps []step) {
	lines := e.lines()
	for _, line := range lines {
		if len(lines) > 1 {
			line = strings.TrimSuffix(strings.TrimSpace(line), ",")
		}
		for _, symbol := range cutList(line, lists) {
			steps = append(steps, step{symbol: symbol})
		}
	}
	return steps
}

// mealySteps reads LearnLib's "input / output", AALpy's "input/output", and
// the HTML label "input | input<br />output". It returns nil for anything else.
func (e edge) mealySteps(lists bool) (steps []step) {
	if inputs, output, ok := strings.Cut(e.get("label"), "\n"); ok && e.isHTML("label") {
		for input := range strings.SplitSeq(inputs, "|") {
			steps = append(steps, step{strings.TrimSpace(input), strings.TrimSpace(output), true})
		}
		return steps
	}
	for _, line := range e.lines() {
		pairs := cutList(line, lists)
		if slices.ContainsFunc(pairs, func(pair string) bool { return strings.Count(pair, "/") != 1 }) {
			pairs = []string{line}
		}
		for _, pair := range pairs {
			inputs, output, ok := strings.Cut(pair, " / ")
			if !ok {
				inputs, output, ok = strings.Cut(pair, "/")
			}
			if !ok || inputs == "" {
				return nil
			}
			for _, input := range cutList(strings.TrimSpace(inputs), lists) {
				steps = append(steps, step{input, strings.TrimSpace(output), true})
			}
		}
	}
	return steps
}

// cutList cuts text at the commas outside brackets, if the file has lists and
// no part is empty.
func cutList(text string, lists bool) (parts []string) {
	depth, start := 0, 0
	for i, r := range text {
		switch {
		case strings.ContainsRune("([{", r):
			depth++
		case strings.ContainsRune(")]}", r):
			depth--
		case r == ',' && depth <= 0 && lists:
			parts, start = append(parts, strings.TrimSpace(text[start:i])), i+1
		}
	}
	parts = append(parts, strings.TrimSpace(text[start:]))
	if len(parts) == 1 || slices.Contains(parts, "") {
		return []string{text}
	}
	return parts
}
