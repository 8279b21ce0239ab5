package smoke

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// installation is one bundle in a temporary folder, with the machine or emulator that runs it.
type installation struct {
	// work holds folder, and whatever else a run needs.
	work, folder string
	parts        []bundles.Part
	machine      *emulate.Machine
	// model is the emulated CPU, or "" for this machine's own.
	model string
}

// install returns a [cannotRun] error if nothing here can run the bundle. The caller removes the installation.
func install(ctx context.Context, release string, bundle bundles.Bundle) (*installation, error) {
	source, err := loader.Locate(release)
	if err != nil {
		return nil, err
	}
	cache, err := fsutil.CacheRoot()
	if err != nil {
		return nil, err
	}
	if err := whyNotHere(ctx, source, bundle); err != nil {
		return nil, cannotRun{err}
	}
	machine, err := emulate.New(ctx, cache, bundle.Platform, "")
	if err != nil {
		return nil, cannotRun{err}
	}
	work, err := os.MkdirTemp("", fsutil.TempPrefix+"smoke-")
	if err != nil {
		return nil, err
	}
	in := &installation{work: work, folder: filepath.Join(work, "bundle"), machine: machine}
	installed, err := loader.InstallAll(ctx, source, in.folder, bundle.Platform,
		loader.Only(bundle.Backend), loader.Variant(bundle.Variant))
	if err != nil {
		in.remove()
		return nil, err
	}
	in.parts = installed.PartsOf(bundle)
	if bundle.Platform.Arch() != host.Platform().Arch() {
		in.model = in.bestModel()
	}
	return in, nil
}

func (in *installation) remove() { _ = os.RemoveAll(in.work) }

// whyNotHere returns nil if this machine, or an emulator on it, may be able to run the bundle.
func whyNotHere(ctx context.Context, source loader.Source, bundle bundles.Bundle) error {
	sameArch := bundle.Platform.Arch() == host.Platform().Arch()
	switch {
	case bundle.Platform == host.Platform():
		options := []loader.Option{loader.Only(bundle.Backend)}
		if !bundle.IsLinked() {
			options = append(options, loader.Variant(bundle.Variant))
		}
		if _, err := loader.Pick(ctx, source, options...); errors.As(err, new(*loader.UnusableError)) {
			return errors.New(strings.Join(strings.Fields(err.Error()), " "))
		}
	case bundle.Backend != matrix.CPU:
		return fmt.Errorf("an emulator runs only the CPU backend; run `ggmlpack smoke` on a %s machine", bundle.Platform)
	case bundle.Platform.OS() == "windows" && !sameArch:
		// That wine cannot start child processes, so a sound program could fail in it and block the release.
		return fmt.Errorf("wine under qemu cannot run every program; run `ggmlpack smoke` on a %s machine",
			bundle.Platform)
	}
	lacks := func(feature string) bool { return !slices.Contains(host.CPUFeatures(), feature) }
	for _, need := range bundle.Requires {
		if need.Type == bundles.RequireCPUFeatures && sameArch && slices.ContainsFunc(need.Names, lacks) {
			return errors.New("this CPU lacks instructions of its level")
		}
	}
	return nil
}

// bestModel returns the emulated CPU of the highest level that has one.
func (in *installation) bestModel() string {
	for _, part := range slices.Backward(in.parts) {
		if model := in.machine.Model(part.Level); model != "" {
			return model
		}
	}
	return ""
}

// command runs one of the bundle's programs directly, without the loader.
func (in *installation) command(ctx context.Context, program bundles.File, args ...string) *exec.Cmd {
	return in.machine.Command(ctx, in.model, filepath.Join(in.folder, program.Path), args...)
}

func programsOf(parts []bundles.Part) []bundles.File {
	var programs []bundles.File
	for _, part := range parts {
		for _, file := range part.Files {
			if file.Role == bundles.RoleProgram && file.Link == "" {
				programs = append(programs, file)
			}
		}
	}
	return programs
}

func findProgram(parts []bundles.Part, name string) (bundles.File, bool) {
	for _, file := range programsOf(parts) {
		if strings.TrimSuffix(path.Base(file.Path), ".exe") == strings.TrimSuffix(name, ".exe") {
			return file, true
		}
	}
	return bundles.File{}, false
}
