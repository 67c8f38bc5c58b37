// Union draws lines from random templates, times `conjecture pattern learn
// --max-patterns K` on them, whole process, and counts the templates that it
// recovers: those that equal a pattern when all variables are taken as one kind.
package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/conjecture-lab/conjecture/bench/harness"
)

var (
	templates = flag.Int("templates", 100, "the number of templates, and K")
	lines     = flag.Int("lines", 5000, "the number of lines")
	seed      = flag.Uint64("seed", 1, "the first seed")
	seeds     = flag.Uint64("seeds", 3, "problems of each kind")
	classes   = flag.String("variables", "mixed erasing non-erasing", "the classes, separated by spaces")
)

const (
	variable = "<*>"
	letters  = "abcdefghijklmnopqrstuvwxyz"
)

// kind is a way to draw templates, and values for their variables.
type kind struct {
	name     string
	template func(g generator, earlier []string) string
	value    func(g generator) string
}

var kinds = []kind{
	{"words", func(g generator, _ []string) string { return g.sentence() }, generator.field},
	{"one word apart", generator.relative, generator.field},
	{"numbered words", generator.numbered, generator.field},
	{"no separators", func(g generator, _ []string) string { return g.identifier() }, func(g generator) string { return g.draw(letters, 1, 8) }},
	{"few values", func(g generator, _ []string) string { return g.sentence() }, func(g generator) string { return g.vocabulary[g.IntN(5)] }},
	{"long values", func(g generator, _ []string) string { return g.sentence() }, func(g generator) string { return g.draw(letters+"0123456789 ", 1, 60) }},
}

type generator struct {
	*rand.Rand
	vocabulary []string
}

func (g generator) draw(alphabet string, least, most int) string {
	text := make([]byte, least+g.IntN(most-least+1))
	for i := range text {
		text[i] = alphabet[g.IntN(len(alphabet))]
	}
	return string(text)
}

func (g generator) word() string { return g.vocabulary[g.IntN(len(g.vocabulary))] }

// field is a number, a hexadecimal id or a word.
func (g generator) field() string {
	return []string{g.draw("0123456789", 1, 6), g.draw("0123456789abcdef", 8, 8), g.word()}[g.IntN(3)]
}

func (g generator) sentence() string {
	words := make([]string, 3+g.IntN(6))
	for i := range words {
		words[i] = g.word()
	}
	for _, i := range g.Perm(len(words))[:1+g.IntN(3)] {
		words[i] += " " + variable
	}
	return strings.Join(words, " ")
}

// relative mostly changes one word of an earlier template.
func (g generator) relative(earlier []string) string {
	if len(earlier) == 0 || g.IntN(4) == 0 {
		return g.sentence()
	}
	words := strings.Fields(earlier[g.IntN(len(earlier))])
	if i := g.IntN(len(words)); words[i] != variable {
		words[i] = g.word()
	}
	return strings.Join(words, " ")
}

// numbered is relative with words that differ in their digits alone.
func (g generator) numbered(earlier []string) string {
	g.vocabulary = nil
	for i := range 50 {
		g.vocabulary = append(g.vocabulary, "w"+strconv.Itoa(i))
	}
	return g.relative(earlier)
}

func (g generator) identifier() string {
	text := g.draw(letters, 3, 6)
	for range 1 + g.IntN(3) {
		text += variable + g.draw(letters, 3, 6)
	}
	return text
}

// problem returns distinct templates, and lines drawn from them.
func (k kind) problem(seed uint64) (all []string, log []byte) {
	const vocabulary = 200
	g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
	for range vocabulary {
		g.vocabulary = append(g.vocabulary, g.draw(letters, 3, 9))
	}
	for len(all) < *templates {
		if template := k.template(g, all); !slices.Contains(all, template) {
			all = append(all, template)
		}
	}
	for range *lines {
		for i, constant := range strings.Split(all[g.IntN(len(all))], variable) {
			if i > 0 {
				log = append(log, k.value(g)...)
			}
			log = append(log, constant...)
		}
		log = append(log, '\n')
	}
	return all, log
}

func main() { harness.Main(run) }

func run(ctx context.Context, conjecture, scratch string) error {
	path := filepath.Join(scratch, "lines.log")
	harness.Header("Templates", "Variables", fmt.Sprintf("Recovered of %d", *templates), "Median time", "Longest", "Median CPU")
	for _, k := range kinds {
		for _, class := range strings.Fields(*classes) {
			var counts []string
			var results []harness.Result
			for s := *seed; s < *seed+*seeds; s++ {
				truth, log := k.problem(s)
				if err := os.WriteFile(path, log, 0o600); err != nil {
					return err
				}
				result, err := harness.Run(ctx, harness.Command{
					conjecture, "pattern", "learn", path, "--max-patterns", strconv.Itoa(*templates), "--variables", class, "-o", "-",
				})
				if err != nil {
					return err
				}
				n, err := recovered(truth, []byte(result.Stdout))
				if err != nil {
					return err
				}
				counts = append(counts, strconv.Itoa(n))
				results = append(results, result)
			}
			longest := slices.MaxFunc(results, func(a, b harness.Result) int { return int(a.Wall - b.Wall) })
			median := harness.Medians(results)
			harness.Row(k.name, class, strings.Join(counts, ", "), median.Wall, longest.Wall, median.CPU)
		}
	}
	return nil
}

var anyVariable = regexp.MustCompile(`<\+\d*>`)

func recovered(truth []string, modelJSON []byte) (n int, err error) {
	var model struct{ Patterns []struct{ Text string } }
	if err := json.Unmarshal(modelJSON, &model); err != nil {
		return 0, err
	}
	found := map[string]bool{}
	for _, p := range model.Patterns {
		found[anyVariable.ReplaceAllString(p.Text, variable)] = true
	}
	for _, template := range truth {
		if found[template] {
			n++
		}
	}
	return n, nil
}
