package format_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/sample"
	"github.com/conjecture-lab/conjecture/client/format/text"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
)

// An event table is read into batches, as a learner takes them, and written in another format.
func Example_samples() {
	in, err := files.Open(context.Background(), "testdata/orders.csv")
	if err != nil {
		log.Fatal(err)
	}
	defer in.Close()
	out, err := sample.NewWriter(os.Stdout, sample.Signs, dfav1.Machine_MACHINE_ACCEPTOR)
	if err != nil {
		log.Fatal(err)
	}
	if err := sample.Read(in.Name, in, sample.Options{Ext: in.Ext}, out.Write); err != nil {
		log.Fatal(err)
	}
	if err := out.Close(); err != nil {
		log.Fatal(err)
	}
	// Output:
	// + order pay "ship parcel"
	// + order cancel
}

// The messages of a log are read from a column of a table.
func Example_strings() {
	table := strings.NewReader("time,message\n09:00,ada joined\n09:05,\"bram left, at last\"\n")
	err := text.Read("calls.csv", table, text.Options{Column: "message"}, func(batch *patternv1.Examples) error {
		for _, message := range batch.All() {
			fmt.Println(message)
		}
		return nil
	})
	if err != nil {
		log.Fatal(err)
	}
	// Output:
	// ada joined
	// bram left, at last
}
