package wheel

import (
	"context"
	"errors"
	"fmt"
	"html"
	"net/http"
	"net/url"
	"path"
	"regexp"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

var (
	anchor = regexp.MustCompile(
		`(?is)<a\s(?:[^>"']|"[^"]*"|'[^']*')*?\bhref\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))`,
	)
	errNotListed = errors.New("the index does not list it")
)

// Holds reports whether the index serves the wheel, and fails if it has another that installers would take for it.
func (x *index) Holds(ctx context.Context, w pkgfile.Package) (bool, error) {
	links, err := x.links(ctx, w.ID)
	if err != nil {
		return false, err
	}
	there := false
	for _, link := range links {
		name := path.Base(link.Path)
		if !collides(w, name) {
			continue
		}
		if name != w.Name {
			return false, pkgfile.Taken(name)
		}
		// The index may state no SHA-256, or another ggmlpack may have compressed the same files.
		if link.Fragment != "sha256="+w.SHA256 {
			if err := x.client.Compare(ctx, link.String(), w); err != nil {
				return false, err
			}
		}
		there = true
	}
	return there, nil
}

// listingTries spreads over 100 s. PyPI's cache goes on for 60 s saying that a new project does not exist.
const listingTries = 9

// Confirm waits until the index lists the wheel, since any web server may answer an upload with 200.
func (x *index) Confirm(ctx context.Context, w pkgfile.Package) error {
	policy := retry.Policy{FirstWait: transfer.FirstWait, Tries: func(err error) int {
		if errors.Is(err, errNotListed) {
			return listingTries
		}
		return 1
	}}
	waiting := func(_ error, wait time.Duration) {
		x.client.Progress.Printf("the index does not list %s yet; looking again in %s", w.Name, wait)
	}
	err := policy.Do(ctx, waiting, func() (bool, error) {
		there, err := x.Holds(ctx, w)
		if err == nil && !there {
			return false, errNotListed
		}
		return false, err
	})
	if errors.Is(err, errNotListed) {
		return fmt.Errorf("%s was accepted, but %w at %s; if pip reads it at another address, set %s to that, "+
			"and otherwise wait until the wheel shows", w.Name, err, redact.URLs(x.simple.String()), indexVariable)
	}
	return err
}

// readPage returns a project's page with its address, or nil if the index lacks the project.
func (x *index) readPage(ctx context.Context, project, mediaType string) (page []byte, at *url.URL, err error) {
	address := x.simple.JoinPath(project + "/").String()
	query := feed.Query{What: "read " + address, Address: address, Accept: mediaType, Redirects: feed.SameHost}
	err = x.client.Get(ctx, query, func(resp *http.Response) (err error) {
		at = resp.Request.URL
		page, err = limits.Index.ReadAll(resp.Body)
		return err
	})
	// A private index sends those who ask for a project that it lacks to a public one, whose files are not ours.
	if status := transfer.Status(err); status == http.StatusNotFound || status/100 == 3 {
		return nil, nil, nil
	}
	return page, at, err
}

// links returns the addresses of a project's files.
func (x *index) links(ctx context.Context, project string) ([]*url.URL, error) {
	page, at, err := x.readPage(ctx, project, "text/html, */*;q=0.1")
	if err != nil {
		return nil, err
	}
	var links []*url.URL
	for _, match := range anchor.FindAllStringSubmatch(string(page), -1) {
		if link, err := at.Parse(html.UnescapeString(match[1] + match[2] + match[3])); err == nil {
			links = append(links, link)
		}
	}
	return links, nil
}
