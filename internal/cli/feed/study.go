package feed

// With --study, a file is compared with what the study holds before any of it
// is sent, and what is there already is skipped. A file on disk is read twice
// for that. A pipe can be read only once, so it is compared only under
// --resume, where a difference is an error anyway.

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"path/filepath"
	"strings"
	"sync"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/client/resume"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// studyFlags say which study a learn command adds to.
type studyFlags struct {
	Study  string
	resume bool
}

func (f *studyFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().Func("study", "add the examples to the study of this `NAME`, and learn from all that it holds", func(name string) error {
		f.Study = name
		if name == "" {
			return errors.New("a study needs a name") // as from an unset shell variable
		}
		return nil
	})
	cmd.Flags().BoolVar(&f.resume, "resume", false, "continue an interrupted FILE; fail unless the study holds its beginning")
}

func (f *studyFlags) check() error {
	if f.resume && f.Study == "" {
		return errors.New("--resume needs --study NAME")
	}
	return nil
}

// keysOf returns the keys of the examples in a batch of any service.
func keysOf(batch any) iter.Seq[[]byte] { return batch.(interface{ Keys() iter.Seq[[]byte] }).Keys() }

// skips turn an example's number among those sent into its number among those read.
type skips struct {
	mu   sync.Mutex
	list []skip
}

type skip struct{ after, examples uint64 }

func (s *skips) add(after uint64, examples int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if last := len(s.list) - 1; last >= 0 && s.list[last].after == after {
		s.list[last].examples += uint64(examples)
	} else if examples > 0 {
		s.list = append(s.list, skip{after, uint64(examples)})
	}
}

func (s *skips) record(sent uint64) uint64 {
	s.mu.Lock()
	defer s.mu.Unlock()
	record := sent
	for _, skip := range s.list {
		if skip.after < sent {
			record += skip.examples
		}
	}
	return record
}

// origin returns the file and line of the example at a position after f.held.
func (f *Feed[E, C]) origin(position uint64) text.Place {
	return f.index.Place(f.skips.record(position - f.held))
}

// readLedger fetches what the study holds. Nobody else can add to it meanwhile
// without ending this stream.
func (f *Feed[E, C]) readLedger(ctx context.Context) error {
	f.ledger = resume.New()
	if f.held == 0 || len(f.Sources) == 0 {
		return nil
	}
	f.progress.Show(-1, "reading the study")
	for run, err := range f.app.Client.ExportStudy(ctx, f.Study, true) {
		if err != nil {
			return err
		}
		f.ledger.Add(run.Source, keysOf(run.Examples), run.Standing != commonv1.Standing_STANDING_KEPT)
	}
	return nil
}

// sendNew sends what the study does not hold yet of the i-th input.
func (f *Feed[E, C]) sendNew(ctx context.Context, i int, in *files.Input) (err error) {
	comparison := f.ledger.Compare(sourceName(f.Sources[i].Path))
	onDisk := in.Size >= 0 && f.Sources[i].Path != "-"
	var plan *resume.Plan // nil while the comparison goes on
	if onDisk && (f.held > 0 || i > 0) {
		if err := compareAhead(ctx, f.Sources[i], comparison); err != nil {
			return err
		}
	}
	decide := func() error {
		plan, err = f.decide(comparison, in, f.resume && f.held > 0 && (i == 0 || !onDisk))
		return err
	}
	if onDisk || !f.resume || f.held == 0 {
		if err := decide(); err != nil {
			return err
		}
	}
	skipped := 0
	err = f.Sources[i].Read(in, f.prompt() && in.Size < 0, &f.index, func(batch E) error {
		var skip int
		if plan != nil {
			skip = min(plan.Skip-skipped, batch.Len())
		} else if skip = comparison.Next(keysOf(batch)); skip < batch.Len() {
			if err := decide(); err != nil {
				return err
			}
		}
		skipped += skip
		f.skips.add(f.sent, skip)
		if skip == batch.Len() {
			return nil
		}
		return f.sendFrom(plan.Source, batch.Slice(skip, batch.Len()), i == len(f.Sources)-1)
	})
	if err == nil && plan == nil {
		return decide()
	}
	return err
}

// compareAhead reads as much of a file as agrees with the study.
func compareAhead[E client.Batch[E]](ctx context.Context, file Source[E], comparison *resume.Comparison) error {
	for batch, err := range file.Batches(ctx, nil) {
		if err != nil || comparison.Next(keysOf(batch)) < batch.Len() {
			return err
		}
	}
	return nil
}

// decide ends a comparison, and says what it has found.
func (f *Feed[E, C]) decide(comparison *resume.Comparison, in *files.Input, required bool) (*resume.Plan, error) {
	plan, err := comparison.Append()
	if f.resume {
		plan, err = comparison.Resume(required)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: cannot go into study %q: %w", in.Name, f.Study, err)
	}
	if plan.Skip > 0 {
		note := fmt.Sprintf("%s: skipping %s that study %q already holds", in.Name, app.Counted(plan.Skip, "example"), f.Study)
		if plan.LeftOut > 0 {
			note += fmt.Sprintf(" (%d refused or retracted)", plan.LeftOut)
		}
		f.progress.Aside(func() { f.app.Notef("%s", note) })
	}
	return &plan, nil
}

func (f *Feed[E, C]) sendFrom(source string, batch E, lastFile bool) error {
	if !lastFile {
		f.ledger.Add(source, keysOf(batch), false) // a later file may be this one again
	}
	f.Stream.SetSource(source)
	return f.send(batch)
}

// sourceName is the name under which a file's examples are stored.
func sourceName(path string) string {
	if path == "-" {
		return "standard input"
	}
	return strings.ToValidUTF8(filepath.Base(path), "?")
}

func (f *Feed[E, C]) reportOutage(err error) {
	f.progress.Aside(func() { f.app.Notef("conjecture: reconnecting: %s", status.Convert(err).Message()) })
}

// StudyConfig fills in the configuration of a study, if there is one of that
// name and service, for a command that reads its files accordingly.
func StudyConfig(a *app.App, ctx context.Context, name string, config proto.Message) error {
	if name == "" {
		return nil
	}
	c, err := a.Connect()
	if err != nil {
		return err
	}
	study, err := c.Study(ctx, name)
	if err == nil && study.Config.MessageIs(config) {
		return study.Config.UnmarshalTo(config)
	}
	if status.Code(err) == codes.NotFound {
		return nil
	}
	return err
}

func requireStudy(a *app.App, ctx context.Context, name string) error {
	c, err := a.Connect()
	if err == nil {
		_, err = c.Study(ctx, name)
	}
	return err
}
