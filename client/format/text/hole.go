package text

import (
	"bytes"
	"io"
)

// pastHole skips the NULs with which an input begins. A log has them if rotation
// has emptied it, and its program went on writing at the old offset.
type pastHole struct {
	io.Reader
	past bool
}

func (r *pastHole) Read(p []byte) (int, error) {
	for {
		n, err := r.Reader.Read(p)
		if r.past {
			return n, err
		}
		n = copy(p, bytes.TrimLeft(p[:n], "\x00"))
		r.past = n > 0
		if r.past || err != nil || len(p) == 0 {
			return n, err
		}
	}
}
