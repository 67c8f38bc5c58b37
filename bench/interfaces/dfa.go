package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

var budget = &dfav1.Budget{Limit: &dfav1.Budget_Work{Work: work}}

var dfaFeatures = []feature{
	learning("", 1_000_000, &dfav1.Config{}, nil),
	learning("--algorithm rpni", 1_000_000, &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_RPNI}, nil),
	learning("--algorithm edsm", 1_000_000, &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_EDSM}, nil),
	learning("--algorithm rpni-quotient", 100_000, &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_RPNI_QUOTIENT}, nil),
	learning(fmt.Sprint("--work ", work), 100_000, &dfav1.Config{Budget: budget}, nil),
	learning(fmt.Sprint("--algorithm exact --work ", work), 100_000, &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_EXACT, Budget: budget}, nil),
	learning(fmt.Sprint("--noise 0.05 --work ", work), 100_000, &dfav1.Config{Noise: 0.05, Budget: budget}, func(in *inputs, e *dfav1.Example) bool {
		*e.Accept = *e.Accept != (in.rng.Float64() < 0.05)
		return true
	}),
	learning("--algorithm alergia", 100_000, &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_ALERGIA}, isPositive),
	learning("--algorithm k-testable", 100_000, &dfav1.Config{Algorithm: dfav1.Algorithm_ALGORITHM_K_TESTABLE}, isPositive),
	learning("--machine mealy", 100_000, &dfav1.Config{Machine: dfav1.Machine_MACHINE_MEALY}, nil),
	{"dfa learn --study", "words", 100, 1_000_000, studying},
	{"dfa classify", "words", 100, 1_000_000, classifying},
	{"dfa present", "words", 100, 1_000_000, presenting},
	{"dfa sample", "states", 5, 3000, sampling},
	{"dfa compare", "states", 5, 100_000, comparing},
	{"dfa minimize", "states", 5, 100_000, minimizing},
	{"dfa regex", "states", 5, 10_000, expressing},
}

func isPositive(_ *inputs, e *dfav1.Example) bool { return e.GetAccept() }

// learning learns a random machine: of 5 states from a small sample, else of 50.
func learning(flags string, large int, config *dfav1.Config, keep func(*inputs, *dfav1.Example) bool) feature {
	name := strings.TrimSpace("dfa learn " + flags)
	return feature{name, "words", 100, large, func(in *inputs, size int) job {
		w := in.words(in.machine(min(50, size/20), config.Machine), size, func(e *dfav1.Example) bool { return keep == nil || keep(in, e) })
		return job{
			client: func(ctx context.Context, c *client.Client) error { return addWords(ctx, c, config, "", w) },
			grpc: streamOf(dfav1.DfaService_Learn_FullMethodName, new(dfav1.LearnResponse),
				&dfav1.LearnRequest{Config: config, Options: &commonv1.StreamOptions{Pace: onFlush}},
				w.packed, func(batch *dfav1.Examples) proto.Message { return &dfav1.LearnRequest{Examples: batch} }),
			args: append(strings.Fields(name), w.file),
		}
	}}
}

func addWords(ctx context.Context, c *client.Client, config *dfav1.Config, study string, w words) error {
	stream, err := c.DFA().Learn(ctx, config, client.DFAOptions{Pace: onFlush, Study: study})
	if err != nil {
		return err
	}
	for _, example := range w.list {
		if err := stream.Add(example); err != nil {
			return err
		}
	}
	return failure(stream.Close())
}

func studying(in *inputs, size int) job {
	w := in.words(in.machine(min(50, size/20), 0), size, nil)
	return job{
		client: func(ctx context.Context, c *client.Client) error { return addWords(ctx, c, nil, rand.Text(), w) },
		args:   []string{"dfa", "learn", w.file, "--study", freshName},
	}
}

func classifying(in *inputs, size int) job {
	m := in.machine(50, 0)
	w := in.words(m, size, nil)
	return job{
		client: func(ctx context.Context, c *client.Client) error {
			return c.DFA().ClassifyAll(ctx, m, batches(w.packed), func(*dfav1.Examples, *dfav1.Verdicts) error { return nil })
		},
		grpc: streamOf(dfav1.DfaService_ClassifyStream_FullMethodName, new(dfav1.ClassifyStreamResponse), &dfav1.ClassifyStreamRequest{Model: m},
			w.packed, func(batch *dfav1.Examples) proto.Message { return &dfav1.ClassifyStreamRequest{Words: batch} }),
		args: []string{"dfa", "classify", in.saveModel(m), w.file},
	}
}

func presenting(in *inputs, size int) job {
	r := &dfav1.PresentRequest{Model: in.machine(50, 0), Limit: uint64(size)}
	return job{
		client: func(ctx context.Context, c *client.Client) error { return drain(c.DFA().Present(ctx, r)) },
		grpc:   newCall(dfav1.DfaService_Present_FullMethodName, new(dfav1.PresentResponse), r),
		args:   []string{"dfa", "present", in.saveModel(r.Model), "--limit", fmt.Sprint(size)},
	}
}

func sampling(in *inputs, size int) job {
	target := &dfav1.Target{Model: in.machine(size, 0)}
	return job{
		client: func(ctx context.Context, c *client.Client) error { return drain(c.DFA().Sample(ctx, target)) },
		grpc:   newCall(dfav1.DfaService_Sample_FullMethodName, new(dfav1.SampleResponse), &dfav1.SampleRequest{Target: target}),
		args:   []string{"dfa", "sample", in.saveModel(target.Model)},
	}
}

// comparing compares a machine with itself, which leaves nothing unvisited.
func comparing(in *inputs, size int) job {
	m := in.machine(size, 0)
	r, file := &dfav1.CompareRequest{Left: m, Right: m}, in.saveModel(m)
	return job{
		client: func(ctx context.Context, c *client.Client) error { return failure(c.DFA().Compare(ctx, r)) },
		grpc:   newCall(dfav1.DfaService_Compare_FullMethodName, new(dfav1.CompareResponse), r),
		args:   []string{"dfa", "compare", file, file},
	}
}

func minimizing(in *inputs, size int) job {
	r := &dfav1.MinimizeRequest{Model: in.machine(size, 0)}
	return job{
		client: func(ctx context.Context, c *client.Client) error { return failure(c.DFA().Minimize(ctx, r)) },
		grpc:   newCall(dfav1.DfaService_Minimize_FullMethodName, new(dfav1.MinimizeResponse), r),
		args:   []string{"dfa", "minimize", in.saveModel(r.Model), "-o", "-"},
	}
}

// expressing takes a chain of states, since a random machine's expression is exponential.
func expressing(in *inputs, size int) job {
	r := &dfav1.ExportRegexRequest{Model: in.machine(size, 0)}
	r.Model.Accepting = []uint32{uint32(size - 1)}
	for i, source := range r.Model.Sources {
		r.Model.Targets[i] = min(source+r.Model.Symbols[i], uint32(size-1))
	}
	return job{
		client: func(ctx context.Context, c *client.Client) error { return failure(c.DFA().ExportRegex(ctx, r)) },
		grpc:   newCall(dfav1.DfaService_ExportRegex_FullMethodName, new(dfav1.ExportRegexResponse), r),
		args:   []string{"dfa", "regex", in.saveModel(r.Model)},
	}
}
