package wheel

import (
	"context"
	"io"
	"net/http"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// CheckAccess fails if the index refuses the login that [Push] would use. It publishes nothing.
// known is false if the index's answer does not tell.
func CheckAccess(ctx context.Context, address string, log io.Writer) (known bool, err error) {
	x, err := newIndex(address, ui.New(log))
	if err != nil {
		return false, err
	}
	return x.client.TryLogin(ctx, http.MethodPost, x.upload.URL, uploadFields())
}
