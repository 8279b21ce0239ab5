package release

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// Stream is [Staged.Walk] for one of the release's parts, which stops when ctx ends.
func (r *Release) Stream(
	ctx context.Context,
	part bundles.Part,
	visit func(file bundles.File, content io.Reader) error,
) error {
	err := r.Staged(part).Walk(func(file bundles.File, content io.Reader) error {
		return visit(file, cancellable{ctx, content})
	})
	if errors.Is(err, unpack.ErrDamaged) {
		return fmt.Errorf("%w; build or fetch %s again", err, r.Dir)
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Inputf("%w; build or fetch %s again", err, r.Dir)
	}
	return err
}

type cancellable struct {
	ctx    context.Context
	source io.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.ctx.Err(); err != nil {
		return 0, err
	}
	return c.source.Read(p)
}
