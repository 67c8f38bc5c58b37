package main

import (
	"context"
	"errors"
	"path/filepath"

	"github.com/conjecture-lab/conjecture/bench/problem"
)

// software scores the learners as StaMinA did, on a part of each training set
// that is held out.
func (b *bench) software(ctx context.Context) error {
	files, err := problem.Files(*stamina)
	if err != nil {
		return err
	}
	results := newTable("Score, StaMinA", trial.Harmonic)
	prefix := filepath.Join(b.scratch, "problem")
	for _, file := range files {
		train, test, err := problem.Split(file, *firstSeed)
		if err != nil {
			return err
		}
		if err := errors.Join(train.Write(prefix+".train"), test.Write(prefix+".test")); err != nil {
			return err
		}
		trials, err := b.compete(ctx, prefix)
		if err != nil {
			return err
		}
		results.add(problem.Name(file), trials)
	}
	results.finish()
	return nil
}
