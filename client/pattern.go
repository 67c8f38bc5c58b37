package client

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"

	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// Patterns calls the service that learns regular patterns.
type Patterns struct {
	client *Client
	rpc    patternv1.PatternServiceClient
}

// Patterns returns the client of the pattern service.
func (c *Client) Patterns() *Patterns {
	return &Patterns{client: c, rpc: patternv1.NewPatternServiceClient(c.conn)}
}

// PatternConjecture is a conjecture with its whole Model and all its counts. On
// a stream, Changes leads to it from the one before.
type PatternConjecture struct {
	*patternv1.Conjecture
	Counts *patternv1.Counts
}

// PatternOptions say how a stream to the pattern service runs.
type PatternOptions = StreamOptions[PatternConjecture]

// PatternStream is a stream of lines.
type PatternStream struct {
	*Stream[*patternv1.Examples, PatternConjecture]
}

// Learn opens a stream. A nil configuration is the default one, or that of a reopened study.
func (p *Patterns) Learn(ctx context.Context, config *patternv1.Config, options PatternOptions) (*PatternStream, error) {
	return p.LearnByLine(ctx, config, options, nil)
}

// LineReport is what a stream says of one line.
type LineReport struct {
	Position uint64             // counted from 1
	Pattern  *patternv1.Pattern // in the conjecture of that time, or nil if none matches
	New      bool               // no earlier line has that pattern
}

// LearnByLine is Learn, and calls onLine for each line in turn once a conjecture accounts for it.
// After a study's connection is lost, lines that were acknowledged but not yet reported are left out.
func (p *Patterns) LearnByLine(ctx context.Context, config *patternv1.Config, options PatternOptions, onLine func(LineReport)) (*PatternStream, error) {
	reader := &patternReader{onLine: onLine, onRefusal: options.OnRefusal, refused: map[uint64]bool{}}
	stream, err := openStream(ctx, p.client.conn, dialect[*patternv1.Examples, PatternConjecture]{
		method:   patternv1.PatternService_Learn_FullMethodName,
		newBatch: func() *patternv1.Examples { return &patternv1.Examples{Packed: &patternv1.PackedLines{}} },
		opening: func(options *commonv1.StreamOptions) proto.Message {
			return &patternv1.LearnRequest{Config: config, Options: options, ReportLines: onLine != nil}
		},
		batch: func(examples *patternv1.Examples, offset uint64, options *commonv1.StreamOptions) proto.Message {
			return &patternv1.LearnRequest{Examples: examples, Offset: &offset, Options: options}
		},
		flush:     func() proto.Message { return &patternv1.LearnRequest{Flush: true} },
		newReader: reader.start,
	}, options)
	if err != nil {
		return nil, err
	}
	return &PatternStream{stream}, nil
}

// patternReader applies a stream's changes. Each connection starts from no patterns.
type patternReader struct {
	patterns  map[string]*patternv1.Pattern // by id
	counts    map[string]uint64
	onLine    func(LineReport)
	onRefusal func(*commonv1.Refusal)
	refused   map[uint64]bool // the positions that a conjecture has refused
}

// start returns the reader of a new connection.
func (r *patternReader) start(call grpc.ClientStream) func() (response[PatternConjecture], error) {
	r.patterns = map[string]*patternv1.Pattern{}
	r.counts = map[string]uint64{}
	return func() (response[PatternConjecture], error) {
		message := new(patternv1.LearnResponse)
		if err := receiveWhole(call, message); err != nil {
			return response[PatternConjecture]{}, err
		}
		conjecture, revision, err := r.read(message)
		if err == nil {
			r.reportLines(message.GetLines())
		}
		return response[PatternConjecture]{message, conjecture, revision}, err
	}
}

func (r *patternReader) read(response *patternv1.LearnResponse) (PatternConjecture, *commonv1.Revision, error) {
	c := response.GetConjecture()
	if c == nil {
		return PatternConjecture{}, nil, nil
	}
	for _, id := range c.GetChanges().GetRemoved() {
		if r.patterns[id] == nil {
			return PatternConjecture{}, nil, fmt.Errorf("the server removed the pattern %q, which it never added", id)
		}
		delete(r.patterns, id)
		delete(r.counts, id)
	}
	for _, addition := range c.GetChanges().GetAdded() {
		r.patterns[addition.GetPattern().GetId()] = addition.GetPattern()
	}
	maps.Copy(r.counts, response.GetCounts().GetLines())
	byText := func(a, b *patternv1.Pattern) int { return strings.Compare(a.GetText(), b.GetText()) }
	c.Model = &patternv1.Model{Version: max(c.GetChanges().GetVersion(), 1), Unit: c.GetChanges().GetUnit(), Patterns: slices.SortedFunc(maps.Values(r.patterns), byText)}
	r.reportRefused(response)
	return PatternConjecture{c, &patternv1.Counts{Lines: maps.Clone(r.counts), Total: response.GetCounts().GetTotal()}}, c.GetRevision(), nil
}

func (r *patternReader) reportLines(reports *patternv1.LineReports) {
	for i, id := range reports.GetIds() {
		if r.onLine != nil && i < len(reports.New) {
			r.onLine(LineReport{reports.First + uint64(i), r.patterns[id], reports.New[i]})
		}
	}
}

// reportRefused passes on what a conjecture refuses. Such refusals do not come
// in the order of their positions, which a Stream relies on to report each once.
func (r *patternReader) reportRefused(response *patternv1.LearnResponse) {
	for _, refusal := range response.Conjecture.GetRefused() {
		if !r.refused[refusal.GetPosition()] && r.onRefusal != nil {
			r.onRefusal(refusal)
		}
		r.refused[refusal.GetPosition()] = true
	}
	response.Refusals = slices.DeleteFunc(response.Refusals, func(refusal *commonv1.Refusal) bool { return r.refused[refusal.GetPosition()] })
}

// Add sends one line, batched with its neighbours. It may hold any bytes.
func (s *PatternStream) Add(line string) error { return s.add(line, false) }

// AddNegative sends a line that no pattern may match.
func (s *PatternStream) AddNegative(line string) error { return s.add(line, true) }

func (s *PatternStream) add(line string, negative bool) error {
	return s.gather(len(line)+2, func(batch *patternv1.Examples) {
		if negative || len(batch.Negative) > 0 {
			batch.Negative = append(batch.Negative, make([]bool, batch.Len()-len(batch.Negative))...)
			batch.Negative = append(batch.Negative, negative)
		}
		batch.Packed.Append(line)
	})
}

// Infer learns from one batch. It fails if an example is refused.
func (p *Patterns) Infer(ctx context.Context, config *patternv1.Config, examples *patternv1.Examples) (PatternConjecture, error) {
	response, err := p.rpc.Infer(ctx, &patternv1.InferRequest{Config: config, Examples: examples})
	return PatternConjecture{response.GetConjecture(), response.GetCounts()}, err
}
