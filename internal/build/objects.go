package build

import (
	"context"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// reuseObjects lets a run take objects from this machine's earlier builds and from the shared caches, until stop.
// Whatever stands in the way costs only time, so it is a warning.
func (b *Builder) reuseObjects(ctx context.Context, p *plan, run *cmake.Run) (stop func()) {
	stop = func() {}
	if run.Fresh || !slices.ContainsFunc(p.jobs, func(j *job) bool { return len(j.pending()) > 0 && j.ReusesObjects() }) {
		return stop
	}
	var err error
	if run.Ccache, err = b.findCcache(ctx); err != nil && (!b.system || p.shared != nil) {
		b.sayOnce("warning: objects are not reused between folders or machines: %v", err)
	}
	if p.shared == nil {
		return stop
	}
	socket, stopServing, err := objects.Serve(ctx, p.shared)
	if err != nil {
		b.sayOnce(
			"warning: the shared cache's objects are not used; set TMPDIR to a short path that can hold a socket: %v", err,
		)
		return stop
	}
	run.Socket = socket
	return stopServing
}

// findCcache prefers the locked one. A build with the machine's own tools downloads nothing.
func (b *Builder) findCcache(ctx context.Context) (string, error) {
	set, err := b.lock.Set(b.cache, "ccache")
	if err != nil || !set.Installed() && (b.system || set.Installable() != nil) {
		return toolchains.SystemCcache(ctx)
	}
	if err := set.Install(ctx, b.progress); err != nil {
		return "", err
	}
	return set.Program("ccache"), nil
}

func (b *Builder) reportSteps(request Request, tree string, compiled []string, reused int) {
	switch {
	case request.Verify:
	case request.Explain && len(compiled) > 0:
		b.progress.Printf("%s: objects: %d reused, %d compiled (%s)",
			tree, reused, len(compiled), someOf(slices.Compact(compiled)))
	case request.Explain || reused > 0:
		b.progress.Printf("%s: objects: %d reused, %d compiled", tree, reused, len(compiled))
	}
}
