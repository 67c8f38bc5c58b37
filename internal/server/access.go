package server

import (
	"context"
	"crypto/subtle"
	"strings"

	"github.com/grpc-ecosystem/go-grpc-middleware/v2/interceptors/auth"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials"
	"google.golang.org/grpc/peer"

	"github.com/conjecture-lab/conjecture/internal/fault"
	commonv1 "github.com/conjecture-lab/conjecture/proto/conjecture/common/v1"
)

// studyMethods is the prefix of the methods that read and change stored studies.
const studyMethods = "/conjecture.common.v1.StudyService/"

// access says who may call what. The zero value lets anybody do anything.
type access struct {
	certificate bool   // every call needs a verified client certificate
	token       string // the bearer token, if there is one
	studiesOnly bool   // calls that touch no study need no token, nor do those over a socket
	tokenHint   string // where a caller finds the token
}

// authenticate admits or refuses a call before its first message is read.
func (a access) authenticate(ctx context.Context) (context.Context, error) {
	if a.certificate && !hasCertificate(ctx) {
		return nil, fault.New(fault.Unauthenticated, "CERTIFICATE_REQUIRED", "the server needs a client certificate")
	}
	if method, _ := grpc.Method(ctx); a.studiesOnly && !strings.HasPrefix(method, studyMethods) {
		return ctx, nil
	}
	return ctx, a.checkToken(ctx)
}

func (a access) checkToken(ctx context.Context) error {
	if a.token == "" || a.studiesOnly && overSocket(ctx) {
		return nil
	}
	token, err := auth.AuthFromMD(ctx, "bearer")
	if err != nil {
		return fault.New(fault.Unauthenticated, "TOKEN_REQUIRED", "no bearer token was sent: %s", a.tokenHint)
	}
	if subtle.ConstantTimeCompare([]byte(token), []byte(a.token)) != 1 {
		return fault.New(fault.Unauthenticated, "TOKEN_WRONG", "the bearer token is wrong: %s", a.tokenHint)
	}
	return nil
}

func hasCertificate(ctx context.Context) bool {
	caller, ok := peer.FromContext(ctx)
	if !ok {
		return false
	}
	info, ok := caller.AuthInfo.(credentials.TLSInfo)
	return ok && len(info.State.VerifiedChains) > 0
}

// overSocket reports whether a call came over a Unix socket, which only the server's user can open.
func overSocket(ctx context.Context) bool {
	caller, ok := peer.FromContext(ctx)
	return ok && caller.LocalAddr != nil && caller.LocalAddr.Network() == "unix"
}

// checkRequest asks a stream for the token once one of its requests names a study.
func (a access) checkRequest(ctx context.Context, message any) error {
	request, ok := message.(interface {
		GetOptions() *commonv1.StreamOptions
	})
	if ok && request.GetOptions().GetStudy() != "" {
		return a.checkToken(ctx)
	}
	return nil
}
