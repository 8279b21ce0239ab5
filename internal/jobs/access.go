package jobs

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
	"github.com/ggmlpack/ggmlpack/publish/wheel"
)

// Access tries the right to publish to each destination. It needs no release, and leaves nothing behind.
type Access struct{ Destinations []string }

// Accessed tells what each destination answered.
type Accessed struct {
	Destinations []AccessOutcome `json:"destinations"`
}

// AccessOutcome is one destination's answer.
type AccessOutcome struct {
	Destination string `json:"destination"`
	// Status is "ok", "failed", or "unknown" where the destination refused nothing but gave no proof.
	Status string `json:"status"`
}

// accessChecker is a writer whose destination can be tried with no release. known is false if the try did not tell.
type accessChecker interface {
	checkAccess(ctx context.Context, destination string, progress *ui.Progress) (known bool, err error)
}

// Run does the job. It tries every destination, so that one run shows all that is to mend.
func (j Access) Run(ctx context.Context, progress *ui.Progress) (*Accessed, error) {
	result := &Accessed{}
	var failures []error
	for _, destination := range j.Destinations {
		destination = strings.TrimSpace(destination)
		outcome := AccessOutcome{Destination: transfer.Redact(destination), Status: "unknown"}
		known, err := tryAccess(ctx, destination, progress)
		if err != nil {
			outcome.Status = "failed"
			failures = append(failures, err)
		} else if known {
			outcome.Status = "ok"
		}
		result.Destinations = append(result.Destinations, outcome)
	}
	return result, errors.Join(failures...)
}

func tryAccess(ctx context.Context, destination string, progress *ui.Progress) (known bool, err error) {
	f, err := formatFor(destination)
	if err != nil {
		return false, err
	}
	checker, ok := f.writer(settings{}).(accessChecker)
	if !ok {
		return false, nil
	}
	return checker.checkAccess(ctx, destination, progress)
}

// checkAccess writes in the folder, or else in the nearest above it that exists.
func (archives) checkAccess(_ context.Context, dir string, _ *ui.Progress) (bool, error) {
	for existing := dir; ; existing = filepath.Dir(existing) {
		probe, err := os.MkdirTemp(existing, fsutil.TempPrefix)
		if err == nil {
			return true, os.Remove(probe)
		}
		if !errors.Is(err, fs.ErrNotExist) || existing == filepath.Dir(existing) {
			return false, fmt.Errorf("cannot write in %s: %w", dir, err)
		}
	}
}

func (images) checkAccess(ctx context.Context, reference string, progress *ui.Progress) (bool, error) {
	ref, err := registry.Parse(reference, name.DefaultTag)
	if err != nil {
		return false, err
	}
	client, err := registry.Connect(ctx, ref.Context(), transport.PushScope, progress.Printf)
	if err != nil {
		return false, err
	}
	return true, client.CheckPush(ctx)
}

func (packages) checkAccess(ctx context.Context, destination string, progress *ui.Progress) (bool, error) {
	_, feed, _ := strings.Cut(destination, "+")
	return nuget.CheckAccess(ctx, feed, progress)
}

func (wheels) checkAccess(ctx context.Context, destination string, progress *ui.Progress) (bool, error) {
	_, address, _ := strings.Cut(destination, "+")
	return wheel.CheckAccess(ctx, address, progress)
}
