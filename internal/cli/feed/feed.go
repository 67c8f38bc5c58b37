package feed

// Both learn commands feed a stream in the same way: one goroutine reads the
// files and sends their batches, while the stream's callbacks report what comes
// back. Places turn the stream's positions into files and lines.

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/fault"
	"github.com/conjecture-lab/conjecture/internal/plot"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

const (
	// shownRefusals are reported one by one, unless the stream is followed.
	shownRefusals = 5
	// After manyExamples, a garbage collection costs little beside the job.
	manyExamples = 50_000
	// For --follow and --plot, a request adds at most this share to the examples
	// so far. Early changes of mind show, and a long file costs few revisions.
	growth = 1.0 / 20
)

// feedFlags say how examples reach a learner.
type feedFlags struct {
	studyFlags
	follow bool
	every  uint
	plot   string
}

func (f *feedFlags) AddFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.follow, "follow", false, "print each conjecture as examples arrive")
	cmd.Flags().UintVar(&f.every, "every", 0, "as --follow, but revise after every `N` examples, reproducibly")
	cmd.Flags().StringVar(&f.plot, "plot", "", "draw the conjectures' sizes along the stream to `FILE.svg`")
	f.addFlags(cmd)
}

func (f *feedFlags) Following() bool { return f.follow || f.every > 0 }

// prompt reports whether a batch may end wherever the input pauses. With --every
// alone it must not, or the conjectures would depend on timing.
func (f *feedFlags) prompt() bool { return f.follow || f.every == 1 }

func (f *feedFlags) pace() commonv1.Pace {
	switch {
	case f.every > 0 || f.plot != "" && !f.follow:
		return commonv1.Pace_PACE_EVERY_MESSAGE
	case f.follow:
		return commonv1.Pace_PACE_LATEST
	}
	return commonv1.Pace_PACE_ON_FLUSH
}

// Revised is the conjecture of any service.
type Revised interface{ GetRevision() *commonv1.Revision }

// Feed is one run of a learn command, with batches E and conjectures C.
type Feed[E client.Batch[E], C Revised] struct {
	feedFlags
	// Sources are read in turn.
	Sources []Source[E]
	// Outputs are checked before the work starts.
	Outputs []string
	Open    func(context.Context, client.StreamOptions[C]) (*client.Stream[E, C], error)
	// Follow prints a conjecture of a followed stream, the last one too.
	Follow func(C) error
	// Finish saves and prints the result.
	Finish func(C) error
	// StoreOnly ends the run when the study has the examples. Finish then gets no conjecture.
	StoreOnly bool
	// Size measures a conjecture for the plot, in Unit.
	Size func(C) int
	Unit string
	// Advice is added to the report of a refusal, by its reason.
	Advice map[string]string

	app      *app.App
	Stream   *client.Stream[E, C]
	progress app.Progress
	index    text.Index
	skips    skips
	held     uint64 // examples that the stream had before the first of the files
	sent     uint64
	allSent  bool
	// storing says that a study may not have stored all that has been read.
	storing  atomic.Bool
	refusals atomic.Uint64
	// The stream's callbacks own these until it is done.
	refused app.ExitWith
	sizes   []plot.Point
}

// Run learns from all sources. After Ctrl-C the best conjecture so far is the result.
func (f *Feed[E, C]) Run(ctx context.Context, a *app.App) error {
	f.app = a
	f.progress.Stderr = a.Stderr
	inputs, err := f.openInputs(ctx)
	for _, in := range inputs {
		defer in.Close()
	}
	if err != nil {
		return err
	}
	if len(inputs) == 0 { // only an existing study can be learned from no file
		if err := requireStudy(ctx, a, f.Study); err != nil {
			return err
		}
	}
	streamCtx, fail := context.WithCancelCause(context.WithoutCancel(ctx))
	defer fail(nil)
	defer context.AfterFunc(ctx, func() {
		if f.storing.Load() {
			time.Sleep(storingPatience) // learn returns sooner, unless the server is out of reach
		}
		fail(context.Cause(ctx))
	})()
	f.Stream, err = f.Open(streamCtx, f.streamOptions(fail))
	if err != nil {
		return err
	}
	f.held = f.Stream.Acknowledged()
	if f.Following() {
		go onClosedPipe(streamCtx, func() { fail(app.ErrClosedPipe) })
	}

	stopProgress := f.progress.Start()
	result, err := f.learn(ctx, inputs)
	failure := context.Cause(streamCtx)
	f.Stream.Cancel()
	<-f.Stream.Done()
	stopProgress()

	if err != nil && ctx.Err() != nil {
		result, err = f.bestSoFar(err)
	} else if err != nil {
		err = cmp.Or(failure, err)
	}
	if err != nil && f.Study != "" && f.Stream.Acknowledged() > f.held {
		a.Notef("Study %q has kept %s from this run.", f.Study, app.Counted(f.Stream.Acknowledged()-f.held, "example"))
	}
	if n := f.refusals.Load(); n > shownRefusals && !f.Following() {
		a.Notef("conjecture: %s refused in all", app.Counted(n, "example"))
	}
	if errors.Is(err, errNothingYet) {
		a.Notef("Study %q has no examples yet.", f.Study)
		return nil
	}
	if err == nil {
		err = cmp.Or(f.Finish(result), f.writePlot(result))
	}
	if f.refusals.Load() > 0 && (err == nil || errors.Is(err, errRefused)) {
		return f.refused
	}
	return err
}

func (f *Feed[E, C]) openInputs(ctx context.Context) (inputs []*files.Input, err error) {
	var paths []string
	for _, s := range f.Sources {
		paths = append(paths, s.Path)
	}
	if err := cmp.Or(f.check(), app.CheckStandardInput(paths...)); err != nil {
		return nil, err
	}
	if f.plot != "" && files.Ext(f.plot) != ".svg" {
		return nil, fmt.Errorf("%s: a plot's file ends in .svg", f.plot)
	}
	for _, output := range append(slices.Clip(f.Outputs), f.plot) {
		if err := app.CheckOutput(output, paths...); err != nil {
			return nil, err
		}
	}
	for _, path := range paths {
		in, err := files.Open(ctx, path)
		if err != nil {
			return inputs, err
		}
		inputs = append(inputs, in)
	}
	return inputs, nil
}

func (f *Feed[E, C]) streamOptions(fail context.CancelCauseFunc) client.StreamOptions[C] {
	return client.StreamOptions[C]{
		Pace:        f.pace(),
		Study:       f.Study,
		OnReconnect: f.reportOutage,
		OnRefusal:   f.reportRefusal,
		OnProgress:  func(p *commonv1.Progress) { f.progress.Show(p.Spent, p.Message) },
		OnConjecture: func(c C) {
			if f.plot != "" {
				f.sizes = append(f.sizes, f.point(c))
			}
			if !f.Following() {
				return
			}
			f.progress.Watch(nil)
			if err := cmp.Or(f.Follow(c), f.app.Out.Flush()); err != nil {
				fail(err)
			}
		},
	}
}

// errRefused ends a run whose result would leave out some of the examples.
var errRefused = errors.New("examples were refused")

// errNothingYet ends a run that gave a new study only empty files, as a log is at first.
var errNothingYet = errors.New("the study is empty")

// learn sends all examples and waits for the last conjecture.
func (f *Feed[E, C]) learn(ctx context.Context, inputs []*files.Input) (result C, err error) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	f.storing.Store(f.Study != "")
	read := make(chan error, 1)
	go func() { read <- f.sendAll(ctx, inputs) }()
	select {
	case err = <-read:
	case <-f.Stream.Done(): // the reader may be waiting for input that never comes
		return f.Stream.Close()
	}
	// What was read before a fault is still answered, so refusals come in order.
	syncErr := f.Stream.Sync()
	f.storing.Store(false)
	if err := cmp.Or(syncErr, err, ctx.Err()); err != nil {
		return result, err
	}
	if f.held+f.sent == 0 && len(inputs) > 0 && f.Study != "" && len(f.Outputs) == 0 {
		return result, errNothingYet
	}
	if f.held+f.sent == 0 && len(inputs) > 0 {
		return result, fmt.Errorf("%s: there are no examples", inputs[0].Name)
	}
	if f.StoreOnly {
		return result, nil
	}
	f.allSent = true
	if f.refusals.Load() > 0 && !f.Following() && f.Study == "" { // a study has kept the rest
		return result, errRefused
	}
	if f.sent > manyExamples && f.app.Address == "" {
		debug.FreeOSMemory() // the batches' garbage would add to the learner's peak
	}
	f.progress.Show(-1, "learning from "+app.Counted(f.held+f.sent, "example"))
	return f.Stream.Close()
}

func (f *Feed[E, C]) sendAll(ctx context.Context, inputs []*files.Input) error {
	if f.Study != "" {
		return f.sendToStudy(ctx, inputs)
	}
	for i, in := range inputs {
		f.watch(in)
		if err := f.Sources[i].Read(in, f.prompt() && in.Size < 0, &f.index, f.send); err != nil {
			return err
		}
	}
	return nil
}

// watch shows the progress of reading an input.
func (f *Feed[E, C]) watch(in *files.Input) {
	if f.Following() {
		return
	}
	f.progress.Watch(func() (float64, string) {
		if in.Size <= 0 {
			return -1, "reading " + in.Name
		}
		return float64(in.Consumed()) / float64(in.Size), "reading " + in.Name
	})
}

// send passes a batch on, in parts if the conjectures between them are wanted.
func (f *Feed[E, C]) send(batch E) error {
	for batch.Len() > 0 {
		part, n := batch, batch.Len()
		if f.every > 0 {
			n = min(n, int(uint64(f.every)-f.sent%uint64(f.every)))
		} else if f.pace() != commonv1.Pace_PACE_ON_FLUSH {
			n = min(n, 1+int(float64(f.sent)*growth))
		}
		if n < batch.Len() {
			part = batch.Slice(0, n)
		}
		f.sent += uint64(n)
		if err := f.Stream.Send(part); err != nil || n == batch.Len() {
			return err
		}
		if f.pace() == commonv1.Pace_PACE_LATEST { // or the learner would take in all parts at once
			if err := f.Stream.Sync(); err != nil {
				return err
			}
		}
		batch = batch.Slice(n, batch.Len())
	}
	return nil
}

// bestSoFar returns the newest conjecture, if it can stand for the result.
func (f *Feed[E, C]) bestSoFar(interruption error) (C, error) {
	latest := f.Stream.Latest()
	revision := latest.GetRevision()
	if revision == nil || !f.Following() && (!f.allSent || revision.Examples != f.Stream.Acknowledged()) {
		return latest, interruption
	}
	later := ""
	if n := f.Stream.Acknowledged(); n > revision.Examples {
		later = fmt.Sprintf("; %s came after it", app.Counted(n-revision.Examples, "more example"))
	}
	f.app.Notef("Interrupted: this is the best conjecture so far, from %s%s.", app.Counted(revision.Examples, "example"), later)
	return latest, nil
}

// Place names the file and line of the example at a position of the stream.
func (f *Feed[E, C]) Place(position uint64) string {
	if position <= f.held {
		return fmt.Sprintf("example %d of the study", position)
	}
	return f.origin(position).String()
}

// placeBeside leaves out the file if it is that of another position.
func (f *Feed[E, C]) placeBeside(position, other uint64) string {
	if min(position, other) > f.held {
		if p := f.origin(position); p.Name == f.origin(other).Name {
			return fmt.Sprintf("line %d", p.Line)
		}
	}
	return f.Place(position)
}

func (f *Feed[E, C]) reportRefusal(r *commonv1.Refusal) {
	if r.Reason == fault.LimitExceeded {
		f.refused = app.ExitLimit
	}
	f.refused = cmp.Or(f.refused, app.ExitInvalid)
	if f.refusals.Add(1) > shownRefusals && !f.Following() {
		return
	}
	message := f.Place(r.Position) + ": " + r.Message
	if r.OtherPosition != 0 {
		message += " (" + f.placeBeside(r.OtherPosition, r.Position) + ")"
	}
	f.progress.Aside(func() { f.app.Notef("conjecture: %s%s", message, f.Advice[r.Reason]) })
}

// Headline says which conjecture of a followed stream this is, and why it came.
func (f *Feed[E, C]) Headline(r *commonv1.Revision) string {
	cause := ""
	switch {
	case r.GetCause() == commonv1.Cause_CAUSE_FLUSHED:
		cause = " (final)"
	case r.GetRefutedBy() > f.held && len(f.Sources) == 1:
		cause = fmt.Sprintf(" (line %d refuted the last)", f.origin(r.RefutedBy).Line)
	case r.GetRefutedBy() > 0:
		cause = fmt.Sprintf(" (%s refuted the last)", f.Place(r.RefutedBy))
	}
	return fmt.Sprintf("Conjecture %d, after %s%s", r.GetNumber(), app.Counted(r.GetExamples(), "example"), cause)
}

func (f *Feed[E, C]) point(c C) plot.Point {
	return plot.Point{X: float64(c.GetRevision().GetExamples()), Y: float64(f.Size(c))}
}

func (f *Feed[E, C]) writePlot(result C) error {
	if f.plot == "" {
		return nil
	}
	const longStream = 200 // examples; the changes of mind crowd at its start
	last := f.point(result)
	last.X = max(last.X, float64(f.Stream.Acknowledged()))
	chart := plot.Plot{
		Title: "Size of the conjecture", XLabel: "examples", YLabel: f.Unit,
		Series: []plot.Series{{Points: append(f.sizes, last)}}, Steps: true, LogX: last.X > longStream,
	}
	return files.Write(f.plot, chart.WriteSVG)
}
