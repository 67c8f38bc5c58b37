package pattern

import (
	"slices"
	"sync"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	"github.com/conjecture-lab/conjecture/internal/cli/feed"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// A file of more than longFile bytes is sent in batches that nearly fill gRPC's
// buffer of 1 MiB, which costs a tenth less time than small ones, and more memory.
const longFile, fullBatch = 16 << 20, 896 << 10

// textFlags say how to read the strings of the pattern commands.
type textFlags struct{ text.Options }

func (f *textFlags) addFlags(cmd *cobra.Command) {
	app.ChoiceFlag(cmd, &f.Format, "format", "the format of FILE, if not its extension's", text.Lines, text.FASTA, text.CSV, text.TSV, text.JSON)
	cmd.Flags().StringVar(&f.Column, "column", "", "read the column of a table with this `NAME`, or this number if there is no header; of JSON, this key")
	cmd.Flags().BoolVar(&f.Multiline, "multiline", false, "let a line without a header continue the record before it")
	cmd.Flags().BoolVar(&f.NoQuotes, "no-quotes", false, "take a double quote in a table for a character like any other")
}

// source returns a file of strings, which are all negative examples or none.
func (f *textFlags) source(path string, negative bool) feed.Source[*patternv1.Examples] {
	return feed.Source[*patternv1.Examples]{Path: path, Read: func(in *files.Input, follow bool, index *text.Index, emit func(*patternv1.Examples) error) error {
		options := f.Options
		options.Ext = in.Ext
		options.Follow = follow
		options.Index = index
		if in.Size > longFile {
			options.BatchBytes = fullBatch
		}
		return text.Read(in.Name, in, options, func(batch *patternv1.Examples) error {
			if negative {
				batch.Negative = slices.Repeat([]bool{true}, batch.Len())
			}
			return emit(batch)
		})
	}}
}

// sequenceIDs passes the ids of FASTA sequences from the goroutine that reads to the one that prints.
type sequenceIDs struct {
	mu  sync.Mutex
	ids []string
}

func (s *sequenceIDs) push(_ text.Place, id string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ids = append(s.ids, id)
}

// pop returns the next n ids, or nil if the input is not FASTA.
func (s *sequenceIDs) pop(n int) []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.ids) == 0 {
		return nil
	}
	ids := s.ids[:n:n]
	s.ids = s.ids[n:]
	return ids
}
