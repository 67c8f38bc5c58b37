package host

import (
	"context"
	"errors"
	"log/slog"
	"runtime/debug"

	"google.golang.org/genproto/googleapis/rpc/errdetails"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/conjecture-lab/conjecture/internal/fault"
)

// errorDomain is the domain of every ErrorInfo.
const errorDomain = "conjecture"

var codeOfKind = map[fault.Kind]codes.Code{
	fault.Invalid:         codes.InvalidArgument,
	fault.Exhausted:       codes.ResourceExhausted,
	fault.NotFound:        codes.NotFound,
	fault.Precondition:    codes.FailedPrecondition,
	fault.Aborted:         codes.Aborted,
	fault.Unavailable:     codes.Unavailable,
	fault.DataLoss:        codes.DataLoss,
	fault.Unauthenticated: codes.Unauthenticated,
}

// StatusOf is the one place where an error becomes a status. An error that was
// not written for the user is logged, and the user learns only that it happened.
func StatusOf(logger *slog.Logger, err error) error {
	if known, ok := errors.AsType[*fault.Error](err); ok {
		return withReason(codeOfKind[known.Kind], known.Reason, err.Error())
	}
	if _, ok := status.FromError(err); ok { // nil too
		return err
	}
	if errors.Is(err, context.Canceled) || errors.Is(err, context.DeadlineExceeded) {
		return status.FromContextError(err).Err()
	}
	logger.Error("internal error", "error", err)
	return errInternal()
}

// recovered logs a panic. The default handler would send its stack to the client.
func recovered(logger *slog.Logger, cause any) error {
	logger.Error("panic", "cause", cause, "stack", string(debug.Stack()))
	return errInternal()
}

func errInternal() error {
	return withReason(codes.Internal, "INTERNAL", "internal error: see the server's log")
}

func withReason(code codes.Code, reason, message string) error {
	plain := status.New(code, message)
	detailed, err := plain.WithDetails(&errdetails.ErrorInfo{Reason: reason, Domain: errorDomain})
	if err != nil {
		return plain.Err()
	}
	return detailed.Err()
}
