package resume_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/djherbis/times"

	"github.com/conjecture-lab/conjecture/client"
	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/client/format/text"
	"github.com/conjecture-lab/conjecture/client/resume"
	patternv1 "github.com/conjecture-lab/conjecture/proto/conjecture/pattern/v1"
	"github.com/conjecture-lab/conjecture/services/embedded"
)

var seeds = flag.Uint64("seeds", 24, "how many rotating logs to try")

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func start(t *testing.T) *client.Client {
	services, err := embedded.Start(embedded.Options{Store: filepath.Join(t.TempDir(), "studies.db")})
	check(t, err)
	t.Cleanup(func() { services.Close() })
	return services.Client
}

func storedLines(t *testing.T, c *client.Client, name string) (lines []string) {
	for run, err := range c.ExportStudy(t.Context(), name, false) {
		check(t, err)
		for _, line := range run.Examples.(*patternv1.Examples).All() {
			lines = append(lines, line)
		}
	}
	slices.Sort(lines)
	return lines
}

// rotatingLog is a program that logs through a buffer, and logrotate.
type rotatingLog struct {
	t      *testing.T
	random *rand.Rand
	folder string

	banner, copyTruncate, compress, dated bool

	generations []string // the text of each, the live one last
	rotated     []string // the paths of those still on disk, newest first
	buffered    string
	lines       int
}

func (l *rotatingLog) live() string { return filepath.Join(l.folder, "app.log") }

func (l *rotatingLog) write(text string) {
	file, err := os.OpenFile(l.live(), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	check(l.t, err)
	_, err = file.WriteString(text)
	check(l.t, errors.Join(err, file.Close()))
	l.generations[len(l.generations)-1] += text
}

func (l *rotatingLog) begin() {
	l.generations = append(l.generations, "")
	l.write("")
	if l.banner {
		l.write("server started\n")
	}
}

// log adds some lines, and writes out the buffer up to any byte.
func (l *rotatingLog) log() {
	for range l.random.IntN(6) {
		l.lines++
		l.buffered += []string{fmt.Sprintf("job %d done\n", l.lines), fmt.Sprintf("job %d\n", l.lines), "ping\n"}[l.random.IntN(3)]
	}
	written := len(l.buffered)
	if l.random.IntN(3) > 0 {
		written = l.random.IntN(written + 1)
	}
	l.write(l.buffered[:written])
	l.buffered = l.buffered[written:]
}

func (l *rotatingLog) rotate() {
	const kept = 3
	l.lines++
	l.write(l.buffered + fmt.Sprintf("closing log after %d\n", l.lines))
	l.buffered = ""
	if len(l.rotated) == kept {
		check(l.t, os.Remove(l.rotated[kept-1]))
		l.rotated = l.rotated[:kept-1]
	}
	newest := fmt.Sprintf("%s-202701%02d", l.live(), len(l.generations))
	if !l.dated {
		newest = l.live() + ".1"
		for i, path := range slices.Backward(l.rotated) {
			l.rotated[i] = strings.Replace(path, fmt.Sprint("app.log.", i+1), fmt.Sprint("app.log.", i+2), 1)
			check(l.t, os.Rename(path, l.rotated[i]))
		}
	}
	text := []byte(l.generations[len(l.generations)-1])
	if l.copyTruncate {
		check(l.t, errors.Join(os.WriteFile(newest, text, 0o600), os.Truncate(l.live(), 0)))
	} else {
		check(l.t, os.Rename(l.live(), newest))
	}
	if l.compress {
		var packed bytes.Buffer
		w := gzip.NewWriter(&packed)
		_, err := w.Write(text)
		check(l.t, errors.Join(err, w.Close(), os.WriteFile(newest+".gz", packed.Bytes(), 0o600), os.Remove(newest)))
		newest += ".gz"
	}
	day := time.Date(2027, 1, len(l.generations), 0, 0, 0, 0, time.UTC)
	check(l.t, os.Chtimes(newest, day, day))
	l.rotated = slices.Insert(l.rotated, 0, newest)
	l.begin()
}

func (l *rotatingLog) allLines() (lines []string) {
	for _, text := range l.generations {
		for line := range strings.Lines(text) {
			lines = append(lines, strings.TrimSuffix(line, "\n"))
		}
	}
	slices.Sort(lines)
	return lines
}

func TestACronJobStoresEachLineOfARotatingLogOnce(t *testing.T) {
	c := start(t)
	for seed := range *seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			l := &rotatingLog{
				t: t, random: rand.New(rand.NewPCG(seed, 1)), folder: t.TempDir(),
				banner: seed&1 != 0, copyTruncate: seed&2 != 0, compress: seed&4 != 0, dated: seed&8 != 0,
			}
			l.begin()
			for run := range 10 {
				for range 2 {
					l.log()
					if l.random.IntN(4) == 0 {
						l.rotate()
					}
				}
				paths := append([]string{l.live()}, l.rotated...)
				commands := [][]string{paths}
				switch seed % 3 {
				case 1:
					slices.Reverse(paths)
				case 2:
					l.random.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
					commands = slices.Collect(slices.Chunk(paths, 1))
				}
				for _, paths := range commands {
					if _, err := addLogs(t.Context(), c, t.Name(), readLines, paths...); err != nil {
						t.Fatalf("run %d: %v\n%q", run, err, l.generations)
					}
				}
				if got, want := storedLines(t, c, t.Name()), l.allLines(); !slices.Equal(got, want) {
					t.Fatalf("run %d stored\n%q of\n%q", run, got, l.generations)
				}
			}
		})
	}
}

func TestAnEditedFileIsInDoubtWhereverItLies(t *testing.T) {
	c := start(t)
	var lines []string
	for i := range 480 {
		lines = append(lines, fmt.Sprintf("request %d served\n", i))
	}
	edits := map[string][]string{
		"a line deleted":      slices.Delete(slices.Clone(lines), 19, 20),
		"the first line gone": lines[1:],
		"a line inserted":     slices.Insert(slices.Clone(lines), 0, "hello\n"),
		"only the end":        lines[400:],
		"halves swapped":      slices.Concat(lines[240:], lines[:240], []string{"bye\n"}),
	}
	for edit, edited := range edits {
		for _, place := range []string{"in place", "elsewhere", "beside a backup that looks rotated"} {
			if edit == "only the end" && place == "beside a backup that looks rotated" {
				continue // a new generation may repeat a little of the last
			}
			t.Run(edit+" "+place, func(t *testing.T) {
				path := filepath.Join(t.TempDir(), "app.log")
				check(t, os.WriteFile(path, []byte(strings.Join(lines, "")), 0o600))
				_, err := addLogs(t.Context(), c, t.Name(), readLines, path)
				check(t, err)
				switch place {
				case "elsewhere":
					path = filepath.Join(t.TempDir(), "other.txt")
				case "beside a backup that looks rotated":
					check(t, os.Rename(path, path+".1"))
				}
				check(t, os.WriteFile(path, []byte(strings.Join(edited, "")), 0o600))
				_, err = addLogs(t.Context(), c, t.Name(), readLines, path)
				if doubt, ok := errors.AsType[*resume.Doubt](err); !ok || doubt.Likeness != resume.Edited {
					t.Errorf("got %v", err)
				}
				if got := len(storedLines(t, c, t.Name())); got != len(lines) {
					t.Errorf("the study has %d lines", got)
				}
			})
		}
	}
}

func TestAFileOfAFewLinesIsInDoubtIfMostOfThemAreStored(t *testing.T) {
	c := start(t)
	for second, inDoubt := range map[string]bool{"a\nb\nX\nd\ne\nf\n": true, "a\nb\nX\nY\nZ\nf\n": false} {
		study, folder := fmt.Sprint(inDoubt), t.TempDir()
		old, next := filepath.Join(folder, "old.txt"), filepath.Join(folder, "next.txt")
		check(t, os.WriteFile(old, []byte("a\nb\nc\nd\ne\nf\n"), 0o600))
		check(t, os.WriteFile(next, []byte(second), 0o600))
		_, err := addLogs(t.Context(), c, study, readLines, old, next)
		if _, ok := errors.AsType[*resume.Doubt](err); ok != inDoubt || !ok && err != nil {
			t.Errorf("%q: got %v", second, err)
		}
	}
}

func TestANameLikeARotatedOneDoesNotMakeAFileTheDeletedLog(t *testing.T) {
	c := start(t)
	for first, second := range map[string]string{"day.1": "day.2", "backup.log": "backup-2027-01-03.log"} {
		t.Run(second, func(t *testing.T) {
			folder := t.TempDir()
			old, next := filepath.Join(folder, first), filepath.Join(folder, second)
			check(t, os.WriteFile(old, []byte("start\nok\n"), 0o600))
			check(t, os.WriteFile(next, []byte("start\nok\nslow\n"), 0o600))
			if stamps, err := times.Stat(old); err != nil || !stamps.HasBirthTime() {
				t.Skip("this file system does not tell files apart")
			}
			_, err := addLogs(t.Context(), c, t.Name(), readLines, old)
			check(t, errors.Join(err, os.Remove(old)))
			_, err = addLogs(t.Context(), c, t.Name(), readLines, next)
			if doubt, ok := errors.AsType[*resume.Doubt](err); !ok || doubt.Likeness != resume.Longer {
				t.Errorf("got %v", err)
			}
		})
	}
}

func TestMonotonousLogsOfDifferentDaysAreInNoDoubt(t *testing.T) {
	c, folder := start(t), t.TempDir()
	random := rand.New(rand.NewPCG(1, 2))
	total := 0
	for day, length := range []int{5000, 40, 300, 5000} {
		text := fmt.Sprintln("day", day)
		for range length {
			text += []string{"ok\n", "ok\n", "ok\n", "slow\n"}[random.IntN(4)]
		}
		total += 1 + length
		path := filepath.Join(folder, fmt.Sprintf("day%d.log", day))
		check(t, os.WriteFile(path, []byte(text), 0o600))
		_, err := addLogs(t.Context(), c, "days", readLines, path)
		check(t, err)
	}
	if got := len(storedLines(t, c, "days")); got != total {
		t.Errorf("the study has %d lines of %d", got, total)
	}
}

func TestHalfARowWaitsWhileItsFileIsBeingWritten(t *testing.T) {
	c, path := start(t), filepath.Join(t.TempDir(), "events.csv")
	add := func(content string, age time.Duration) error {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		check(t, os.Chtimes(path, time.Time{}, time.Now().Add(-age)))
		_, err := addLogs(t.Context(), c, "table", func(in *files.Input, emit func(*patternv1.Examples) error) error {
			return text.Read(in.Name, in, text.Options{Format: text.CSV, Column: "line"}, emit)
		}, path)
		return err
	}
	const half = "line\n\"job 1, done\"\n\"job 2, d"
	if add(half, 2*time.Hour) == nil {
		t.Error("a file that was cut off long ago is no error")
	}
	if add("line\n\"job 1\" done\"\njob 2", 0) == nil {
		t.Error("a fault before the last line is no error")
	}
	check(t, add(half, 0))
	check(t, add(half+"one\"\n", 0))
	if got := storedLines(t, c, "table"); !slices.Equal(got, []string{"job 1, done", "job 2, done"}) {
		t.Errorf("got %q", got)
	}
}
