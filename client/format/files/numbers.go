package files

// Nearly all of a large model's JSON is lists of small numbers, which protojson reads
// at 300 ns each. They are read here, and the rest of the file is left to protojson.

import (
	"bytes"

	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// takeNumbers reads the lists of a message's repeated uint32 fields, and returns them in
// protobuf's binary form. In rest they are blanks, so that errors keep their places.
func takeNumbers(data []byte, fields protoreflect.FieldDescriptors) (rest, binary []byte) {
	rest = bytes.Clone(data)
	var lastString []byte
	depth := 0
	for i := 0; i < len(rest); i++ {
		switch rest[i] {
		case '"':
			end := endOfString(rest, i)
			lastString = rest[i+1 : end]
			i = end
		case '{':
			depth++
		case '}':
			depth--
		case '[':
			field := fields.ByJSONName(string(lastString))
			if depth != 1 || field == nil || !field.IsList() || field.Kind() != protoreflect.Uint32Kind {
				continue
			}
			list, _, _ := bytes.Cut(rest[i+1:], []byte("]"))
			if packed, ok := packNumbers(list); ok {
				binary = protowire.AppendTag(binary, field.Number(), protowire.BytesType)
				binary = protowire.AppendBytes(binary, packed)
				blank(list)
			}
			i += len(list)
		}
	}
	return rest, binary
}

// endOfString returns the index of the quote that closes the one at start, or the end of the data.
func endOfString(data []byte, start int) int {
	for i := start + 1; i < len(data); i++ {
		switch data[i] {
		case '\\':
			i++
		case '"':
			return i
		}
	}
	return len(data)
}

// packNumbers turns "1, 2, 3" into varints. It fails unless all are plain numbers of up to nine digits.
func packNumbers(list []byte) (packed []byte, ok bool) {
	for item := range bytes.SplitSeq(list, []byte(",")) {
		digits := bytes.TrimFunc(item, isJSONSpace)
		if len(digits) == 0 || len(digits) > 9 || len(digits) > 1 && digits[0] == '0' {
			return nil, false
		}
		var number uint64
		for _, digit := range digits {
			if digit < '0' || digit > '9' {
				return nil, false
			}
			number = 10*number + uint64(digit-'0')
		}
		packed = protowire.AppendVarint(packed, number)
	}
	return packed, true
}

func isJSONSpace(r rune) bool { return r == ' ' || r == '\n' || r == '\r' || r == '\t' }

func blank(text []byte) {
	for i, c := range text {
		if c != '\n' {
			text[i] = ' '
		}
	}
}
