package dfa

import (
	"bytes"
	"context"
	"fmt"
	"io"

	"github.com/spf13/cobra"

	"github.com/conjecture-lab/conjecture/client/format/files"
	"github.com/conjecture-lab/conjecture/internal/cli/app"
	dfav1 "github.com/conjecture-lab/conjecture/proto/conjecture/dfa/v1"
)

// dotFlags say what another tool's DOT file may leave open.
type dotFlags struct {
	initial []string
	machine dfav1.Machine
}

func (f *dotFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&f.initial, "initial", nil, "the initial `STATE` of a DOT file that marks none; repeat it for a second file")
	app.EnumFlag(cmd, &f.machine, "machine", "the kind of machine in a DOT file, if its labels do not tell")
}

// second returns the flags for the second of two models.
func (f dotFlags) second() dotFlags {
	if len(f.initial) > 1 {
		f.initial = f.initial[1:]
	}
	return f
}

// loadAutomaton reads a model in JSON or DOT. The service checks it.
func loadAutomaton(ctx context.Context, a *app.App, path string, dot dotFlags) (*dfav1.Model, error) {
	data, err := files.Read(ctx, path)
	if err != nil {
		return nil, err
	}
	if bytes.HasPrefix(bytes.TrimSpace(data), []byte("{")) {
		return parseAutomaton(path, data)
	}
	if ext := files.Ext(path); ext != ".dot" && ext != ".gv" && !bytes.Contains(data, []byte("digraph")) {
		return nil, fmt.Errorf("%s is not a model: expected JSON or DOT, as -o writes them", path)
	}
	c, err := a.Connect()
	if err != nil {
		return nil, err
	}
	request := &dfav1.ReadDotRequest{Dot: data, Machine: dot.machine}
	if len(dot.initial) > 0 {
		request.Initial = dot.initial[0]
	}
	model, err := c.DFA().ReadDot(ctx, request)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return model, nil
}

// parseAutomaton also takes the model out of what `dfa learn --json` prints.
func parseAutomaton(path string, data []byte) (*dfav1.Model, error) {
	model, conjecture := new(dfav1.Model), new(dfav1.Conjecture)
	err := files.ParseMessage(path, data, model)
	if err != nil && files.ParseMessage(path, data, conjecture) == nil && conjecture.Model != nil {
		return conjecture.Model, nil
	}
	return model, err
}

var drawingFormats = map[string]dfav1.DrawingFormat{
	".dot": dfav1.DrawingFormat_DRAWING_FORMAT_DOT,
	".gv":  dfav1.DrawingFormat_DRAWING_FORMAT_GV,
	".svg": dfav1.DrawingFormat_DRAWING_FORMAT_SVG,
}

// drawingFormat returns the format in which the service draws a file with
// path's extension. For JSON, which needs no service, it is the zero value.
func drawingFormat(path string) (dfav1.DrawingFormat, error) {
	ext := files.Ext(path)
	format, drawn := drawingFormats[ext]
	if !drawn && ext != ".json" && ext != "" {
		return 0, fmt.Errorf("%s: a model's file ends in .json, .dot, .gv or .svg", path)
	}
	return format, nil
}

func isPicture(path string) bool { return files.Ext(path) == ".svg" }

// SaveAutomaton writes a model from the service in the format of path's
// extension, or for "-" to standard output as JSON. It takes no context,
// because a command that was interrupted still saves what it has.
func SaveAutomaton(a *app.App, path string, model *dfav1.Model) error {
	format, err := drawingFormat(path)
	if err != nil {
		return err
	}
	if format == dfav1.DrawingFormat_DRAWING_FORMAT_UNSPECIFIED {
		return a.WriteTo(path, func(w io.Writer) error { return files.WriteMessage(w, model) })
	}
	return saveDrawing(context.Background(), a, path, &dfav1.DrawRequest{Model: model, Format: format})
}

func saveDrawing(ctx context.Context, a *app.App, path string, request *dfav1.DrawRequest) error {
	c, err := a.Connect()
	if err != nil {
		return err
	}
	text, err := c.DFA().Draw(ctx, request)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	if request.Format == dfav1.DrawingFormat_DRAWING_FORMAT_DOT && !isDeterministic(request.Model) {
		a.Notef("%s gets the minimal DFA, since AALpy reads no NFA. A .gv file keeps the NFA.", path)
	}
	return saveText(a, path, text)
}

func saveText(a *app.App, path, text string) error {
	return a.WriteTo(path, func(w io.Writer) error {
		_, err := io.WriteString(w, text)
		return err
	})
}

// DescribeAutomaton gives a model's kind and size in a few words.
func DescribeAutomaton(m *dfav1.Model) string {
	size := fmt.Sprintf("%s, %s and %s", app.Counted(m.States, "state"), app.Counted(len(m.Sources), "transition"), app.Counted(len(m.Alphabet), "symbol"))
	switch m.Machine {
	case dfav1.Machine_MACHINE_MOORE:
		return "Moore machine with " + size
	case dfav1.Machine_MACHINE_MEALY:
		return "Mealy machine with " + size
	}
	if !isDeterministic(m) {
		return "NFA with " + size
	}
	return "DFA with " + size
}

func isDeterministic(m *dfav1.Model) bool {
	seen := make(map[[2]uint32]bool, len(m.Sources))
	for t, from := range m.Sources {
		seen[[2]uint32{from, m.Symbols[t]}] = true
	}
	return len(seen) == len(m.Sources)
}
