package transfer

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

// ToFile downloads an address into a file, and tries again after a failure that may pass.
// report hears how many bytes of the total have arrived.
func ToFile(
	ctx context.Context,
	address, file string,
	limit limits.Limit,
	log Log,
	report func(done, total int64),
) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return fmt.Errorf("%s is not a URL", redact.URLs(address))
	}
	err = Retry(ctx, redact.URLs(address), log, func() error {
		body, size, err := Get(ctx, Client(nil, log), address, 0)
		if err != nil {
			return err
		}
		defer body.Close()
		return fsutil.Write(file, func(out io.Writer) error {
			err := limit.Copy(out, Watch(body, func(done int64) { report(done, size) }))
			if errors.Is(err, limits.ErrExceeded) {
				return Permanent(err)
			}
			return err
		})
	}, redact.SecretsOf(parsed)...)
	if err != nil {
		return fmt.Errorf("%s: %w", redact.URLs(address), err)
	}
	return nil
}
