package main

import (
	"context"
	"strings"

	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

var patternFeatures = []feature{
	mining("", 1_000_000, 100, &patternv1.Config{}),
	mining("--max-patterns 1", 100_000, 1, &patternv1.Config{MaxPatterns: 1}),
	mining("--max-patterns 10", 100_000, 10, &patternv1.Config{MaxPatterns: 10}),
	{"pattern match", "lines", 100, 1_000_000, matching},
	{"pattern compare", "patterns", 5, 10_000, comparingPatterns},
	{"pattern sample", "patterns", 5, 300, samplingPatterns},
	{"pattern export", "patterns", 5, 10_000, exporting},
}

func mining(flags string, large, templates int, config *patternv1.Config) feature {
	name := strings.TrimSpace("pattern learn " + flags)
	return feature{name, "lines", 100, large, func(in *inputs, size int) job {
		l := in.log(in.templates(min(templates, size/10)), size)
		return job{
			client: func(ctx context.Context, c *client.Client) error { return addLines(ctx, c, config, l) },
			grpc: streamOf(patternv1.PatternService_Learn_FullMethodName, new(patternv1.LearnResponse),
				&patternv1.LearnRequest{Config: config, Options: &commonv1.StreamOptions{Pace: onFlush}},
				l.packed, func(batch *patternv1.Examples) proto.Message { return &patternv1.LearnRequest{Examples: batch} }),
			args: append(strings.Fields(name), l.file),
		}
	}}
}

func addLines(ctx context.Context, c *client.Client, config *patternv1.Config, l log) error {
	stream, err := c.Patterns().Learn(ctx, config, client.PatternOptions{Pace: onFlush})
	if err != nil {
		return err
	}
	for _, line := range l.lines {
		if err := stream.Add(line); err != nil {
			return err
		}
	}
	return failure(stream.Close())
}

func matching(in *inputs, size int) job {
	m := in.templates(100)
	l := in.log(m, size)
	return job{
		client: func(ctx context.Context, c *client.Client) error {
			return c.Patterns().MatchAll(ctx, m, batches(l.packed), func([]client.Match) error { return nil })
		},
		grpc: streamOf(patternv1.PatternService_MatchStream_FullMethodName, new(patternv1.MatchStreamResponse), &patternv1.MatchStreamRequest{Model: m},
			l.packed, func(batch *patternv1.Examples) proto.Message { return &patternv1.MatchStreamRequest{Lines: batch} }),
		args: []string{"pattern", "match", in.saveModel(m), l.file},
	}
}

func comparingPatterns(in *inputs, size int) job {
	m := in.templates(size)
	file := in.saveModel(m)
	return job{
		client: func(ctx context.Context, c *client.Client) error { return failure(c.Patterns().Compare(ctx, m, m, "")) },
		grpc:   newCall(patternv1.PatternService_Compare_FullMethodName, new(patternv1.CompareResponse), &patternv1.CompareRequest{Left: m, Right: m}),
		args:   []string{"pattern", "compare", file, file},
	}
}

func samplingPatterns(in *inputs, size int) job {
	r := &patternv1.SampleRequest{Model: in.templates(size)}
	return job{
		client: func(ctx context.Context, c *client.Client) error { return failure(c.Patterns().Sample(ctx, r)) },
		grpc:   newCall(patternv1.PatternService_Sample_FullMethodName, new(patternv1.SampleResponse), r),
		args:   []string{"pattern", "sample", in.saveModel(r.Model)},
	}
}

func exporting(in *inputs, size int) job {
	r := &patternv1.ExportRequest{Model: in.templates(size)}
	return job{
		client: func(ctx context.Context, c *client.Client) error {
			return failure(c.Patterns().Export(ctx, r.Model, r.Syntax))
		},
		grpc: newCall(patternv1.PatternService_Export_FullMethodName, new(patternv1.ExportResponse), r),
		args: []string{"pattern", "export", in.saveModel(r.Model)},
	}
}
