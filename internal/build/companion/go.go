package companion

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const setName = "go"

// Go is the go command that compiles companions.
type Go struct {
	program, identity string
	// locked is nil for the machine's own, which also keeps its own caches.
	locked *toolchains.Set
	env    []string
}

// FindGo returns the locked Go, or with system the machine's own. Each stands in for the other. It installs nothing.
func FindGo(ctx context.Context, lock *toolchains.Lock, cacheDir string, system bool) (*Go, error) {
	locked, lockErr := lockedGo(lock, cacheDir)
	if lockErr == nil && !system {
		return locked, nil
	}
	version, err := proc.Output(ctx, proc.Command(ctx, "go", "env", "GOVERSION"))
	if err == nil {
		return &Go{program: "go", identity: strings.TrimSpace(string(version))}, nil
	}
	if lockErr != nil {
		return nil, fmt.Errorf(
			"the chooser's companion is compiled with Go, which this machine lacks, and %w; or set `chooser: false`",
			lockErr,
		)
	}
	return locked, nil
}

func lockedGo(lock *toolchains.Lock, cacheDir string) (*Go, error) {
	set, err := lock.Set(cacheDir, setName)
	if err != nil {
		return nil, err
	}
	root := filepath.Join(set.Prefix(), "go")
	work := filepath.Join(cacheDir, "work", "go")
	return &Go{
		program:  filepath.Join(set.Prefix(), "bin", "go"),
		identity: fmt.Sprint(set.Packages()),
		locked:   &set,
		env: []string{
			"GOROOT=" + root,
			"GOTOOLCHAIN=local",
			"GOCACHE=" + filepath.Join(work, "build"),
			"GOPATH=" + work,
			"GOMODCACHE=" + filepath.Join(work, "modules"),
		},
	}, set.Installable()
}

func (g *Go) install(ctx context.Context, progress *ui.Progress) error {
	if g.locked == nil {
		return nil
	}
	return g.locked.Install(ctx, progress)
}

// run takes from the caller's settings only where modules come from. go.sum pins their content.
func (g *Go) run(ctx context.Context, module string, platform matrix.Platform, args ...string) (string, error) {
	cmd := proc.Command(ctx, g.program, args...)
	cmd.Dir = module
	cmd.Env = slices.Concat(cmd.Env, g.env, []string{
		"GOFLAGS=-trimpath -buildvcs=false -modcacherw",
		"GO111MODULE=on",
		"GOWORK=off",
		"GOEXPERIMENT=",
		"GOFIPS140=off",
		"CGO_ENABLED=0",
		"GOOS=" + platform.OS(),
		"GOARCH=" + platform.Arch(),
		"GOAMD64=v1",
		"GOARM64=v8.0",
		"GORISCV64=rva20u64",
	})
	output, err := proc.Output(ctx, cmd)
	return strings.TrimSpace(string(output)), err
}
