package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

// Get opens the file at address, to be read from offset on. Its error does not name the address.
func Get(
	ctx context.Context,
	client *http.Client,
	address string,
	offset int64,
) (body io.ReadCloser, size int64, err error) {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, 0, Permanent(fault.Inputf("the URL is malformed"))
	}
	// Archives must come as they are stored, for offsets and hashes to hold.
	req.Header = http.Header{"User-Agent": {"ggmlpack"}, "Accept-Encoding": {"identity"}}
	if offset > 0 {
		req.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	if req.URL.User != nil {
		password, _ := req.URL.User.Password()
		req.SetBasicAuth(req.URL.User.Username(), password)
	}
	resp, err := client.Do(req)
	if failed, ok := errors.AsType[*url.Error](err); ok {
		return nil, 0, redact.Error(verdict{failed.Err, tries(err)})
	}
	if err := skipTo(resp, offset); err != nil {
		resp.Body.Close()
		return nil, 0, err
	}
	return resp.Body, max(resp.ContentLength, 0), nil
}

func skipTo(resp *http.Response, offset int64) error {
	// A server may ignore the range, or start earlier.
	var start int64
	_, _ = fmt.Sscanf(resp.Header.Get("Content-Range"), "bytes %d-", &start)
	switch {
	case resp.StatusCode == http.StatusRequestedRangeNotSatisfiable:
		return fault.Mark(errors.New("the file is shorter than the index says; publish the release again"), fs.ErrNotExist)
	case resp.StatusCode != http.StatusOK && resp.StatusCode != http.StatusPartialContent:
		return NewStatusError(resp)
	case start > offset:
		return errors.New("the server sent another range than the one asked for")
	}
	_, err := io.CopyN(io.Discard, resp.Body, offset-start)
	return err
}
