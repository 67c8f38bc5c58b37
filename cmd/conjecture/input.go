package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"slices"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/files"
	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/sample"
	"github.com/conjecture-lab/conjecture/cmd/conjecture/internal/text"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// source is a file of examples, and the way to read it into batches.
type source[E any] struct {
	path string
	read func(in *files.Input, follow bool, index *text.Index, emit func(E) error) error
}

// batches yields the file's batches. Those from a pipe come as soon as they can.
// The index, which may be nil, gets the line of each example.
func (s source[E]) batches(ctx context.Context, index *text.Index) iter.Seq2[E, error] {
	return func(yield func(E, error) bool) {
		errStop := errors.New("no more batches are wanted")
		in, err := files.Open(ctx, s.path)
		if err == nil {
			defer in.Close()
			err = s.read(in, in.Size < 0, index, func(batch E) error {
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

// sampleFlags say how to read the examples of an automaton.
type sampleFlags struct{ sample.Options }

func (f *sampleFlags) addFlags(cmd *cobra.Command) {
	choiceFlag(cmd, &f.Format, "format", "the format of FILE, if not its extension's", sample.Formats()...)
	flags := cmd.Flags()
	flags.StringVar(&f.Split, "split", "", "`HOW` to cut a word into symbols: chars, spaces, or the separator itself")
	flags.StringVar(&f.Columns.Word, "word-column", "", "the `NAME` or number of the column, or JSON field, of words")
	flags.StringVar(&f.Columns.Word, "column", "", "short for --word-column `NAME`")
	flags.StringVar(&f.Columns.Label, "label-column", "", "the `NAME` or number of the column of labels or classes")
	flags.StringVar(&f.Columns.Output, "output-column", "", "the `NAME` or number of the column of outputs")
	flags.StringVar(&f.Columns.Trace, "trace-column", "", "in an event table, the `NAME` or number of the column of trace ids")
	flags.StringVar(&f.Columns.Symbol, "symbol-column", "", "in an event table, the `NAME` or number of the column of symbols")
	flags.StringVar(&f.Columns.Time, "time-column", "", "in an event table, the `NAME` or number of the column that orders events")
}

// forModel has the examples read as those of a model's kind, with its symbols.
func (f *sampleFlags) forModel(model *dfav1.Model) { f.Model, f.Machine = model, model.GetMachine() }

// sampleSource returns a file of an automaton's examples.
func (a *app) sampleSource(path string, flags sampleFlags, labels sample.Labels) source[*dfav1.Examples] {
	noted := map[string]bool{} // a study has a file read twice
	return source[*dfav1.Examples]{path, func(in *files.Input, follow bool, index *text.Index, emit func(*dfav1.Examples) error) error {
		options := flags.Options
		options.Ext, options.Labels, options.Follow, options.Index = in.Ext, labels, follow, index
		options.Note = func(message string) {
			if !noted[message] {
				noted[message] = true
				a.notef("%s", message)
			}
		}
		return sample.Read(in.Name, in, options, emit)
	}}
}

// sampleOutput says where to write the examples of an automaton, and how.
type sampleOutput struct {
	path   string
	format sample.Format
}

func (o *sampleOutput) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&o.path, "output", "o", "", "write the examples to `FILE`, not to standard output")
	choiceFlag(cmd, &o.format, "format", "the format to write, if not the extension's",
		sample.Signs, sample.Abbadingo, sample.CSV, sample.TSV, sample.JSONL, sample.Events)
}

// writeSample writes the batches that produce passes to emit, each at once. If
// they are endless, only standard output and a format that streams will do.
func (a *app) writeSample(o sampleOutput, machine dfav1.Machine, endless bool, produce func(emit func(*dfav1.Examples) error) error) error {
	toFile := o.path != "" && o.path != "-"
	if a.json && !toFile {
		o.format = cmp.Or(o.format, sample.JSONL)
	}
	o.format = cmp.Or(o.format, sample.FormatOf(files.Ext(o.path)))
	if endless && (toFile || !o.format.Streams()) {
		return errors.New("a file, and the format abbadingo, need an end: give --limit")
	}
	return a.writeTo(o.path, func(w io.Writer) error {
		writer, err := sample.NewWriter(w, o.format, machine)
		if err != nil {
			return err
		}
		err = produce(func(batch *dfav1.Examples) error { return cmp.Or(writer.Write(batch), a.out.Flush()) })
		if err != nil {
			return err
		}
		return writer.Close()
	})
}

// textFlags say how to read the strings of the pattern commands.
type textFlags struct{ text.Options }

func (f *textFlags) addFlags(cmd *cobra.Command) {
	choiceFlag(cmd, &f.Format, "format", "the format of FILE, if not its extension's", text.Lines, text.FASTA, text.CSV, text.TSV)
	cmd.Flags().StringVar(&f.Column, "column", "", "read the column of a table with this `NAME`, or this number if there is no header")
}

// source returns a file of strings, which are all negative examples or none.
func (f *textFlags) source(path string, negative bool) source[*patternv1.Examples] {
	return source[*patternv1.Examples]{path, func(in *files.Input, follow bool, index *text.Index, emit func(*patternv1.Examples) error) error {
		options := f.Options
		options.Ext, options.Follow, options.Index = in.Ext, follow, index
		return text.Read(in.Name, in, options, func(batch *patternv1.Examples) error {
			if negative {
				batch.Negative = slices.Repeat([]bool{true}, batch.Len())
			}
			return emit(batch)
		})
	}}
}

// checkStandardInput refuses to read it twice.
func checkStandardInput(paths ...string) error {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return errors.New("only one file can be - (standard input)")
	}
	return nil
}

// checkOutput reports, before a long job, an output that could not be written
// or would replace one of the inputs.
func checkOutput(path string, inputs ...string) error {
	if path == "" || path == "-" {
		return nil
	}
	for _, input := range inputs {
		if files.Same(path, input) {
			return fmt.Errorf("%s is an input: write to another file", path)
		}
	}
	return files.CheckWritable(path)
}
