// Package transfer is the one policy for HTTP: it ends what stalls, retries what may pass, and keeps secrets off the
// wire and out of messages.
package transfer

import (
	"fmt"
	"io/fs"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

// APIKeyHeader carries a NuGet feed's key.
const APIKeyHeader = "X-NuGet-ApiKey"

// Log takes a line of progress.
type Log func(format string, args ...any)

var direct = &http.Transport{
	Proxy:                 http.ProxyFromEnvironment,
	ForceAttemptHTTP2:     true,
	DisableCompression:    true,
	ExpectContinueTimeout: 5 * time.Second,
	IdleConnTimeout:       30 * time.Second,
	MaxIdleConnsPerHost:   8,
}

// Client returns a client that allows plain HTTP on loopback only, gives no credentials to the target of a redirect on
// another host, ends a request that stalls, and turns the answers that are worth another try into a [*StatusError].
// Its transport alone does all of that. Both next and log may be nil.
func Client(next http.RoundTripper, log Log) *http.Client {
	if next == nil {
		next = direct
	}
	return &http.Client{
		Transport:     guard{next, log},
		CheckRedirect: func(*http.Request, []*http.Request) error { return nil },
	}
}

type guard struct {
	next http.RoundTripper
	log  Log
}

func (g guard) RoundTrip(req *http.Request) (*http.Response, error) {
	safe, err := secure(req)
	if err != nil {
		if req.Body != nil {
			req.Body.Close()
		}
		return nil, Permanent(fault.Mark(err, fs.ErrPermission))
	}
	resp, err := g.watched(safe)
	if err == nil && passing(resp.StatusCode) {
		defer resp.Body.Close()
		return nil, NewStatusError(resp)
	}
	return resp, err
}

// secure returns a copy of req that is fit to send.
func secure(req *http.Request) (*http.Request, error) {
	if err := CheckScheme(req.URL); err != nil {
		return nil, err
	}
	first := req
	hops := 0
	for first.Response != nil {
		first = first.Response.Request
		hops++
	}
	req = req.Clone(req.Context())
	// The address that was redirected may hold a token.
	req.Header.Del("Referer")
	switch {
	case hops >= 10:
		return nil, fmt.Errorf("%s redirects in a circle", first.URL.Host)
	case hops > 0 && req.Response.Request.URL.Scheme == "https" && req.URL.Scheme != "https":
		return nil, fmt.Errorf("the server redirects to %s, which is not HTTPS", redact.URLs(req.URL.String()))
	case req.Method != first.Method:
		// After a 301 or 302, an upload would turn into a GET and seem to succeed.
		return nil, fmt.Errorf(
			"the server redirects a %s to %s; use that address",
			first.Method,
			redact.URLs(req.URL.String()),
		)
	case SameHost(first.URL, req.URL):
		return req, nil
	case req.Header.Get("Content-Type") == "application/x-www-form-urlencoded":
		return nil, fmt.Errorf("%s redirects a login to %s, which is not followed", first.URL.Host, req.URL.Host)
	}
	for _, header := range []string{"Authorization", APIKeyHeader} {
		if req.Header.Get(header) == first.Header.Get(header) {
			req.Header.Del(header)
		}
	}
	return req, nil
}

// SameHost reports whether two addresses agree in scheme, host and port.
func SameHost(a, b *url.URL) bool { return a.Scheme == b.Scheme && strings.EqualFold(a.Host, b.Host) }

// CheckScheme accepts HTTPS, and plain HTTP to this machine.
func CheckScheme(address *url.URL) error {
	if address.Scheme == "https" || address.Scheme == "http" && Loopback(address.Hostname()) {
		return nil
	}
	return fmt.Errorf("%s must be reached over https; only loopback addresses may use plain http", address.Host)
}

// Loopback reports whether a host name, without its port, means this machine.
func Loopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && ip.IsLoopback()
}
