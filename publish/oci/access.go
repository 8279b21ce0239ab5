package oci

import (
	"context"
	"io"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// CheckAccess fails if the registry refuses the login that [Push] would use. It publishes nothing.
func CheckAccess(ctx context.Context, reference string, log io.Writer) (known bool, err error) {
	ref, err := registry.Parse(reference, name.DefaultTag)
	if err != nil {
		return false, err
	}
	client, err := registry.Connect(ctx, ref.Context(), transport.PushScope, ui.New(log).Printf)
	if err != nil {
		return false, err
	}
	return true, client.CheckPush(ctx)
}
