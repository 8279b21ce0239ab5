// Package feed is the client that all package feeds share: logins, retries, and the order of checks and uploads.
// A format adds only its [Protocol].
package feed

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// Redirects says which redirects a request follows. None carries credentials to another host.
type Redirects int

// The ways to treat redirects.
const (
	Anywhere Redirects = iota
	// SameMethod follows only those that keep the method. Any other is returned as an error.
	SameMethod
	// SameHost follows only those that keep the method and the host.
	SameHost
)

func (r Redirects) allows(first, next *http.Request) bool {
	switch r {
	case SameMethod:
		return next.Method == first.Method
	case SameHost:
		return next.Method == first.Method && transfer.SameHost(next.URL, first.URL)
	}
	return true
}

// Client talks to one feed.
type Client struct {
	Progress *ui.Progress
	// Authorize adds the feed's credentials and headers to a request.
	Authorize func(*http.Request)
	// Remedy returns what to do about a refusal, or "".
	Remedy func(refusal error) string
	// Secrets are cut from every message.
	Secrets []string
}

// Do retries try, which must be safe to repeat, and adds the remedy to its error.
func (c *Client) Do(ctx context.Context, what string, try func() error) error {
	err := transfer.Retry(ctx, what, c.Progress.Printf, try, c.Secrets...)
	if err == nil {
		return nil
	}
	if remedy := c.Remedy(err); remedy != "" {
		err = fmt.Errorf("%w; %s", err, remedy)
	}
	return redact.Error(fmt.Errorf("cannot %s: %w", what, err), c.Secrets...)
}

// Send makes one request, and hands a good answer to read, which may be nil.
func (c *Client) Send(req *http.Request, redirects Redirects, read func(*http.Response) error) error {
	req.Header.Set("User-Agent", "ggmlpack")
	c.Authorize(req)
	client := transfer.Client(nil, c.Progress.Printf)
	usual := client.CheckRedirect
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if !redirects.allows(req, next) {
			return http.ErrUseLastResponse
		}
		return usual(next, via)
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return transfer.NewStatusError(resp)
	}
	if read == nil {
		return nil
	}
	return read(resp)
}

// Query is a request that only reads.
type Query struct {
	// What completes the message "cannot ...".
	What    string
	Address string
	// Method defaults to GET, and Accept to any type.
	Method, Accept string
	Redirects      Redirects
}

// Get makes the query, with retries.
func (c *Client) Get(ctx context.Context, query Query, read func(*http.Response) error) error {
	return c.Do(ctx, query.What, func() error {
		req, err := http.NewRequestWithContext(ctx, cmp.Or(query.Method, http.MethodGet), query.Address, nil)
		if err != nil {
			return transfer.Permanent(err)
		}
		req.Header.Set("Accept", cmp.Or(query.Accept, "*/*"))
		req.Header.Set("Cache-Control", "max-age=0")
		return c.Send(req, query.Redirects, read)
	})
}

// Compare fetches the package that the feed serves at address, and fails with [pkgfile.Taken] unless it has p's
// content.
func (c *Client) Compare(ctx context.Context, address string, p pkgfile.Package) error {
	theirs := p.Path + ".published"
	defer os.Remove(theirs)
	err := c.Get(ctx, Query{What: "look for " + p.Name, Address: address}, func(resp *http.Response) error {
		return fsutil.Write(theirs, func(w io.Writer) error {
			// One that is so much larger is another package, and need not be fetched whole.
			_, err := io.Copy(w, io.LimitReader(resp.Body, 2*p.Size+1<<20))
			return err
		})
	})
	if err == nil && !p.SameContent(theirs) {
		return pkgfile.Taken(p.ID + " " + p.Version)
	}
	return err
}
