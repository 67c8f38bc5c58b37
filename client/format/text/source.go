// Package text cuts an input into records (lines, FASTA sequences, the rows of
// a table) and remembers on which line each one stood.
//
// Readers push records to a function, and never hold back one that is whole.
// So whoever collects them into batches can pass those on from Source.Idle, and
// a line from tail -f is delivered at once, in any format.
package text

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/conjecture-lab/conjecture/client/format"
)

const (
	headBytes    = 64 << 10  // enough to tell a format by
	maxHeadBytes = 8 << 20   // holds the longest word that a server takes by default
	bufferBytes  = 256 << 10 // makes the cost of a read vanish, and stays in the cache

	// MaxLineBytes is far above a server's limit on a word, and only keeps a
	// file without line ends from filling the memory.
	MaxLineBytes = 128 << 20
)

var errTooLong = fmt.Errorf("the line is longer than %w of %d MiB", format.ErrLimit, MaxLineBytes>>20)

// Source is an input whose beginning can be looked at before it is read.
type Source struct {
	Name string
	// ID is that of the FASTA sequence being passed on: the first word of its description.
	ID string
	// Idle, if set, is called before each read that may have to wait.
	Idle func() error
	// NoQuotes makes a double quote in a table a character like any other.
	NoQuotes bool

	r      io.Reader
	head   []byte
	unread []byte // of head
	whole  bool   // head is all there is
	onlyCR bool   // lines end as on the classic Macintosh, and in Excel's CSV for it
}

// NewSource reads the beginning of r: only its first line if r is followed,
// since no more may have been written yet.
func NewSource(name string, r io.Reader, follow bool) (*Source, error) {
	s := &Source{Name: name, r: r}
	if err := s.readHead(follow); err != nil {
		return nil, err
	}
	first := bytes.IndexByte(s.head, '\r')
	s.onlyCR = first >= 0 && (s.whole || first < len(s.head)-1) && bytes.IndexByte(s.head, '\n') < 0
	s.unifyLineEnds(s.head)
	s.unread = s.head
	return s, nil
}

// readHead reads headBytes, and more only to finish the first line.
func (s *Source) readHead(follow bool) error {
	buffer := make([]byte, headBytes)
	for {
		n, err := s.r.Read(buffer[len(s.head):])
		s.head, s.whole = buffer[:len(s.head)+n], err == io.EOF
		if s.whole {
			return nil
		}
		if err != nil || follow && bytes.IndexByte(bytes.TrimLeft(s.head, "\r\n"), '\n') >= 0 {
			return err
		}
		if len(s.head) == len(buffer) {
			if bytes.ContainsAny(s.head, "\r\n") || len(buffer) >= maxHeadBytes {
				return nil
			}
			buffer = append(buffer, make([]byte, len(buffer))...)
		}
	}
}

// Head returns the first lines, without one that is cut off.
func (s *Source) Head() []byte {
	if end := bytes.LastIndexByte(s.head, '\n'); end >= 0 && !s.whole {
		return s.head[:end+1]
	}
	return s.head
}

func (s *Source) Read(p []byte) (int, error) {
	if len(s.unread) > 0 {
		n := copy(p, s.unread)
		s.unread = s.unread[n:]
		return n, nil
	}
	if s.whole {
		return 0, io.EOF
	}
	if s.Idle != nil {
		if err := s.Idle(); err != nil {
			return 0, err
		}
	}
	n, err := s.r.Read(p)
	s.unifyLineEnds(p[:n])
	return n, err
}

func (s *Source) unifyLineEnds(p []byte) {
	if !s.onlyCR {
		return
	}
	for i, c := range p {
		if c == '\r' {
			p[i] = '\n'
		}
	}
}

// Error is a fault in an input.
type Error struct {
	Name string
	Line int // or 0 for the input as a whole
	Err  error
}

func (e *Error) Unwrap() error { return e.Err }

func (e *Error) Error() string {
	if e.Line == 0 {
		return fmt.Sprintf("%s: %v", e.Name, e.Err)
	}
	return fmt.Sprintf("%s, line %d: %v", e.Name, e.Line, e.Err)
}

// Errorf reports a fault on a line, or for line 0 in the input as a whole.
func (s *Source) Errorf(line int, format string, args ...any) error {
	return &Error{Name: s.Name, Line: line, Err: fmt.Errorf(format, args...)}
}

// Each takes a record and the number of its first line. The record's bytes are
// valid only during the call.
type Each func(line int, record []byte) error

// Lines passes on each line, without its LF or CRLF.
func (s *Source) Lines(each Each) error {
	scanner := bufio.NewScanner(s)
	scanner.Buffer(make([]byte, bufferBytes), MaxLineBytes)
	line := 1
	for ; scanner.Scan() && scanner.Err() == nil; line++ {
		if err := each(line, scanner.Bytes()); err != nil {
			return err
		}
	}
	if errors.Is(scanner.Err(), bufio.ErrTooLong) {
		return s.Errorf(line, "%w", errTooLong)
	}
	return scanner.Err()
}

// FASTA passes on each sequence, with its lines joined and without white space.
func (s *Source) FASTA(each Each) error {
	var sequence []byte
	start := 0 // the line of the open sequence's description
	finish := func() error {
		if start == 0 {
			return nil
		}
		return each(start, sequence)
	}
	err := s.Lines(func(line int, text []byte) error {
		text = bytes.TrimSpace(text)
		switch {
		case len(text) == 0 || text[0] == ';' || text[0] == '#':
		case text[0] == '>':
			err := finish()
			sequence = sequence[:0]
			start = line
			s.ID, _, _ = strings.Cut(string(bytes.Join(bytes.Fields(text[1:]), []byte(" "))), " ")
			return err
		case start == 0:
			return s.Errorf(line, "FASTA starts with a description (>name): name the file's format with --format")
		case len(sequence) > MaxLineBytes:
			return s.Errorf(start, "%w", errTooLong)
		default:
			for part := range bytes.FieldsSeq(text) {
				sequence = append(sequence, part...)
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	return finish()
}
