// Package feed streams files of examples to a learner, for both learn commands.
package feed

import (
	"context"
	"errors"
	"iter"

	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/text"
)

// Source is a file of examples, and the way to read it into batches.
type Source[E any] struct {
	Path string
	Read func(in *files.Input, follow bool, index *text.Index, emit func(E) error) error
}

// Batches yields the file's batches. Those from a pipe come as soon as they can.
// The index, which may be nil, gets the line of each example.
func (s Source[E]) Batches(ctx context.Context, index *text.Index) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		errStop := errors.New("no more batches are wanted")
		in, err := files.Open(ctx, s.Path)
		if err == nil {
			defer in.Close()
			err = s.Read(in, in.Size < 0, index, func(batch E) error {
				if !yield(batch, nil) {
					return errStop
				}
				return ctx.Err()
			})
		}
		if err != nil && !errors.Is(err, errStop) {
			var nothing E
			yield(nothing, err)
		}
	}
}
