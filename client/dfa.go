package client

import (
	"context"
	"iter"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// DFA calls the service that identifies finite automata.
type DFA struct {
	client *Client
	rpc    dfav1.DfaServiceClient
}

// DFA returns the client of the DFA service.
func (c *Client) DFA() *DFA { return &DFA{client: c, rpc: dfav1.NewDfaServiceClient(c.conn)} }

// DFAOptions say how a stream to the DFA service runs.
type DFAOptions = StreamOptions[*dfav1.Conjecture]

// DFAStream is a stream of labelled words.
type DFAStream struct {
	*Stream[*dfav1.Examples, *dfav1.Conjecture]
}

// Learn opens a stream. A nil configuration is the default one, or that of a reopened study.
func (d *DFA) Learn(ctx context.Context, config *dfav1.Config, options DFAOptions) (*DFAStream, error) {
	stream, err := openStream(ctx, d.client.conn, dialect[*dfav1.Examples, *dfav1.Conjecture]{
		method:   dfav1.DfaService_Learn_FullMethodName,
		newBatch: func() *dfav1.Examples { return new(dfav1.Examples) },
		opening: func(options *commonv1.StreamOptions) proto.Message {
			return &dfav1.LearnRequest{Config: config, Options: options}
		},
		batch: func(examples *dfav1.Examples, offset uint64, options *commonv1.StreamOptions) proto.Message {
			return &dfav1.LearnRequest{Examples: examples, Offset: &offset, Options: options}
		},
		flush:     func() proto.Message { return &dfav1.LearnRequest{Flush: true} },
		newReader: newDFAReader,
	}, options)
	if err != nil {
		return nil, err
	}
	return &DFAStream{stream}, nil
}

func newDFAReader(call grpc.ClientStream) func() (response[*dfav1.Conjecture], error) {
	return func() (response[*dfav1.Conjecture], error) {
		message := new(dfav1.LearnResponse)
		err := receiveWhole(call, message)
		return response[*dfav1.Conjecture]{message, message.Conjecture, message.Conjecture.GetRevision()}, err
	}
}

// Add sends one example, batched with its neighbours. The caller must not
// change it afterwards. To go faster, fill a dfav1.Packer and call Send.
func (s *DFAStream) Add(example *dfav1.Example) error {
	return s.gather(proto.Size(example)+2, func(batch *dfav1.Examples) { batch.List = append(batch.List, example) })
}

// AddText is Add for a word whose symbols are characters.
func (s *DFAStream) AddText(word string, accept bool) error {
	return s.Add(&dfav1.Example{Text: word, Accept: &accept})
}

// AddSymbols is Add for a word of named symbols.
func (s *DFAStream) AddSymbols(word []string, accept bool) error {
	return s.Add(&dfav1.Example{Symbols: append([]string(nil), word...), Accept: &accept})
}

// Infer learns from one batch. It fails if an example is refused.
func (d *DFA) Infer(ctx context.Context, config *dfav1.Config, examples *dfav1.Examples) (*dfav1.Conjecture, error) {
	response, err := d.rpc.Infer(ctx, &dfav1.InferRequest{Config: config, Examples: examples})
	return response.GetConjecture(), err
}

// Classify applies a model to one batch of words.
func (d *DFA) Classify(ctx context.Context, model *dfav1.Model, words *dfav1.Examples) (*dfav1.Verdicts, error) {
	response, err := d.rpc.Classify(ctx, &dfav1.ClassifyRequest{Model: model, Words: words})
	return response.GetVerdicts(), err
}

// ClassifyAll applies a model, which it sends once, to a sequence of batches.
// It calls each with every batch and its verdicts in turn, and stops at the first error.
func (d *DFA) ClassifyAll(ctx context.Context, model *dfav1.Model, batches iter.Seq2[*dfav1.Examples, error], each func(*dfav1.Examples, *dfav1.Verdicts) error) error {
	return exchange(ctx, d.rpc.ClassifyStream, &dfav1.ClassifyStreamRequest{Model: model}, batches,
		func(words *dfav1.Examples) *dfav1.ClassifyStreamRequest {
			return &dfav1.ClassifyStreamRequest{Words: words}
		},
		func(words *dfav1.Examples, response *dfav1.ClassifyStreamResponse) error {
			return each(words, response.GetVerdicts())
		})
}
