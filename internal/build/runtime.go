package build

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// archiveRuntime adds the runtime part of a module that has just been archived.
func (b *Builder) archiveRuntime(ctx context.Context, j *job, pb *partBuild) error {
	if len(j.SDK.Dirs) == 0 {
		return nil
	}
	module := pb.staged[0].Part
	isModule := func(file cmake.File) bool { return file.Role == bundles.RoleModule }
	imports, err := cmake.ImportsOf(pb.output.Path(pb.output.Files[slices.IndexFunc(pb.output.Files, isModule)].Path))
	if err != nil {
		return err
	}
	request := j.RuntimeRequest(imports, pb.output.Files...)
	if len(collect.Wanted(j.Platform, imports, request.Provided)) == 0 {
		return nil
	}
	request.GPUTargets = collect.GPUTargetsOf(module)
	gather := func() (gathered, error) {
		runtime, err := b.gather(ctx, j, request)
		if err != nil {
			return gathered{}, err
		}
		staged, err := b.packer.ArchiveRuntime(module, runtime)
		return gathered{Staged: staged, Warnings: runtime.Warnings}, err
	}
	var runtime gathered
	if len(j.SDK.Sets) > 0 {
		runtime, err = b.rememberRuntime(module, request, gather)
	} else {
		// Nothing short of the files themselves tells whether the machine's own SDK has changed.
		runtime, err = gather()
	}
	for _, warning := range runtime.Warnings {
		b.sayOnce("warning: %s: %s", j.Name, warning)
	}
	pb.staged = append(pb.staged, runtime.Staged...)
	return err
}

func (b *Builder) gather(ctx context.Context, j *job, request collect.Request) (*collect.Runtime, error) {
	for _, set := range j.SDK.Sets {
		if err := set.Install(ctx, b.progress); err != nil {
			return nil, err
		}
	}
	return collect.Gather(request)
}

// gathered is a module's runtime part, if it needs one.
type gathered struct {
	Staged   []release.Staged `json:"staged"`
	Warnings []string         `json:"warnings"`
}

// rememberRuntime spares a locked SDK, whose folders are named after its packages, from being installed or read again.
func (b *Builder) rememberRuntime(
	module bundles.Part,
	request collect.Request,
	gather func() (gathered, error),
) (gathered, error) {
	key := cache.Inputs{
		"runtime of": release.PartID(module), "sdk": strings.Join(request.SDK, "\n"), "ggmlpack": cache.SelfHash(),
		"imports": fmt.Sprint(request.Imports, request.Provided, request.GPUTargets),
	}.Key()
	var runtime gathered
	lost := func(staged release.Staged) bool {
		return b.parts.Get(cache.Key(filepath.Base(filepath.Dir(staged.ArchivePath))), &bundles.Part{}) == nil
	}
	if b.parts.Get(key, &runtime) != nil && !slices.ContainsFunc(runtime.Staged, lost) {
		return runtime, nil
	}
	runtime, err := gather()
	if err != nil {
		return runtime, err
	}
	_, err = b.parts.Put(key, func(string) (any, error) { return runtime, nil })
	return runtime, err
}
