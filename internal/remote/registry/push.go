package registry

import (
	"context"
	"net/http"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"
)

// CheckPush opens an upload and drops it, which is the only way to learn whether one may push.
func (c *Client) CheckPush(ctx context.Context) error {
	return c.Do(ctx, "push to "+c.Repository.Name(), func() error {
		session, err := c.request(ctx, http.MethodPost, c.URL("blobs/uploads/"))
		if session != "" {
			// A registry that cannot drop an upload lets it expire.
			_, _ = c.request(ctx, http.MethodDelete, session)
		}
		return err
	})
}

// request sends a request that has no body, and returns the answer's Location if it has one.
func (c *Client) request(ctx context.Context, method, address string) (string, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return "", err
	}
	resp, err := c.HTTP.Do(req)
	if err != nil {
		return "", err
	}
	defer resp.Body.Close()
	if err := transport.CheckError(resp, http.StatusCreated, http.StatusAccepted, http.StatusNoContent); err != nil {
		return "", err
	}
	if location, err := resp.Location(); err == nil {
		return location.String(), nil
	}
	return "", nil
}
