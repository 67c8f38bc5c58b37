package main

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"

	"github.com/conjecture-lab/conjecture/bench/languages/target"
	"github.com/conjecture-lab/conjecture/bench/machine"
	"github.com/conjecture-lab/conjecture/bench/problem"
)

// all tries the problems of every kind. A kind whose data was not given has none.
func (b *bench) all(ctx context.Context) error {
	for i, kind := range []func(context.Context, *rand.Rand) error{
		b.random, b.software, b.structured, b.formats, b.fewNegatives, b.coins, b.protocols, b.randomMealy,
	} {
		if err := kind(ctx, rand.New(rand.NewPCG(*seed, uint64(i)))); err != nil {
			return err
		}
	}
	return nil
}

func files(directory, pattern string) []string {
	if directory == "" {
		return nil
	}
	paths, _ := filepath.Glob(filepath.Join(directory, pattern)) // fails only on a bad pattern
	return paths
}

func pick[T any](rng *rand.Rand, from ...T) T { return from[rng.IntN(len(from))] }

// tryLines writes two sets as JSON Lines, and tries them.
func tryLines[T any](ctx context.Context, b *bench, kind, name, machine string, train, test []T) error {
	paths := []string{filepath.Join(b.scratch, "train.jsonl"), filepath.Join(b.scratch, "test.jsonl")}
	for i, set := range [][]T{train, test} {
		var text bytes.Buffer
		for _, line := range set {
			if err := json.NewEncoder(&text).Encode(line); err != nil {
				return err
			}
		}
		if err := os.WriteFile(paths[i], text.Bytes(), 0o600); err != nil {
			return err
		}
	}
	return b.try(ctx, kind, fmt.Sprintf("%s from %d", name, len(train)), paths[0], paths[1], machine)
}

func (b *bench) random(ctx context.Context, rng *rand.Rand) error {
	prefix := filepath.Join(b.scratch, "problem")
	for i := range 50 {
		states := pick(rng, 16, 32, 64)
		words := states * pick(rng, 6, 10, 15, 20, 30, 50)
		if i%3 == 0 { // as few as a person would type
			words = pick(rng, 6, 10, 16, 24, 40)
		}
		if _, err := problem.Generate(ctx, fmt.Sprintf("%d:%d", states, words), rng.IntN(1e6), prefix, 0); err != nil {
			return err
		}
		if err := b.try(ctx, "random", fmt.Sprintf("%d states from %d", states, words), prefix+".train", prefix+".test", "acceptor"); err != nil {
			return err
		}
	}
	return nil
}

// software takes a part of each of StaMinA's training sets.
func (b *bench) software(ctx context.Context, rng *rand.Rand) error {
	prefix := filepath.Join(b.scratch, "problem")
	for _, file := range files(*stamina, "*.train") {
		train, test, err := problem.Split(file, int(*seed))
		if err != nil {
			return err
		}
		train.Rows = train.Rows[:min(len(train.Rows), pick(rng, 200, 600, 2000, 2000))]
		if err := errors.Join(train.Write(prefix+".train"), test.Write(prefix+".test")); err != nil {
			return err
		}
		name := fmt.Sprintf("%s from %d", problem.Name(file), len(train.Rows))
		if err := b.try(ctx, "software", name, prefix+".train", prefix+".test", "acceptor"); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) language(ctx context.Context, rng *rand.Rand, kind, language string, words int) error {
	sets, err := target.Draw(rng, language, words)
	if err != nil {
		return err
	}
	return tryLines(ctx, b, kind, filepath.Base(language), "acceptor", sets.Train, sets.Short)
}

func (b *bench) structured(ctx context.Context, rng *rand.Rand) error {
	for _, file := range files(*languages, "*.att") {
		if err := b.language(ctx, rng, "languages", file, pick(rng, 30, 60, 100, 100, 300, 1000)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) formats(ctx context.Context, rng *rand.Rand) error {
	for _, name := range target.Names() {
		for _, words := range []int{10, 24, 50, 100, 300, 1000} {
			if err := b.language(ctx, rng, "formats", name, words); err != nil {
				return err
			}
		}
	}
	return nil
}

// fewNegatives gives each format many positive examples, and a handful of negative ones.
func (b *bench) fewNegatives(ctx context.Context, rng *rand.Rand) error {
	for _, name := range target.Names() {
		for _, negatives := range []int{3, 10, 30} {
			sets, err := target.Draw(rng, name, 500)
			if err != nil {
				return err
			}
			kept := 0
			train := slices.DeleteFunc(sets.Train, func(e target.Example) bool {
				kept += 1 - e.Label
				return e.Label == 0 && kept > negatives
			})
			if err := tryLines(ctx, b, "few negatives", name, "acceptor", train, sets.Short); err != nil {
				return err
			}
		}
	}
	return nil
}

// coins labels walks on a cycle by a coin, so that the words have structure and the labels none.
func (b *bench) coins(ctx context.Context, rng *rand.Rand) error {
	for _, oneIn := range []int{2, 10, 50, 200} {
		for _, words := range []int{100, 500, 2000} {
			var examples []target.Example
			seen := map[string]bool{}
			for len(examples) < words+2000 {
				word := []byte{'0'}
				for range 12 + rng.IntN(12) {
					word = append(word, '0'+(word[len(word)-1]-'0'+pick[byte](rng, 1, 1, 2))%6)
				}
				if !seen[string(word)] {
					seen[string(word)] = true
					examples = append(examples, target.Example{Text: string(word), Label: min(rng.IntN(oneIn), 1)})
				}
			}
			if err := tryLines(ctx, b, "coins", fmt.Sprint("one in ", oneIn), "acceptor", examples[:words], examples[words:]); err != nil {
				return err
			}
		}
	}
	return nil
}

// walks tries so many walks on a Mealy machine, or one long trace if that is 1.
func (b *bench) walks(ctx context.Context, rng *rand.Rand, kind, name string, m machine.Table, counts ...int) error {
	for _, count := range counts {
		train := m.Walks(rng, count, 5, 30)
		if count == 1 {
			train = m.Walks(rng, 1, 2000, 2000)
		}
		if err := tryLines(ctx, b, kind, name, "mealy", train, m.Walks(rng, 1000, 5, 30)); err != nil {
			return err
		}
	}
	return nil
}

func (b *bench) protocols(ctx context.Context, rng *rand.Rand) error {
	for _, file := range files(*protocols, "*.dot") {
		model, err := machine.Read(ctx, file)
		if err != nil {
			return err
		}
		if err := b.walks(ctx, rng, "protocols", filepath.Base(file), machine.New(model), 30, 100, 300, 1000); err != nil {
			return err
		}
	}
	return nil
}

// randomMealy draws machines in which one output is far more common than the others.
func (b *bench) randomMealy(ctx context.Context, rng *rand.Rand) error {
	for range 15 {
		states, inputs := pick(rng, 5, 10, 20), pick(rng, 2, 4, 8)
		m := machine.Empty(states, inputs, "x", "y", "z")
		for i := range states * inputs {
			machine.Add(m, uint32(i/inputs), uint32(i%inputs), uint32(rng.IntN(states)), pick[int32](rng, 0, 0, 0, 1, 2))
		}
		if err := b.walks(ctx, rng, "random Mealy", "random", machine.New(m), pick(rng, 1, 10, 30), pick(rng, 60, 100, 300)); err != nil {
			return err
		}
	}
	return nil
}
