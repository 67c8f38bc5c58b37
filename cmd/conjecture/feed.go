package main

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

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/files"
	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/ledger"
	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/text"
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

func (f *feedFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.follow, "follow", false, "print each conjecture as examples arrive")
	cmd.Flags().UintVar(&f.every, "every", 0, "as --follow, but revise after every `N` examples, reproducibly")
	cmd.Flags().StringVar(&f.plot, "plot", "", "draw the conjectures' sizes along the stream to `FILE.svg`")
	f.studyFlags.addFlags(cmd)
}

func (f *feedFlags) following() bool { return f.follow || f.every > 0 }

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

// revised is the conjecture of any service.
type revised interface{ GetRevision() *commonv1.Revision }

// feed is one run of a learn command, with batches E and conjectures C.
type feed[E client.Batch[E], C revised] struct {
	feedFlags
	// sources are read in turn.
	sources []source[E]
	// outputs are checked before the work starts.
	outputs []string
	open    func(context.Context, client.StreamOptions[C]) (*client.Stream[E, C], error)
	// follow prints a conjecture of a followed stream, the last one too.
	follow func(C) error
	// finish saves and prints the result.
	finish func(C) error
	// size measures a conjecture for the plot, in unit.
	size func(C) int
	unit string
	// advice is added to the report of a refusal, by its reason.
	advice map[string]string

	app      *app
	stream   *client.Stream[E, C]
	progress progress
	index    text.Index
	ledger   *ledger.Ledger // of the study, if there is one
	skips    skips
	held     uint64 // examples that the stream had before the first of the files
	sent     uint64
	allSent  bool
	refusals atomic.Uint64
	// The stream's callbacks own these until it is done.
	refused exitWith
	sizes   []plot.Point
}

// run learns from all sources. After Ctrl-C the best conjecture so far is the result.
func (f *feed[E, C]) run(ctx context.Context, a *app) error {
	f.app, f.progress.stderr = a, a.stderr
	inputs, err := f.openInputs(ctx)
	for _, in := range inputs {
		defer in.Close()
	}
	if err != nil {
		return err
	}
	if len(inputs) == 0 { // only an existing study can be learned from no file
		if err := a.requireStudy(ctx, f.study); err != nil {
			return err
		}
	}
	streamCtx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	f.stream, err = f.open(streamCtx, f.streamOptions(fail))
	if err != nil {
		return err
	}
	f.held = f.stream.Acknowledged()
	if f.following() {
		go onClosedPipe(streamCtx, func() { fail(errClosedPipe) })
	}

	stopProgress := f.progress.start()
	result, err := f.learn(streamCtx, inputs)
	failure := context.Cause(streamCtx)
	f.stream.Cancel()
	<-f.stream.Done()
	stopProgress()

	if err != nil && ctx.Err() != nil {
		result, err = f.bestSoFar(err)
	} else if err != nil {
		err = cmp.Or(failure, err)
	}
	if err != nil && f.study != "" && f.stream.Acknowledged() > f.held {
		a.notef("Study %q has kept %s from this run.", f.study, counted(f.stream.Acknowledged()-f.held, "example"))
	}
	if n := f.refusals.Load(); n > shownRefusals && !f.following() {
		a.notef("conjecture: %s refused in all", counted(n, "example"))
	}
	if err == nil {
		err = cmp.Or(f.finish(result), f.writePlot(result))
	}
	if f.refusals.Load() > 0 && (err == nil || errors.Is(err, errRefused)) {
		return f.refused
	}
	return err
}

func (f *feed[E, C]) openInputs(ctx context.Context) (inputs []*files.Input, err error) {
	var paths []string
	for _, s := range f.sources {
		paths = append(paths, s.path)
	}
	if err := cmp.Or(f.check(), checkStandardInput(paths...)); err != nil {
		return nil, err
	}
	if f.plot != "" && files.Ext(f.plot) != ".svg" {
		return nil, fmt.Errorf("%s: a plot's file ends in .svg", f.plot)
	}
	for _, output := range append(slices.Clip(f.outputs), f.plot) {
		if err := checkOutput(output, paths...); err != nil {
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

func (f *feed[E, C]) streamOptions(fail context.CancelCauseFunc) client.StreamOptions[C] {
	return client.StreamOptions[C]{
		Pace:        f.pace(),
		Study:       f.study,
		OnReconnect: f.reportOutage,
		OnRefusal:   f.reportRefusal,
		OnProgress:  func(p *commonv1.Progress) { f.progress.show(p.Spent, p.Message) },
		OnConjecture: func(c C) {
			if f.plot != "" {
				f.sizes = append(f.sizes, f.point(c))
			}
			if !f.following() {
				return
			}
			f.progress.watch(nil)
			if err := cmp.Or(f.follow(c), f.app.out.Flush()); err != nil {
				fail(err)
			}
		},
	}
}

// errRefused ends a run whose result would leave out some of the examples.
var errRefused = errors.New("examples were refused")

// learn sends all examples and waits for the last conjecture.
func (f *feed[E, C]) learn(ctx context.Context, inputs []*files.Input) (result C, err error) {
	read := make(chan error, 1)
	go func() { read <- f.sendAll(ctx, inputs) }()
	select {
	case err = <-read:
	case <-f.stream.Done(): // the reader may be waiting for input that never comes
		return f.stream.Close()
	}
	// What was read before a fault is still answered, so refusals come in order.
	if syncErr := f.stream.Sync(); err != nil || syncErr != nil {
		return result, cmp.Or(syncErr, err)
	}
	if f.held+f.sent == 0 && len(inputs) > 0 {
		return result, fmt.Errorf("%s: there are no examples", inputs[0].Name)
	}
	f.allSent = true
	if f.refusals.Load() > 0 && !f.following() && f.study == "" { // a study has kept the rest
		return result, errRefused
	}
	if f.sent > manyExamples && f.app.address == "" {
		debug.FreeOSMemory() // the batches' garbage would add to the learner's peak
	}
	f.progress.show(-1, "learning from "+counted(f.held+f.sent, "example"))
	return f.stream.Close()
}

func (f *feed[E, C]) sendAll(ctx context.Context, inputs []*files.Input) (err error) {
	if f.study != "" {
		if err := f.readLedger(ctx); err != nil {
			return err
		}
	}
	for i, in := range inputs {
		if !f.following() {
			f.progress.watch(func() (float64, string) {
				if in.Size <= 0 {
					return -1, "reading " + in.Name
				}
				return float64(in.Consumed()) / float64(in.Size), "reading " + in.Name
			})
		}
		if f.study != "" {
			err = f.sendNew(ctx, i, in)
		} else {
			err = f.sources[i].read(in, f.prompt() && in.Size < 0, &f.index, f.send)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// send passes a batch on, in parts if the conjectures between them are wanted.
func (f *feed[E, C]) send(batch E) error {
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
		if err := f.stream.Send(part); err != nil || n == batch.Len() {
			return err
		}
		if f.pace() == commonv1.Pace_PACE_LATEST { // or the learner would take in all parts at once
			if err := f.stream.Sync(); err != nil {
				return err
			}
		}
		batch = batch.Slice(n, batch.Len())
	}
	return nil
}

// bestSoFar returns the newest conjecture, if it can stand for the result.
func (f *feed[E, C]) bestSoFar(interruption error) (C, error) {
	latest := f.stream.Latest()
	revision := latest.GetRevision()
	if revision == nil || !f.following() && (!f.allSent || revision.Examples != f.stream.Acknowledged()) {
		return latest, interruption
	}
	later := ""
	if n := f.stream.Acknowledged(); n > revision.Examples {
		later = fmt.Sprintf("; %s came after it", counted(n-revision.Examples, "more example"))
	}
	f.app.notef("Interrupted: this is the best conjecture so far, from %s%s.", counted(revision.Examples, "example"), later)
	return latest, nil
}

// place names the file and line of the example at a position of the stream.
func (f *feed[E, C]) place(position uint64) string {
	if position <= f.held {
		return fmt.Sprintf("example %d of the study", position)
	}
	return f.origin(position).String()
}

// placeBeside leaves out the file if it is that of another position.
func (f *feed[E, C]) placeBeside(position, other uint64) string {
	if min(position, other) > f.held {
		if p := f.origin(position); p.Name == f.origin(other).Name {
			return fmt.Sprintf("line %d", p.Line)
		}
	}
	return f.place(position)
}

func (f *feed[E, C]) reportRefusal(r *commonv1.Refusal) {
	if r.Reason == fault.LimitExceeded {
		f.refused = exitLimit
	}
	f.refused = cmp.Or(f.refused, exitInvalid)
	if f.refusals.Add(1) > shownRefusals && !f.following() {
		return
	}
	message := f.place(r.Position) + ": " + r.Message
	if r.OtherPosition != 0 {
		message += " (" + f.placeBeside(r.OtherPosition, r.Position) + ")"
	}
	f.progress.aside(func() { f.app.notef("conjecture: %s%s", message, f.advice[r.Reason]) })
}

// headline says which conjecture of a followed stream this is, and why it came.
func (f *feed[E, C]) headline(r *commonv1.Revision) string {
	cause := ""
	switch {
	case r.GetCause() == commonv1.Cause_CAUSE_FLUSHED:
		cause = " (final)"
	case r.GetRefutedBy() > f.held && len(f.sources) == 1:
		cause = fmt.Sprintf(" (line %d refuted the last)", f.origin(r.RefutedBy).Line)
	case r.GetRefutedBy() > 0:
		cause = fmt.Sprintf(" (%s refuted the last)", f.place(r.RefutedBy))
	}
	return fmt.Sprintf("Conjecture %d, after %s%s", r.GetNumber(), counted(r.GetExamples(), "example"), cause)
}

func (f *feed[E, C]) point(c C) plot.Point {
	return plot.Point{X: float64(c.GetRevision().GetExamples()), Y: float64(f.size(c))}
}

func (f *feed[E, C]) writePlot(result C) error {
	if f.plot == "" {
		return nil
	}
	const longStream = 200 // examples; the changes of mind crowd at its start
	last := f.point(result)
	last.X = max(last.X, float64(f.stream.Acknowledged()))
	chart := plot.Plot{
		Title: "Size of the conjecture", XLabel: "examples", YLabel: f.unit,
		Series: []plot.Series{{Points: append(f.sizes, last)}}, Steps: true, LogX: last.X > longStream,
	}
	return files.Write(f.plot, chart.WriteSVG)
}
