package npm

import (
	"context"
	"encoding/json"
	"io"
	"net/http"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
)

// CheckAccess fails if the registry refuses the login that [Push] would use. It publishes nothing.
// known is false if the registry's answer does not tell.
func CheckAccess(ctx context.Context, address string, log io.Writer) (known bool, err error) {
	r, err := newRegistry(address, ui.New(log))
	if err != nil {
		return false, err
	}
	var answer struct{ Username string }
	query := feed.Query{What: "log in to " + r.address.Host, Address: r.address.JoinPath("-", "whoami").String()}
	err = r.client.Get(ctx, query, func(resp *http.Response) error {
		data, err := limits.Key.ReadAll(resp.Body)
		// An answer that cannot be read names no user.
		_ = json.Unmarshal(data, &answer)
		return err
	})
	if transfer.Status(err) == http.StatusNotFound {
		// Not every registry has this call.
		return false, nil
	}
	return answer.Username != "", err
}
