package nuget

import (
	"context"
	"io"
	"net/http"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// CheckAccess fails if the feed refuses the key or login that [Push] would use. It publishes nothing.
// known is false if the feed's answer does not tell.
func CheckAccess(ctx context.Context, address string, log io.Writer) (known bool, err error) {
	s, err := newServer(address, ui.New(log))
	if err != nil {
		return false, err
	}
	if err := s.discover(ctx); err != nil {
		return false, err
	}
	return s.client.TryLogin(ctx, http.MethodPut, s.publishAt, nil)
}
