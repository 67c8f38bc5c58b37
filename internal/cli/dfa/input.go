package dfa

import (
	"cmp"
	"errors"
	"io"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/cli/feed"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// sampleFlags say how to read the examples of an automaton.
type sampleFlags struct{ sample.Options }

func (f *sampleFlags) addFlags(cmd *cobra.Command) {
	app.ChoiceFlag(cmd, &f.Format, "format", "the format of FILE, if not its extension's", sample.Formats()...)
	flags := cmd.Flags()
	flags.StringVar(&f.Split, "split", "", "`HOW` to cut a word into symbols: chars, spaces, or the separator itself")
	flags.StringVar(&f.Columns.Word, "word-column", "", "the `NAME` or number of the column, or JSON field, of words")
	flags.StringVar(&f.Columns.Word, "column", "", "short for --word-column `NAME`")
	flags.StringVar(&f.Columns.Label, "label-column", "", "the `NAME` or number of the column of labels or classes")
	flags.StringVar(&f.Columns.Output, "output-column", "", "the `NAME` or number of the column of outputs")
	flags.StringVar(&f.Columns.Trace, "trace-column", "", "in an event table, the `NAME` or number of the column of trace ids")
	flags.StringVar(&f.Columns.Symbol, "symbol-column", "", "in an event table, the `NAME` or number of the column of symbols")
	flags.StringVar(&f.Columns.Time, "time-column", "", "in an event table, the `NAME` or number of the column that orders events; several with commas, or none")
	flags.StringVar(&f.TimeFormat, "time-format", "", "in an event table, the `FORMAT` of times, such as '%d/%m/%Y %H:%M'")
	flags.BoolVar(&f.NoQuotes, "no-quotes", false, "take a double quote in a table for a character like any other")
	flags.BoolVar(&f.KeepNA, "keep-na", false, "take a table's cell NA for a name, and not for R's missing value")
}

// forModel has the examples read as those of a model's kind, with its symbols.
func (f *sampleFlags) forModel(model *dfav1.Model) { f.Model, f.Machine = model, model.GetMachine() }

// sampleSource returns a file of an automaton's examples.
func sampleSource(a *app.App, path string, flags sampleFlags, labels sample.Labels) feed.Source[*dfav1.Examples] {
	noted := map[string]bool{} // a study has a file read twice
	return feed.Source[*dfav1.Examples]{Path: path, Read: func(in *files.Input, follow bool, index *text.Index, emit func(*dfav1.Examples) error) error {
		options := flags.Options
		options.Ext = in.Ext
		options.Labels = labels
		options.Follow = follow
		options.Index = index
		options.Note = func(message string) {
			if !noted[message] {
				noted[message] = true
				a.Notef("%s", message)
			}
		}
		return sample.Read(in.Name, in, options, emit)
	}}
}

// SampleOutput says where to write the examples of an automaton, and how.
type SampleOutput struct {
	Path   string
	Format sample.Format
}

func (o *SampleOutput) AddFlags(cmd *cobra.Command) {
	cmd.Flags().StringVarP(&o.Path, "output", "o", "", "write the examples to `FILE`, not to standard output")
	app.ChoiceFlag(cmd, &o.Format, "format", "the format to write, if not the extension's",
		sample.Signs, sample.Abbadingo, sample.CSV, sample.TSV, sample.JSONL, sample.Events)
}

// WriteSample writes the batches that produce passes to emit, each at once. If
// they are endless, only standard output and a format that streams will do.
func WriteSample(a *app.App, o SampleOutput, machine dfav1.Machine, endless bool, produce func(emit func(*dfav1.Examples) error) error) error {
	toFile := o.Path != "" && o.Path != "-"
	if a.JSON && !toFile {
		o.Format = cmp.Or(o.Format, sample.JSONL)
	}
	o.Format = cmp.Or(o.Format, sample.FormatOf(files.Ext(o.Path)))
	if endless && (toFile || !o.Format.Streams()) {
		return errors.New("a file, and the format abbadingo, need an end: give --limit")
	}
	return a.WriteTo(o.Path, func(w io.Writer) error {
		writer, err := sample.NewWriter(w, o.Format, machine)
		if err != nil {
			return err
		}
		err = produce(func(batch *dfav1.Examples) error { return cmp.Or(writer.Write(batch), a.Out.Flush()) })
		if err != nil {
			return err
		}
		return writer.Close()
	})
}
