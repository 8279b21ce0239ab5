package nuget

import (
	"context"
	"io"
	"net/http"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// CheckAccess fails if the feed refuses the key or login that [Push] would use. It publishes nothing.
// known is false if the feed's answer does not tell.
func CheckAccess(ctx context.Context, address string, log io.Writer) (known bool, err error) {
	f, err := newFeed(address, os.Getenv(KeyVariable), ui.New(log))
	if err != nil {
		return false, err
	}
	if err := f.discover(ctx); err != nil {
		return false, err
	}
	send := func(req *http.Request) error {
		if f.key != "" {
			req.Header.Set(transfer.APIKeyHeader, f.key)
		}
		return f.send(req, func(io.Reader) error { return nil })
	}
	err = f.do(ctx, "push to "+f.index.Host, func() (err error) {
		known, err = pkgfile.TryLogin(ctx, http.MethodPut, f.publishAt, nil, send)
		return err
	})
	return known, err
}
