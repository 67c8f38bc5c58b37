// Query is an adapter through which `conjecture dfa query` learns how Go's
// HTTP/2 server treats a stream. It starts that server on loopback, turns each
// line of its input into a frame, and writes a line with the frames that come back.
//
//	conjecture dfa query --inputs-file examples/query/inputs.txt -o http2.svg -- go run ./examples/query
package main

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
)

// The types of frame, and their flags (RFC 9113).
const (
	data, headers, rstStream, settings, ping, goAway, windowUpdate = 0, 1, 3, 4, 6, 7, 8

	endStream, endHeaders = 1, 4
)

// post is the header block of "POST http://host/".
const post = "\x83\x86\x84\x01\x04host"

// inputs are frames of stream 1.
var inputs = map[string][]byte{
	"HEADERS":       frame(headers, endHeaders, 1, post),
	"HEADERS+END":   frame(headers, endHeaders|endStream, 1, post),
	"DATA":          frame(data, 0, 1, ""),
	"DATA+END":      frame(data, endStream, 1, ""),
	"TRAILERS":      frame(headers, endHeaders|endStream, 1, "\x00\x01a\x01b"),
	"WINDOW_UPDATE": frame(windowUpdate, 0, 1, "\x00\x00\x00\x01"),
	"RST_STREAM":    frame(rstStream, 0, 1, "\x00\x00\x00\x08"),
}

var errorNames = map[uint32]string{1: "PROTOCOL_ERROR", 5: "STREAM_CLOSED"}

func frame(kind, flags, stream byte, payload string) []byte {
	return append([]byte{0, 0, byte(len(payload)), kind, flags, 0, 0, 0, stream}, payload...)
}

func main() {
	if err := adapt(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func adapt(in io.Reader, out io.Writer) error {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	// The handler never answers, so all that comes back is the server's own doing.
	server := http.Server{
		Handler:   http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }),
		Protocols: new(http.Protocols),
		ErrorLog:  log.New(io.Discard, "", 0),
	}
	server.Protocols.SetUnencryptedHTTP2(true)
	go func() { _ = server.Serve(listener) }() // if it fails, so does the next reset
	defer server.Close()

	c := connection{address: listener.Addr().String()}
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		var output string
		if input := lines.Text(); input == "RESET" {
			output, err = c.reset()
		} else if inputs[input] != nil {
			output, err = c.send(inputs[input])
		} else {
			err = fmt.Errorf("unknown input %q", input)
		}
		if err != nil {
			return err
		}
		fmt.Fprintln(out, output)
	}
	return lines.Err()
}

type connection struct {
	address string
	conn    net.Conn // nil once the server has given it up
}

func (c *connection) reset() (output string, err error) {
	c.close()
	c.conn, err = net.Dial("tcp", c.address)
	if err != nil {
		return "", err
	}
	return c.send(slices.Concat([]byte("PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n"), frame(settings, 0, 0, "")))
}

func (c *connection) close() {
	if c.conn != nil {
		c.conn.Close()
		c.conn = nil
	}
}

// send follows a frame with a PING. The answer to that marks the end of the
// output, so no time-out has to decide that the server has said nothing.
func (c *connection) send(input []byte) (string, error) {
	if c.conn == nil {
		return "closed", nil
	}
	if _, err := c.conn.Write(slices.Concat(input, frame(ping, 0, 0, "12345678"))); err != nil {
		return "", err
	}
	var said []string
	for {
		kind, payload, err := c.receive()
		if err != nil {
			return "", err
		}
		switch kind {
		case ping:
			return cmp.Or(strings.Join(said, " "), "-"), nil
		case rstStream:
			said = append(said, "RST_STREAM "+errorName(payload))
		case goAway:
			c.close()
			return strings.Join(append(said, "GOAWAY "+errorName(payload[4:])), " "), nil
		}
	}
}

func (c *connection) receive() (kind byte, payload []byte, err error) {
	var header [9]byte
	if _, err := io.ReadFull(c.conn, header[:]); err != nil {
		return 0, nil, err
	}
	payload = make([]byte, binary.BigEndian.Uint32(header[:])>>8)
	_, err = io.ReadFull(c.conn, payload)
	return header[3], payload, err
}

func errorName(payload []byte) string {
	code := binary.BigEndian.Uint32(payload)
	return cmp.Or(errorNames[code], fmt.Sprint(code))
}
