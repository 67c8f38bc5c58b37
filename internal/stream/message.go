package stream

import (
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"
)

// present reports whether a message is neither nil nor a nil pointer.
func present(message proto.Message) bool {
	return message != nil && message.ProtoReflect().IsValid()
}

// empty returns a new message of a generated type.
func empty[M proto.Message]() M {
	var none M
	return none.ProtoReflect().Type().New().Interface().(M)
}

// ShallowCopy returns a message that shares the values of another's fields.
func ShallowCopy[M proto.Message](original M) M {
	duplicate := empty[M]()
	original.ProtoReflect().Range(func(field protoreflect.FieldDescriptor, value protoreflect.Value) bool {
		duplicate.ProtoReflect().Set(field, value)
		return true
	})
	return duplicate
}
