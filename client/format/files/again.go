package files

import (
	"errors"
	"io"
	"os"
)

// OnDisk returns the open file if it can be read again, and nil for a pipe or standard input.
func (in *Input) OnDisk() *os.File {
	file, _ := in.raw.r.(*os.File)
	if file == os.Stdin {
		return nil
	}
	return file
}

// Rewind goes back to the beginning of a file on disk, even if it has been renamed since.
func (in *Input) Rewind() error {
	file := in.OnDisk()
	if file == nil {
		return describe(in.Name, errors.New("can be read only once"))
	}
	if _, err := file.Seek(0, io.SeekStart); err != nil {
		return describe(in.Name, err)
	}
	in.text = nil
	in.raw.n.Store(0)
	return nil
}

// With returns an input of the same name that reads the given text, such as a part of its own.
func (in *Input) With(text io.Reader) *Input {
	return &Input{Name: in.Name, Ext: in.Ext, Size: in.Size, text: text, closer: func() error { return nil }}
}
