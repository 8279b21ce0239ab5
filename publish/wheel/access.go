package wheel

import (
	"context"
	"io"
	"net/http"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// CheckAccess fails if the index refuses the login that [Push] would use. It publishes nothing.
// known is false if the index's answer does not tell.
func CheckAccess(ctx context.Context, address string, log io.Writer) (known bool, err error) {
	x, err := newIndex(address, ui.New(log))
	if err != nil {
		return false, err
	}
	fields := []pkgfile.Field{{Name: ":action", Value: "file_upload"}, {Name: "protocol_version", Value: "1"}}
	send := func(req *http.Request) error {
		return x.send(req, false, func(*http.Response) error { return nil })
	}
	err = x.do(ctx, "upload to "+x.upload.Host, func() (err error) {
		known, err = pkgfile.TryLogin(ctx, http.MethodPost, x.upload.String(), fields, send)
		return err
	})
	return known, err
}
