// Package registry reaches an OCI registry with the Docker keychain's credentials, and reads the releases stored there.
package registry

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
)

// Scheme starts a reference.
const Scheme = "oci://"

// Parse reads oci://HOST/REPO, with a tag, a digest or neither. No registry is assumed where the host is left out.
func Parse(text, defaultTag string) (name.Reference, error) {
	rest := strings.TrimSpace(text)
	if strings.HasPrefix(strings.ToLower(rest), Scheme) {
		rest = rest[len(Scheme):]
	}
	if before, _, _ := strings.Cut(rest, "@sha256:"); strings.Contains(before, "@") {
		return nil, fault.Inputf("a reference holds no user or password; store them with `docker login`")
	}
	host, repository, _ := strings.Cut(rest, "/")
	if strings.EqualFold(host, "localhost") {
		host += ":80"
	}
	if repository == "" || !strings.ContainsAny(host, ".:") {
		return nil, fault.Inputf(
			"%q is not oci://HOST/REPO:TAG; an example is oci://registry.example.com/team/ggml:1.1.1",
			redact.URLs(text),
		)
	}
	options := []name.Option{name.WithDefaultTag(defaultTag)}
	if transfer.Loopback((&url.URL{Host: host}).Hostname()) {
		options = append(options, name.Insecure)
	}
	ref, err := name.ParseReference(host+"/"+repository, options...)
	if err != nil {
		return nil, fault.Inputf(
			"%q is not a valid reference; "+
				"a repository has only a-z, 0-9 and ._-/, and a tag at most 128 letters, digits and ._-",
			redact.URLs(text),
		)
	}
	return ref, nil
}

// Client holds a login to one repository. It is safe for use by many goroutines.
type Client struct {
	Repository name.Repository
	// HTTP signs requests to the registry.
	HTTP *http.Client

	secrets []string
	log     transfer.Log
}

// Connect logs in with the given scope, transport.PullScope or transport.PushScope. log hears of waits and retries.
// With nil there are no retries, for a caller that has its own.
func Connect(ctx context.Context, repository name.Repository, scope string, log transfer.Log) (*Client, error) {
	c := &Client{Repository: repository, log: log}
	auth, err := authn.Resolve(ctx, keychain, repository)
	var login *authn.AuthConfig
	if err == nil {
		login, err = authn.Authorization(ctx, auth)
	}
	if err != nil {
		// The cause may quote the file, secrets and all.
		return nil, fault.Inputf(
			"the Docker keychain gave no usable answer for %[1]s; "+
				"check its config.json and credential helper, or run `docker login %[1]s`",
			repository.RegistryStr(),
		)
	}
	c.secrets = append(redact.SecretsOf(&url.URL{User: url.UserPassword(login.Username, login.Password)}),
		login.Auth, login.IdentityToken, login.RegistryToken)
	err = c.Do(ctx, "reach "+repository.RegistryStr(), func() error {
		next := &lastFailure{next: transfer.Client(nil, log).Transport}
		signed, err := transport.NewWithContext(ctx, repository.Registry, auth, next, []string{repository.Scope(scope)})
		c.HTTP = &http.Client{Transport: signed}
		return next.explain(err)
	})
	if err != nil {
		return nil, err
	}
	return c, nil
}

// Options returns what the remote package needs to use this login. Retrying is left to [Client.Do].
func (c *Client) Options(ctx context.Context) []remote.Option {
	return []remote.Option{
		remote.WithContext(ctx),
		remote.WithTransport(c.HTTP.Transport),
		remote.WithRetryBackoff(remote.Backoff{Steps: 1}),
	}
}

// Do retries try, which must be safe to repeat, and keeps secrets out of its error.
func (c *Client) Do(ctx context.Context, what string, try func() error) error {
	err := transfer.Retry(ctx, what, c.log, func() error {
		err := try()
		if err != nil && c.log == nil {
			return transfer.Permanent(err)
		}
		// Another writer is at work, or the registry has forgotten an upload that was cut.
		if Status(err) == http.StatusConflict || hasCode(err, transport.BlobUploadUnknownErrorCode) ||
			hasCode(err, transport.BlobUploadInvalidErrorCode) {
			return transfer.Passing(err)
		}
		return err
	}, c.secrets...)
	if err == nil {
		return nil
	}
	remedy := ""
	if status := Status(err); status == http.StatusUnauthorized || status == http.StatusForbidden {
		remedy = fmt.Sprintf("; run `docker login %s` as a user with that right", c.Repository.RegistryStr())
	}
	return fmt.Errorf("cannot %s: %w%s", what, err, remedy)
}

// Status returns the HTTP status behind err, or 0.
func Status(err error) int {
	if failure, ok := errors.AsType[*transport.Error](err); ok {
		return failure.StatusCode
	}
	return transfer.Status(err)
}

func hasCode(err error, code transport.ErrorCode) bool {
	failure, ok := errors.AsType[*transport.Error](err)
	return ok && len(failure.Errors) > 0 && failure.Errors[0].Code == code
}

// lastFailure remembers how plain HTTP failed. A loopback registry is tried over both schemes, and the failure of
// HTTPS would otherwise hide a Retry-After or stand first in the message.
type lastFailure struct {
	next http.RoundTripper
	mu   sync.Mutex
	err  error
}

func (l *lastFailure) RoundTrip(req *http.Request) (*http.Response, error) {
	resp, err := l.next.RoundTrip(req)
	if err != nil && req.URL.Scheme == "http" && transfer.Loopback(req.URL.Hostname()) {
		l.mu.Lock()
		defer l.mu.Unlock()
		l.err = &url.Error{Op: req.Method, URL: req.URL.String(), Err: err}
	}
	return resp, err
}

func (l *lastFailure) explain(err error) error {
	l.mu.Lock()
	defer l.mu.Unlock()
	if err != nil && l.err != nil {
		return l.err
	}
	return err
}
