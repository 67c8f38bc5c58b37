package resume_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/client/resume"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

func readLines(in *files.Input, emit func(*patternv1.Examples) error) error {
	return text.Read(in.Name, in, text.Options{}, emit)
}

// addLogs adds to a study what it does not hold yet of some logs.
func addLogs(ctx context.Context, c *client.Client, name string, read resume.Read[*patternv1.Examples], paths ...string) (reports []resume.Report, err error) {
	stream, err := c.Patterns().Learn(ctx, nil, client.PatternOptions{Study: name})
	if err != nil {
		return nil, err
	}
	defer stream.Cancel()
	study, err := resume.Open[*patternv1.Examples](ctx, c, name, stream)
	if err != nil {
		return nil, err
	}
	for _, path := range paths {
		in, err := files.Open(ctx, path)
		if err != nil {
			return nil, err
		}
		defer in.Close()
		report, err := study.Add(ctx, resume.File[*patternv1.Examples]{Input: in, Read: read})
		if err != nil {
			return nil, err
		}
		reports = append(reports, report)
	}
	_, err = stream.Close()
	return reports, err
}

// A log is added twice. In between, its half-written last line is finished, and another follows.
func Example() {
	folder, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(folder)
	services, err := embedded.Start(embedded.Options{Store: filepath.Join(folder, "studies.db")})
	if err != nil {
		log.Fatal(err)
	}
	defer services.Close()

	path := filepath.Join(folder, "app.log")
	for _, content := range []string{"job 1 done\njob 2 d", "job 1 done\njob 2 done\njob 3 done\n"} {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			log.Fatal(err)
		}
		reports, err := addLogs(context.Background(), services.Client, "jobs", readLines, path)
		if err != nil {
			log.Fatal(err)
		}
		fmt.Printf("added %d, skipped %d, replaced %d\n", reports[0].Added, reports[0].Skipped, reports[0].Replaced)
	}
	// Output:
	// added 2, skipped 0, replaced 0
	// added 2, skipped 1, replaced 1
}
