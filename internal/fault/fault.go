// Package fault gives errors a kind and a machine-readable reason, without
// knowing of gRPC. The server maps them to status codes in one place.
package fault

import "fmt"

// Kind says whose fault an error is, and so what the caller can do about it.
type Kind int

// The kinds of error.
const (
	Invalid         Kind = iota + 1 // the request is wrong in itself
	Exhausted                       // the request is past a documented limit
	NotFound                        // what the request names does not exist
	Precondition                    // the request does not fit the present state
	Aborted                         // another writer took over
	Unavailable                     // trying again may work
	DataLoss                        // stored data cannot be read
	Unauthenticated                 // the caller lacks a valid token or certificate
)

// Error is an error whose message is meant for the user.
type Error struct {
	Kind   Kind
	Reason string // UPPER_SNAKE_CASE; clients may switch on it
	err    error
}

func (e *Error) Error() string { return e.err.Error() }
func (e *Error) Unwrap() error { return e.err }

// New formats a message as fmt.Errorf does.
func New(kind Kind, reason, format string, args ...any) error {
	return &Error{Kind: kind, Reason: reason, err: fmt.Errorf(format, args...)}
}

// The reasons that errors share with refusals of single examples.
const (
	InvalidArgument = "INVALID_ARGUMENT"
	LimitExceeded   = "LIMIT_EXCEEDED"
)

// Invalidf reports a request that is wrong in itself.
func Invalidf(format string, args ...any) error {
	return New(Invalid, InvalidArgument, format, args...)
}

// Limitf reports a request past a limit. The message must name the limit.
func Limitf(format string, args ...any) error {
	return New(Exhausted, LimitExceeded, format, args...)
}
