package emulate

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/matrix"
)

const (
	modulePath = "github.com/ggmlpack/ggmlpack"
	runnerPath = modulePath + "/internal/emulate/runner"
)

// BuildRunner cross-compiles the loader into a program that checks a bundle, and returns its path under cache.
func BuildRunner(ctx context.Context, cache string, platform matrix.Platform) (string, error) {
	const remedy = "or pass the ggmlpack command for that platform with --runner"
	if _, err := exec.LookPath("go"); err != nil {
		return "", fmt.Errorf("checking %s needs the loader compiled for it; install Go, %s", platform, remedy)
	}
	source, err := moduleFolder(ctx)
	if err != nil {
		return "", fmt.Errorf("checking %s needs ggmlpack's source (%w); run this in a Go module that requires it, %s",
			platform, err, remedy)
	}
	out := filepath.Join(cache, "emulate", fsutil.HashBytes([]byte(source))[:12], "runner-"+string(platform))
	unlock, err := fsutil.Lock(ctx, out+".lock", nil)
	if err != nil {
		return "", err
	}
	defer unlock()
	fsutil.MarkUsed(filepath.Dir(out))
	if platform.OS() == "windows" {
		out += ".exe"
	}
	args := []string{"build", "-buildvcs=false", "-o", out}
	if platform.OS() == "linux" {
		// Go names the right interpreter neither for musl nor for RISC-V.
		args = append(args, "-ldflags=-I "+platforms.Of(platform).Interpreter())
	}
	cmd := proc.Command(ctx, "go", append(args, runnerPath)...)
	cmd.Dir = source
	cmd.Env = append(cmd.Env, "CGO_ENABLED=0", "GOWORK=off", "GOOS="+platform.OS(),
		"GOARCH="+platform.Arch(), "GOAMD64=v1", "GOARM64=v8.0")
	if _, err := proc.Output(ctx, cmd); err != nil {
		return "", fmt.Errorf("the loader does not compile for %s: %w", platform, err)
	}
	return out, nil
}

// moduleFolder finds the source that this program was built from: where it lay then, or through the go command.
func moduleFolder(ctx context.Context) (string, error) {
	_, file, _, _ := runtime.Caller(0)
	if _, err := os.Stat(file); err == nil && filepath.IsAbs(file) {
		return filepath.Join(filepath.Dir(file), "..", ".."), nil
	}
	queries := [][]string{{"list", "-m", "-f", "{{.Dir}}", modulePath}}
	if info, ok := debug.ReadBuildInfo(); ok {
		for _, module := range append(slices.Clone(info.Deps), &info.Main) {
			if module.Path == modulePath && module.Sum != "" {
				exact := modulePath + "@" + module.Version
				queries = append(queries, []string{"mod", "download", exact}, []string{"list", "-m", "-f", "{{.Dir}}", exact})
			}
		}
	}
	for _, query := range queries {
		if out, err := proc.Output(ctx, proc.Command(ctx, "go", query...)); err == nil && len(out) > 1 {
			return string(out[:len(out)-1]), nil
		}
	}
	return "", errors.New("the go command does not find it")
}
