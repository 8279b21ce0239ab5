// Package https lets the loader fetch releases from a web server. It stands apart because net/http is twice the size of
// the loader itself. Importing it is enough for loader.Open to accept URLs:
//
//	import _ "github.com/ggmlpack/ggmlpack/loader/https"
//
// A URL's user, password and query are secrets: they go to its own host alone, and into no message.
package https

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/loader"
)

func init() {
	fetch.HTTPS.Open = func(address string) (loader.Source, error) { return Source(address, nil) }
}

// folder is the place on a server where a release lies.
type folder struct {
	base *url.URL
	// kept names the index of one version, where the URL is that of such a file.
	kept   string
	client *http.Client
}

// Source returns the release at the URL of its folder, of its index.json, or of one version's NAME-VERSION.index.json.
// Only a loopback address may use plain HTTP. A nil transport means [http.DefaultTransport], which honours HTTPS_PROXY.
func Source(address string, transport http.RoundTripper) (loader.Source, error) {
	base, err := url.Parse(strings.TrimSpace(address))
	if err != nil || base.Host == "" {
		return nil, fault.Inputf(
			"the release's URL is malformed; write it as https://HOST/FOLDER, with special characters in a password percent-encoded",
		)
	}
	if transfer.CheckScheme(base) != nil {
		return nil, fault.Inputf("%s is not an https:// URL; only a loopback address may use plain HTTP", public(base))
	}
	kept := ""
	switch name := base.Path[strings.LastIndexByte(base.Path, '/')+1:]; {
	case store.IsKeptIndex(name):
		base = base.JoinPath("..")
		kept = name
	case name == bundles.IndexFile:
		base = base.JoinPath("..")
	}
	if transport == nil {
		transport = http.DefaultTransport
	}
	return &folder{base, kept, transfer.Client(transport, nil)}, nil
}

// public is also the release's name in the store.
func public(u *url.URL) string {
	return strings.TrimSuffix((&url.URL{Scheme: u.Scheme, Host: u.Host, Path: u.Path}).String(), "/")
}

func (f *folder) String() string { return strings.TrimSuffix(public(f.base)+"/"+f.kept, "/") }

// signingKey matches the keys with which S3, Google Cloud, Azure, CloudFront and Akamai sign an address and limit its time.
var signingKey = regexp.MustCompile(`(?i)^(x-(amz|goog|oss)-.*|s(ig|[eiprstv]|r[tu]|pr|ip|k[eostv].*|dd|es)|` +
	`.*signature|.*expir.*|policy|exp|hmac|jwt|nonce|t(s|imestamp)|__.*|awsaccesskeyid|googleaccessid)$`)

// StoreVariant tells apart addresses that differ in their query, as ?ref=stable and ?ref=beta do. Credentials do not
// count, so a renewed one still finds the stored versions. The store keeps only a hash of it.
func (f *folder) StoreVariant() string {
	query := f.base.Query()
	for key := range query {
		if signingKey.MatchString(key) || redact.IsSecretName(key) {
			query.Del(key)
		}
	}
	return query.Encode()
}

func (f *folder) ReadFile(ctx context.Context, name string) ([]byte, error) {
	body, err := f.open(ctx, store.KeptName(f.kept, name), 0)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return limits.Index.ReadAll(body)
}

func (f *folder) OpenArchive(ctx context.Context, archive bundles.Archive, offset int64) (io.ReadCloser, error) {
	return f.open(ctx, archive.Name, offset)
}

func (f *folder) open(ctx context.Context, name string, offset int64) (io.ReadCloser, error) {
	target := f.base.JoinPath(url.PathEscape(name))
	body, _, err := transfer.Get(ctx, f.client, target.String(), offset)
	if err == nil {
		return body, nil
	}
	if err = transfer.Classify(err, transfer.Status(err)); errors.As(err, new(*tls.CertificateVerificationError)) {
		err = fault.Mark(err, fs.ErrPermission)
	} else if errors.Is(err, fs.ErrPermission) && transfer.Status(err) != 0 {
		err = fmt.Errorf("%w; check the credentials in the URL", err)
	}
	return nil, fmt.Errorf("%s: %w", public(target), redact.Error(err, redact.SecretsOf(target)...))
}
