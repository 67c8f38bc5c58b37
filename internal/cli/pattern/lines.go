package pattern

import (
	"encoding/base64"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"golang.org/x/term"

	"github.com/conjecture-lab/conjecture/client/format/safe"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
)

// writeLines writes users' bytes as they are, for another program to read, but not to a terminal.
func writeLines(a *app.App, path string, lines []string) error {
	return StreamLines(a, path, func(emit func(string) error) (err error) {
		for i := 0; i < len(lines) && err == nil; i++ {
			err = emit(lines[i])
		}
		return err
	})
}

// StreamLines is writeLines for the lines that produce passes to emit.
func StreamLines(a *app.App, path string, produce func(emit func(line string) error) error) error {
	toFile := path != "" && path != "-"
	if a.JSON && !toFile {
		return produce(func(line string) error { return a.PrintJSON(LineFields(line)) })
	}
	escape := !toFile && term.IsTerminal(int(os.Stdout.Fd()))
	return a.WriteTo(path, func(w io.Writer) error {
		return produce(func(line string) error {
			if strings.Contains(line, "\n") {
				return fmt.Errorf("%.100q holds a line break: use --json", line)
			}
			if escape {
				line = safe.Line(line)
			} else if strings.HasSuffix(line, "\r") {
				line += "\r" // a reader takes the last CR for part of the line end
			}
			_, err := io.WriteString(w, line+"\n")
			return err
		})
	})
}

// LineFields are a line as JSON, which needs base64 for bytes that are not UTF-8.
func LineFields(line string) map[string]any {
	fields := map[string]any{"line": line}
	if !utf8.ValidString(line) {
		fields["line_base64"] = base64.StdEncoding.EncodeToString([]byte(line))
	}
	return fields
}
