package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// smokeRun is one command, to be run in dir with the bundles of a release.
type smokeRun struct {
	config.Smoke
	release    *release.Release
	dir, cache string
	progress   *ui.Progress
}

// cannotRun says why a bundle cannot be tried on this machine, which is no fault of the bundle's.
type cannotRun struct{ error }

func (r smokeRun) in(ctx context.Context, bundle bundles.Bundle) SmokeOutcome {
	defer r.progress.Start("run " + filepath.Base(r.Run[0]) + " in " + bundle.String()).End()
	outcome := SmokeOutcome{Bundle: bundle.String(), Command: proc.Quote(r.Run...), Status: "ok"}
	var err error
	if outcome.RanOn, err = r.try(ctx, bundle); errors.As(err, new(cannotRun)) {
		outcome.Status = "not-run"
		outcome.Message = err.Error()
	} else if err != nil {
		outcome.Status = "failed"
		outcome.Message = err.Error()
	}
	return outcome
}

func (r smokeRun) try(ctx context.Context, bundle bundles.Bundle) (ranOn string, err error) {
	work, err := os.MkdirTemp("", fsutil.TempPrefix+"smoke-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(work)
	source, err := loader.Locate(r.release.Dir)
	if err != nil {
		return "", err
	}
	machine, err := r.machineFor(ctx, source, bundle)
	if err != nil {
		return "", cannotRun{err}
	}
	folder := filepath.Join(work, "bundle")
	installed, err := loader.InstallAll(ctx, source, folder, bundle.Platform, loader.Only(bundle.Backend),
		loader.Variant(bundle.Variant))
	if err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(ctx, r.Timeout)
	defer cancel()
	var cmd *exec.Cmd
	switch program := programIn(installed, bundle, folder, r.Run[0]); {
	case bundle.Platform == host.Platform() && !bundle.IsLinked():
		// The loader proves that the backend loads, where ggml's own discovery would fall back to the CPU in silence.
		self, _ := os.Executable()
		ranOn = "this machine"
		cmd = proc.Command(
			ctx, self, slices.Concat([]string{execMarker, folder, string(bundle.Backend), bundle.Variant}, r.Run)...,
		)
	case program == "":
		return "", cannotRun{fmt.Errorf("%s is not a program of the release, so it cannot run with this bundle", r.Run[0])}
	default:
		model := ""
		if bundle.Platform.Arch() != host.Platform().Arch() {
			model = machine.Model(bestLevel(installed, bundle, machine))
		}
		ranOn = machine.Name(model)
		cmd = machine.Command(ctx, model, program, r.Run[1:]...)
	}
	cmd.Dir = r.dir
	output, err := cmd.CombinedOutput()
	return ranOn, r.judge(ctx, string(output), err)
}

// machineFor returns what runs the bundle's programs, or why nothing here can.
func (r smokeRun) machineFor(
	ctx context.Context,
	source loader.Source,
	bundle bundles.Bundle,
) (*emulate.Machine, error) {
	switch {
	case bundle.Platform == host.Platform():
		options := []loader.Option{loader.Only(bundle.Backend)}
		if !bundle.IsLinked() {
			options = append(options, loader.Variant(bundle.Variant))
		}
		if _, err := loader.Pick(ctx, source, options...); errors.As(err, new(*loader.UnusableError)) {
			return nil, errors.New(strings.Join(strings.Fields(err.Error()), " "))
		}
	case bundle.Backend != matrix.CPU:
		return nil, fmt.Errorf("an emulator runs only the CPU backend; run `ggmlpack smoke` on a %s machine",
			bundle.Platform)
	case bundle.Platform.OS() == "windows" && bundle.Platform.Arch() != host.Platform().Arch():
		// That wine cannot start child processes, so a sound program could fail in it and block the release.
		return nil, fmt.Errorf("wine under qemu cannot run every program; run `ggmlpack smoke` on a %s machine",
			bundle.Platform)
	}
	for _, need := range bundle.Requires {
		lacks := func(feature string) bool { return !slices.Contains(host.CPUFeatures(), feature) }
		if need.Type == bundles.RequireCPUFeatures && bundle.Platform.Arch() == host.Platform().Arch() &&
			slices.ContainsFunc(need.Names, lacks) {
			return nil, errors.New("this CPU lacks instructions of its level")
		}
	}
	return emulate.New(ctx, r.cache, bundle.Platform, "")
}

func programIn(installed *bundles.Index, bundle bundles.Bundle, folder, name string) string {
	for _, part := range installed.PartsOf(bundle) {
		for _, file := range part.Files {
			if file.Role == bundles.RoleProgram &&
				strings.TrimSuffix(filepath.Base(file.Path), ".exe") == strings.TrimSuffix(name, ".exe") {
				return filepath.Join(folder, file.Path)
			}
		}
	}
	return ""
}

func bestLevel(installed *bundles.Index, bundle bundles.Bundle, machine *emulate.Machine) (level string) {
	for _, part := range installed.PartsOf(bundle) {
		if machine.Model(part.Level) != "" {
			level = part.Level
		}
	}
	return level
}

func (r smokeRun) judge(ctx context.Context, output string, err error) error {
	output = strings.ReplaceAll(output, "\r\n", "\n")
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		err = fmt.Errorf("did not end within %s (timeout sets that)", r.Timeout)
	} else if err != nil {
		err = fmt.Errorf("ended with %w", err)
	}
	for _, text := range r.Expect {
		if !strings.Contains(output, text) {
			err = cmp.Or(err, fmt.Errorf("did not print %q", text))
		}
	}
	if err != nil {
		return fmt.Errorf("%w; its output ends:\n%s", err, proc.LastLines(output, 12))
	}
	return nil
}

// execMarker starts this program as `ggmlpack exec`, whether it is the command or a Mage binary. A process can load only one ggml.
const execMarker = "--ggmlpack-exec"

func init() {
	launch.Serve(execMarker, 4, func(ctx context.Context, args []string) error {
		loader.Init()
		from := From{Location: args[0], Backends: args[1:2], Variant: args[2]}
		err := Exec{From: from, Program: args[3:], Stdout: os.Stdout, Stderr: os.Stderr}.Run(ctx, nil)
		if status, ran := errors.AsType[ExitStatus](err); ran {
			os.Exit(int(status))
		}
		return err
	})
}
