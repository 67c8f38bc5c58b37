package app

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/client/format"
	"github.com/conjecture-lab/conjecture/internal/fault"
)

// The exit codes. As with diff and grep, 1 is an answer and not a failure.
const (
	exitOK          = 0
	exitNo          = 1   // the answer is no
	ExitInvalid     = 2   // a flag, a file or an example is wrong
	ExitLimit       = 3   // the job is past a limit
	exitServer      = 4   // the server is out of reach, refuses the caller, or failed
	exitInterrupted = 130 // by a signal, before there was a result
)

// ExitWith ends a command that has already said all there is to say.
type ExitWith int

func (e ExitWith) Error() string { return fmt.Sprintf("exit code %d", int(e)) }

// ErrNo is returned by a command that has printed a negative answer.
const ErrNo = ExitWith(exitNo)

// HasReason reports whether a service has given an error this reason.
func HasReason(err error, reason string) bool {
	return slices.ContainsFunc(status.Convert(err).Details(), func(detail any) bool {
		info, _ := detail.(*errdetails.ErrorInfo)
		return info.GetReason() == reason
	})
}

// Explain turns a command's error into an exit code and a message, if any.
func Explain(ctx context.Context, err error) (code int, message string) {
	if err == nil || errors.Is(err, ErrClosedPipe) {
		return exitOK, ""
	}
	if code, ok := errors.AsType[ExitWith](err); ok {
		return int(code), ""
	}
	if ctx.Err() != nil {
		return exitInterrupted, "interrupted"
	}
	if f, ok := errors.AsType[*fault.Error](err); ok && f.Kind == fault.Exhausted || errors.Is(err, format.ErrLimit) {
		return ExitLimit, err.Error()
	}
	var rpc interface {
		error
		GRPCStatus() *status.Status
	}
	if !errors.As(err, &rpc) {
		return ExitInvalid, err.Error()
	}
	s := rpc.GRPCStatus()
	return exitCodeOf(s.Code()), strings.Replace(err.Error(), s.String(), s.Message(), 1)
}

func exitCodeOf(code codes.Code) int {
	switch code {
	case codes.InvalidArgument, codes.NotFound, codes.AlreadyExists, codes.FailedPrecondition, codes.OutOfRange:
		return ExitInvalid
	case codes.ResourceExhausted:
		return ExitLimit
	default:
		return exitServer
	}
}
