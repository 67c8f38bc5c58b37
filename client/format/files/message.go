package files

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"

	"google.golang.org/protobuf/encoding/protojson"
	"google.golang.org/protobuf/proto"
)

// ParseMessage reads the protobuf JSON in data, the contents of the named file.
func ParseMessage(name string, data []byte, m proto.Message) error {
	rest, numbers := takeNumbers(data, m.ProtoReflect().Descriptor().Fields())
	err := protojson.Unmarshal(rest, m)
	if err == nil {
		return proto.UnmarshalOptions{Merge: true}.Unmarshal(numbers, m)
	}
	cause := strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:"))
	return fmt.Errorf("%s is not a %s in JSON: %s", name, m.ProtoReflect().Descriptor().FullName(), cause)
}

// WriteMessage writes m as indented protobuf JSON, with each list of numbers on
// one line. Unlike protojson's own spacing, the bytes are the same in any build.
func WriteMessage(w io.Writer, m proto.Message) error {
	data, err := protojson.Marshal(m)
	if err != nil {
		return err
	}
	var indented bytes.Buffer
	if err := json.Indent(&indented, data, "", "  "); err != nil {
		return err
	}
	out := make([]byte, 0, len(data))
	inNumbers := false
	for line := range bytes.Lines(append(indented.Bytes(), '\n')) {
		item := bytes.TrimLeft(line, " ")
		isNumber := bytes.IndexByte([]byte("-0123456789tf"), item[0]) >= 0 // or a Boolean
		if isNumber || inNumbers {
			out = out[:len(out)-1]
			if isNumber && inNumbers {
				out = append(out, ' ')
			}
			line = item
		}
		out = append(out, line...)
		inNumbers = isNumber
	}
	_, err = w.Write(out)
	return err
}
