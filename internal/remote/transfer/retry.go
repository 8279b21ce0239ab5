package transfer

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"io/fs"
	"net"
	"net/url"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
)

const mostTries = 7

// FirstWait is the pause after the first failure, and doubles with each further one. Tests shorten it.
var FirstWait = 400 * time.Millisecond

// Retry calls try, which must be safe to repeat, until it succeeds, fails for good or has failed too often.
// log hears of each pause. Neither it nor the error shows the secrets.
func Retry(ctx context.Context, what string, log Log, try func() error, secrets ...string) error {
	policy := retry.Policy{Tries: tries, FirstWait: FirstWait, LongestWait: 5 * time.Minute}
	err := policy.Do(ctx, func(cause error, wait time.Duration) {
		log("%s: %v; trying again in %s", what, redact.Error(cause, secrets...), wait)
	}, func() (bool, error) { return false, try() })
	if err != nil {
		return Permanent(redact.Error(err, secrets...))
	}
	return nil
}

type verdict struct {
	error
	tries int
}

func (v verdict) Unwrap() error { return v.error }

// Permanent marks err as not worth another try.
func Permanent(err error) error { return verdict{err, 1} }

// Passing marks err as worth another try.
func Passing(err error) error { return verdict{err, mostTries} }

func tries(err error) int {
	if v, ok := errors.AsType[verdict](err); ok {
		return v.tries
	}
	lookup, _ := errors.AsType[*net.DNSError](err)
	network, _ := errors.AsType[*net.OpError](err)
	switch {
	case lookup != nil && lookup.IsNotFound,
		errors.As(err, new(*fs.PathError)),
		errors.As(err, new(*tls.CertificateVerificationError)):
		return 1
	case network != nil && (network.Op == "dial" || network.Op == "proxyconnect"):
		// Nobody listening is more often a mistyped address than a restart.
		return 3
	case network != nil,
		passing(Status(err)),
		errors.As(err, new(*url.Error)),
		errors.As(err, new(retry.Stall)),
		errors.Is(err, io.ErrUnexpectedEOF):
		return mostTries
	}
	return 1
}
