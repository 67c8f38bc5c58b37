package feed

// With --study, files reach the stream through package resume, which skips what
// the study already holds.

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/spf13/cobra"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/proto"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/client/resume"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
)

// storingPatience is how long Ctrl-C waits for a study to store what has been read.
const storingPatience = 3 * time.Second

// studyFlags say which study a learn command adds to.
type studyFlags struct {
	Study                  string
	resume, isNew, replace bool
}

func (f *studyFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.Func("study", "add the examples to the study of this `NAME`, and learn from all that it holds", func(name string) error {
		f.Study = name
		if name == "" {
			return errors.New("a study needs a name") // as from an unset shell variable
		}
		return nil
	})
	flags.BoolVar(&f.resume, "resume", false, "FILE is a copy or continuation of one in the study: add only its rest")
	flags.BoolVar(&f.isNew, "new", false, "a FILE that is only like one in the study is another file: add all of it")
	flags.BoolVar(&f.replace, "replace", false, "FILE is an edited version of one in the study: store it in that one's place")
	cmd.MarkFlagsMutuallyExclusive("resume", "new", "replace")
}

// meaning returns what the flags say of a file in doubt, and the flag that says it.
func (f *studyFlags) meaning() (resume.Meaning, string) {
	switch {
	case f.resume:
		return resume.Copy, "--resume"
	case f.isNew:
		return resume.New, "--new"
	case f.replace:
		return resume.Replacement, "--replace"
	}
	return resume.Unsettled, ""
}

func (f *studyFlags) check() error {
	if _, flag := f.meaning(); flag != "" && f.Study == "" {
		return fmt.Errorf("%s needs --study NAME", flag)
	}
	return nil
}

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

// pacedStream is a stream whose batches are cut as the feed's flags ask.
type pacedStream[E client.Batch[E], C Revised] struct {
	*client.Stream[E, C]
	feed *Feed[E, C]
}

func (p pacedStream[E, C]) Send(batch E) error { return p.feed.send(batch) }

// sendToStudy sends what the study does not hold yet of the inputs.
func (f *Feed[E, C]) sendToStudy(ctx context.Context, inputs []*files.Input) error {
	if len(inputs) == 0 {
		return nil
	}
	f.progress.Show(-1, "reading the study")
	study, err := resume.Open(ctx, f.app.Client, f.Study, resume.Stream[E](pacedStream[E, C]{f.Stream, f}))
	if err != nil {
		return err
	}
	meaning, _ := f.meaning()
	for i, in := range inputs {
		f.watch(in)
		source := f.Sources[i]
		report, err := study.Add(ctx, resume.File[E]{
			Input: in,
			// What a pipe has given must not wait for more before it is stored.
			Read:     func(in *files.Input, emit func(E) error) error { return source.Read(in, in.Size < 0, &f.index, emit) },
			Scan:     func(in *files.Input, emit func(E) error) error { return source.Read(in, false, nil, emit) },
			Meaning:  meaning,
			Required: f.resume && f.held > 0 && i == 0,
			Skipped:  func(examples int) { f.skips.add(f.sent, examples) },
		})
		if doubt, ok := errors.AsType[*resume.Doubt](err); ok {
			return fmt.Errorf("%w, so none of it was added. %s", doubt, remedies[doubt.Likeness])
		}
		if err != nil {
			return err
		}
		f.noteReport(in, report)
	}
	return nil
}

const (
	ifNew    = "If it is another file, --new adds all of it."
	ifEdited = " If it is an edited version, --replace stores it in the other's place."
)

var remedies = map[resume.Likeness]string{
	resume.Equal:   ifNew + " If it is a copy, --resume skips it.",
	resume.Longer:  ifNew + " If it is a copy that has grown, --resume adds its rest.",
	resume.Shorter: ifNew + " If it is an earlier copy, --resume skips it." + ifEdited,
	resume.Edited:  ifNew + ifEdited,
}

func (f *Feed[E, C]) noteReport(in *files.Input, report resume.Report) {
	if report.Skipped > 0 {
		note := fmt.Sprintf("%s: skipping %s that study %q already holds", in.Name, app.Counted(report.Skipped, "example"), f.Study)
		if report.LeftOut > 0 {
			note += fmt.Sprintf(" (%d refused or retracted)", report.LeftOut)
		}
		f.progress.Aside(func() { f.app.Notef("%s", note) })
	}
	if report.Unfinished != nil {
		f.progress.Aside(func() {
			f.app.Notef("A last line without a line end is left until it is finished: %v", report.Unfinished)
		})
	}
	if report.Replaced > 0 {
		f.progress.Aside(func() {
			f.app.Notef("%s: replacing %s that the file no longer has", in.Name, app.Counted(report.Replaced, "stored example"))
		})
	}
}

// reportOutage says nothing of a stream that only starts over after a retraction.
func (f *Feed[E, C]) reportOutage(err error) {
	if !app.HasReason(err, "STUDY_CHANGED") {
		f.progress.Aside(func() { f.app.Notef("conjecture: reconnecting: %s", status.Convert(err).Message()) })
	}
}

// StudyConfig fills in the configuration of a study, if there is one of that
// name and service, for a command that reads its files accordingly.
func StudyConfig(ctx context.Context, a *app.App, name string, config proto.Message) error {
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

func requireStudy(ctx context.Context, a *app.App, name string) error {
	c, err := a.Connect()
	if err == nil {
		_, err = c.Study(ctx, name)
	}
	return err
}
