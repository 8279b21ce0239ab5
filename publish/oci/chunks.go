package oci

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

const (
	largestChunk  = 64 << 20
	smallestChunk = 64 << 10
)

// chunked is an upload in several requests, which the remote package cannot do. A proxy in front of a registry often
// limits each request, and says so with a 413.
type chunked struct {
	*pusher
	source watchedBlob
	size   int64
	// session is where the next request goes, or nil if the upload must begin anew.
	session *url.URL
	sent    int64
	// cut is set when the last request may or may not have arrived.
	cut  bool
	done bool
}

func (p *pusher) uploadInChunks(ctx context.Context, source watchedBlob) error {
	c := &chunked{pusher: p, source: source, size: min(largestChunk, max(source.blob.Size/2, smallestChunk))}
	// Getting further than ever before earns a new allowance of retries.
	for furthest := int64(0); !c.done; furthest = c.sent {
		err := p.Do(ctx, "upload "+source.blob.name, func() (err error) {
			for err == nil && !c.done && (c.sent <= furthest || c.session == nil || c.cut) {
				err = c.step(ctx)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (c *chunked) step(ctx context.Context) (err error) {
	switch {
	case c.session == nil:
		c.sent = 0
		c.cut = false
		c.session, err = c.begin(ctx)
		return err
	case c.cut:
		c.resume(ctx)
		return nil
	case c.sent < c.source.blob.Size:
		return c.patch(ctx)
	}
	commit := *c.session
	commit.RawQuery = strings.TrimPrefix(commit.RawQuery+"&digest="+url.QueryEscape(c.source.blob.Digest.String()), "&")
	_, err = c.send(ctx, http.MethodPut, commit.String(), nil)
	c.done = err == nil
	c.cut = err != nil
	return err
}

func (c *chunked) patch(ctx context.Context) error {
	length := min(c.size, c.source.blob.Size-c.sent)
	next, err := nextLocation(c.send(ctx, http.MethodPatch, c.session.String(), func(req *http.Request) (err error) {
		offset := c.sent
		req.Header.Set("Content-Type", "application/octet-stream")
		req.Header.Set("Content-Range", fmt.Sprintf("%d-%d", offset, offset+length-1))
		req.ContentLength = length
		req.GetBody = func() (io.ReadCloser, error) { return c.source.open(offset, length) }
		req.Body, err = req.GetBody()
		return err
	}))
	c.cut = err != nil
	switch status := registry.Status(err); {
	case err == nil:
		c.session = next
		c.sent += length
	case status == http.StatusRequestedRangeNotSatisfiable:
		c.session = nil
		return transfer.Passing(err)
	case status == http.StatusRequestEntityTooLarge && length > smallestChunk:
		c.size = length / 2
		return nil
	case status == http.StatusRequestEntityTooLarge:
		return fmt.Errorf("the registry takes no layer of %s, even in chunks (%w); raise its limit",
			ui.Size(c.source.blob.Size), err)
	}
	return err
}

// resume asks how much has arrived. If the registry cannot say, the upload begins anew.
func (c *chunked) resume(ctx context.Context) {
	answer, err := c.send(ctx, http.MethodGet, c.session.String(), nil)
	c.session = nil
	c.cut = false
	var last int64
	if _, unreadable := fmt.Sscanf(answer.received, "0-%d", &last); err == nil && unreadable == nil && last > 0 {
		c.session = answer.location
		c.sent = last + 1
	}
}

func (p *pusher) begin(ctx context.Context) (*url.URL, error) {
	return nextLocation(p.send(ctx, http.MethodPost, p.URL("blobs/uploads/"), nil))
}

type answer struct {
	location *url.URL
	received string
}

func (p *pusher) send(ctx context.Context, method, address string, fill func(*http.Request) error) (answer, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err == nil && fill != nil {
		err = fill(req)
	}
	if err != nil {
		return answer{}, err
	}
	resp, err := p.HTTP.Do(req)
	if err != nil {
		return answer{}, err
	}
	defer resp.Body.Close()
	location, _ := resp.Location()
	return answer{
			location,
			resp.Header.Get("Range"),
		}, transport.CheckError(resp, http.StatusCreated, http.StatusAccepted,
			http.StatusNoContent)
}

func nextLocation(a answer, err error) (*url.URL, error) {
	if err == nil && a.location == nil {
		err = fmt.Errorf("the registry's answer to an upload has no Location")
	}
	return a.location, err
}
