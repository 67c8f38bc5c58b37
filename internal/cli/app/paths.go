package app

import (
	"errors"
	"fmt"
	"slices"

	"github.com/conjecture-lab/conjecture/client/format/files"
)

// CheckStandardInput refuses to read it twice.
func CheckStandardInput(paths ...string) error {
	if first := slices.Index(paths, "-"); first >= 0 && slices.Contains(paths[first+1:], "-") {
		return errors.New("only one file can be - (standard input)")
	}
	return nil
}

// CheckOutput reports, before a long job, an output that could not be written
// or would replace one of the inputs.
func CheckOutput(path string, inputs ...string) error {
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
