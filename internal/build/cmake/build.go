package cmake

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/budget"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/shareobj"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Run says how trees are built. None of it changes their output.
type Run struct {
	Budget budget.Budget
	// Launcher is a program that each compile is handed to.
	Launcher string
	// Fresh empties a tree first.
	Fresh bool
	// DeviceCode keeps CUDA device code.
	DeviceCode cache.Parts
	// Ccache, if set, keeps objects for all trees. Socket, if set, answers for the shared cache.
	Ccache, Socket string
	// Stepped hears which files a tree has compiled, and how many objects it has reused.
	Stepped func(tree string, compiled []string, reused int)

	Progress *ui.Progress
	Warn     func(format string, args ...any)
}

// Claim takes the tree for this process alone.
func (t *Tree) Claim(ctx context.Context, progress *ui.Progress) (unlock func(), err error) {
	return fsutil.Lock(
		ctx,
		t.Dir+".lock",
		func() { progress.Printf("%s: waiting for another build that uses the same cache", t.Name) },
	)
}

// Build makes the targets in a claimed tree. After an error, [Tree.Finished] tells which were made all the same.
func (t *Tree) Build(ctx context.Context, run Run, targets []string) error {
	if g := t.Generator; g != nil {
		// The generator's tree stays claimed while this one reads from it.
		unlock, err := g.Claim(ctx, run.Progress)
		if err != nil {
			return err
		}
		defer unlock()
		if err := g.Build(ctx, run, g.generatorTargets()); err != nil {
			return err
		}
	}
	for name := range t.Options {
		if strings.HasSuffix(name, "_COMPILER_LAUNCHER") && t.launchesSelf() {
			run.Warn("warning: the CMake option %s is not used; give the program with --launcher", name)
		}
	}
	task := run.Progress.Start(t.Name)
	defer task.End()
	if run.Fresh {
		if err := os.RemoveAll(t.Dir); err != nil {
			return err
		}
	}
	err := run.Budget.Spend(ctx, 1, 0, func() error {
		if err := t.prepare(ctx); err != nil {
			return err
		}
		return t.configure(ctx, run)
	})
	if err == nil && t.SplitsCUDA() {
		err = t.cudaSettings(run).Prepare()
	}
	if err != nil {
		return err
	}
	showProgress := func(line string) {
		var done, total int64
		if _, err := fmt.Sscanf(line, "[%d/%d]", &done, &total); err == nil {
			task.Set(done, total)
		}
	}
	memory := t.Needs.MemoryPerJob
	steps := run.Budget.Steps(memory)
	ninja := t.ninjaCommand(steps, targets)
	if t.launchesSelf() {
		env, err := t.prepareObjects(run)
		if err != nil {
			return err
		}
		err = t.runStep(ctx, ninja, showProgress, append(env, run.Budget.Variable(memory))...)
		compiled, reused := objects.Journal(t.Dir)
		run.Stepped(t.Name, compiled, reused)
		return err
	}
	return run.Budget.Spend(ctx, steps, int64(steps)*memory, func() error { return t.runStep(ctx, ninja, showProgress) })
}

// prepare lays out what the configure step reads. Files whose content is right keep their times, so Ninja resumes.
func (t *Tree) prepare(ctx context.Context) error {
	if err := t.mirrorSource(); err != nil {
		return err
	}
	fsutil.MarkUsed(t.Dir)
	if !t.logStarted {
		// A tree that builds twice in one run keeps what its first build said.
		_, t.logStarted = os.Remove(t.logPath()), true
	}
	if err := writeIfChanged(t.hookPath(), []byte(t.hook()+t.launcherHook())); err != nil {
		return err
	}
	if t.Core != nil {
		library, err := os.ReadFile(t.Core.Path(t.Core.Link))
		if err != nil {
			return err
		}
		if err := writeIfChanged(t.corePath(), library); err != nil {
			return err
		}
	}
	if t.launchesSelf() {
		if err := t.linkSelf(); err != nil {
			return err
		}
	}
	if t.IsProject {
		if err := t.linkGit(); err != nil {
			return err
		}
	}
	if err := shareobj.ForgetTexts(t.objectStore()); err != nil {
		return err
	}
	if err := t.writeRuntimeLinks(); err != nil {
		return err
	}
	if t.Module.Stub == nil {
		return nil
	}
	stub, err := t.stubSource()
	if err != nil {
		return err
	}
	if err := writeIfChanged(t.stubSourcePath(), stub); err != nil {
		return err
	}
	return t.runStep(ctx, t.stubCommand(), func(string) {})
}

func writeIfChanged(path string, data []byte) error {
	if old, err := os.ReadFile(path); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return fsutil.WriteFile(path, data)
}

// configure runs CMake from an empty CMake cache, so that no earlier option lingers. Compiled objects stay.
func (t *Tree) configure(ctx context.Context, run Run) error {
	if err := os.Remove(filepath.Join(t.buildDir(), "CMakeCache.txt")); err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	var output strings.Builder
	if err := t.runStep(ctx, t.configureCommand(run), func(line string) { output.WriteString(line + "\n") }); err != nil {
		return err
	}
	for _, pattern := range slices.Sorted(maps.Keys(t.Module.Degraded)) {
		sign, err := regexp.Compile(pattern)
		if err != nil {
			return err
		}
		if said := sign.FindString(output.String()); said != "" {
			loss := t.Module.Degraded[pattern] + " (" + said + ")"
			if t.WholeLocked() {
				return &stepError{step: "cmake", lines: []string{loss}, log: t.logPath()}
			}
			run.Warn("warning: %s: %s", t.Name, loss)
		}
	}
	return nil
}

// Finished tells, after Build has returned err, whether these targets were made.
func (t *Tree) Finished(ctx context.Context, err error, targets []string) bool {
	if step, ok := errors.AsType[*stepError](
		err,
	); !ok || step.step != filepath.Base(t.Compiler.Ninja) ||
		step.log != t.logPath() {
		return err == nil
	}
	output, err := proc.Output(ctx,
		proc.Command(ctx, t.Compiler.Ninja, append([]string{"-C", t.buildDir(), "-n"}, targets...)...))
	return err == nil && bytes.Contains(output, []byte("no work to do"))
}
