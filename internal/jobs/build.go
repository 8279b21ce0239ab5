package jobs

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build"
	"github.com/ggmlpack/ggmlpack/internal/build/importer"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Build builds and audits cells, and adds them to a release.
type Build struct {
	Project Project
	build.Request
}

// Run does the job.
func (j Build) Run(ctx context.Context, progress *ui.Progress) (*build.Result, error) {
	request, err := j.request()
	if err != nil {
		return nil, err
	}
	builder, err := j.Project.builder(progress)
	if err != nil {
		return nil, err
	}
	result, err := builder.Run(ctx, request)
	if err != nil {
		// A release that did not reach the shared cache still has a result.
		return result, err
	}
	return result, result.Err()
}

// request adds what the environment says. It checks each value even if this build would not come to use it.
func (j Build) request() (r build.Request, err error) {
	r = j.Request
	if text := strings.TrimSpace(os.Getenv("GGMLPACK_JOBS")); r.Jobs == 0 && text != "" {
		if r.Jobs, err = strconv.Atoi(text); err != nil || r.Jobs < 0 {
			return r, fault.Inputf("GGMLPACK_JOBS is %q; set it to a number of compile steps, such as 4", text)
		}
	}
	if r.Jobs < 0 {
		return r, fault.Inputf("--jobs is %d; give a number of compile steps, or leave it out to fit the machine", r.Jobs)
	}
	r.CacheFrom = cmp.Or(r.CacheFrom, os.Getenv("GGMLPACK_CACHE_FROM"))
	r.CacheTo = cmp.Or(r.CacheTo, os.Getenv("GGMLPACK_CACHE_TO"))
	for _, reference := range []string{r.CacheFrom, r.CacheTo} {
		if _, err := registry.Parse(reference, "latest"); reference != "" && err != nil {
			return r, fmt.Errorf("the shared cache: %w", err)
		}
	}
	if r.Out == "" {
		return r, errNoOut
	}
	return r, nil
}

var errNoOut = fault.Inputf("--out is empty; name the release's folder")

// Import adds libraries that were built some other way to a release.
type Import struct {
	Project Project
	importer.Request
}

// Run does the job.
func (j Import) Run(ctx context.Context, progress *ui.Progress) (*importer.Result, error) {
	if j.Out == "" {
		return nil, errNoOut
	}
	if j.Cell == "" {
		return nil, fault.Inputf("--cell is needed, to say what %s holds, as in --cell win-x64/cuda13", j.Dir)
	}
	builder, err := j.Project.builder(progress)
	if err != nil {
		return nil, err
	}
	return builder.Importer().Import(ctx, j.Request)
}
