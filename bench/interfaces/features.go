package main

import (
	"iter"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	batchSize = 2000
	work      = 200 // of each search
	onFlush   = commonv1.Pace_PACE_ON_FLUSH
)

// batches cuts examples into the requests of a stream.
func batches[E client.Batch[E]](examples E) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		for rest := examples; rest.Len() > 0; {
			size := min(batchSize, rest.Len())
			if !yield(rest.Slice(0, size), nil) {
				return
			}
			rest = rest.Slice(size, rest.Len())
		}
	}
}

// streamOf returns a call of an opening request, and then one for each batch.
func streamOf[E client.Batch[E]](method string, response, opening proto.Message, examples E, request func(E) proto.Message) *call {
	c := newCall(method, response, opening)
	for batch := range batches(examples) {
		c.requests = append(c.requests, request(batch))
	}
	return c
}

// drain reads a sequence to its end.
func drain[T any](values iter.Seq2[T, error]) error {
	for _, err := range values {
		if err != nil {
			return err
		}
	}
	return nil
}

func failure[T any](_ T, err error) error { return err }
