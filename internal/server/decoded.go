package server

import (
	"google.golang.org/protobuf/encoding/protowire"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// A message takes about usualExpansion times its length once decoded. A list of
// empty examples takes worstExpansion times, since each has two bytes on the wire.
const (
	usualExpansion = 4
	worstExpansion = 110
)

// The sizes of Go's values. An element of a list counts twice, because the list
// is copied as it grows.
const (
	structBytes  = 48 // of a generated message, without its fields
	fieldBytes   = 24 // a slice; other fields are smaller
	elementBytes = 2 * 16
	// deepest is far beyond the nesting of any schema.
	deepest = 32
)

// decodedBytes estimates, without allocating, the memory that a message takes once
// decoded. It stops at what is malformed, as decoding does.
func decodedBytes(message protoreflect.MessageDescriptor, data []byte, depth int) int64 {
	fields := message.Fields()
	bytes := int64(structBytes + fieldBytes*fields.Len())
	for len(data) > 0 {
		number, wireType, length := protowire.ConsumeField(data)
		if length < 0 {
			break
		}
		field := fields.ByNumber(number)
		switch {
		case field == nil:
			bytes += 2 * int64(length)
		case wireType == protowire.BytesType:
			value, _ := protowire.ConsumeBytes(data[protowire.SizeTag(number):])
			bytes += delimitedBytes(field, value, depth)
		case field.IsList():
			bytes += elementBytes
		}
		data = data[length:]
	}
	return bytes
}

// delimitedBytes is the memory for a value that has a length on the wire.
func delimitedBytes(field protoreflect.FieldDescriptor, value []byte, depth int) int64 {
	length := int64(len(value))
	switch field.Kind() {
	case protoreflect.MessageKind:
		if depth == deepest {
			return worstExpansion * length
		}
		return elementBytes + decodedBytes(field.Message(), value, depth+1)
	case protoreflect.StringKind, protoreflect.BytesKind:
		return elementBytes + length
	case protoreflect.BoolKind, protoreflect.DoubleKind, protoreflect.FloatKind:
		return length
	case protoreflect.Uint32Kind, protoreflect.Int32Kind, protoreflect.Sint32Kind, protoreflect.EnumKind:
		return 4 * length // packed numbers, each of one byte at least
	}
	return 8 * length
}
