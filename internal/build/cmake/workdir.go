package cmake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Run says how trees are built. None of it changes their output.
type Run struct {
	// Launch is for the launchers. Its Fresh also empties a tree first.
	Launch   launch.Run
	Progress *ui.Progress
	Warn     func(format string, args ...any)
	// AfterNinja hears of each tree whose steps have started through ggmlpack.
	AfterNinja func(spec *Spec)
}

// Request is what one build of a tree needs beyond its spec.
type Request struct {
	Targets []string
	// CoreLibrary is the file that a spec with LinksCore links to.
	CoreLibrary string
	// ForcedImports are the vendor libraries that the module must import because their own users would not find them.
	ForcedImports []string
	// Offline is nil where the build may download.
	Offline *Offline
}

// Offline says how a tree's steps are kept from downloading.
type Offline struct {
	// Isolate gives each step a network of its own.
	Isolate bool
	// Refused hears of each host that the build asked for.
	Refused func(host string)
}

// Workdir builds a spec in its folder. It is for one goroutine at a time.
type Workdir struct {
	spec       *Spec
	generator  *Workdir
	logStarted bool
	// These are of the last build.
	trace proof.Trace
	reads *proof.Reads
	proof proof.Proof
}

// NewWorkdir touches no file.
func NewWorkdir(spec *Spec) *Workdir {
	w := &Workdir{spec: spec}
	if spec.Generator != nil {
		w.generator = NewWorkdir(spec.Generator)
	}
	return w
}

// Claim takes the folder for this process alone.
func (w *Workdir) Claim(ctx context.Context, progress *ui.Progress) (unlock func(), err error) {
	waiting := func() { progress.Printf("%s: waiting for another build that uses the same cache", w.spec.Name) }
	return fsutil.Lock(ctx, string(w.spec.Folder)+".lock", waiting)
}

// Build makes the targets in a claimed folder. After an error, [Workdir.Finished] tells which were made all the same.
func (w *Workdir) Build(ctx context.Context, run Run, request Request) error {
	w.reads = nil
	if w.generator != nil {
		// The generator's folder stays claimed while this tree reads from it.
		unlock, err := w.generator.Claim(ctx, run.Progress)
		if err != nil {
			return err
		}
		defer unlock()
		if err := w.generator.generate(ctx, run, request.Offline); err != nil {
			return err
		}
	}
	for name := range w.spec.Options {
		if strings.HasSuffix(name, "_COMPILER_LAUNCHER") && StepsUseSelf {
			run.Warn("warning: the CMake option %s is not used; give the program with --launcher", name)
		}
	}
	task := run.Progress.Start(w.spec.Name)
	defer task.End()
	if run.Launch.Fresh {
		if err := os.RemoveAll(string(w.spec.Folder)); err != nil {
			return err
		}
	}
	steps := stepRunner{spec: w.spec, offline: request.Offline}
	var began time.Time
	err := run.Launch.Budget.Spend(ctx, 1, 0, func() error {
		began = time.Now()
		if err := w.prepare(ctx, steps, run, request); err != nil {
			return err
		}
		if err := w.configure(ctx, steps, run); err != nil {
			return err
		}
		return w.tidy(ctx, run, request.Targets, began)
	})
	if err != nil {
		return err
	}
	buildErr := w.ninja(ctx, steps, run, request.Targets, task)
	// An interrupted build keeps its objects only if they are recorded.
	if err := w.prove(context.WithoutCancel(ctx), began, run, request.Targets); err != nil {
		return cmp.Or(buildErr, err)
	}
	return buildErr
}

// tidy leaves in a configured folder only what a fresh one would get.
func (w *Workdir) tidy(ctx context.Context, run Run, targets []string, began time.Time) error {
	trace, err := proof.ReadTrace(w.spec.Folder.trace(), w.spec.Folder.Build())
	if err != nil {
		return err
	}
	w.trace = trace
	// It is megabytes, and has been read.
	_ = os.Remove(w.spec.Folder.trace())
	if err := w.spec.removeLeftovers(ctx, trace); err != nil {
		return err
	}
	return w.spec.removeStale(ctx, run, targets, began)
}

func (w *Workdir) prove(ctx context.Context, began time.Time, run Run, targets []string) error {
	view := w.spec.newView(began)
	reads, err := w.spec.recordReads(ctx, view, run, targets, w.trace)
	if err != nil {
		return err
	}
	if w.generator != nil {
		reads.AddProof(w.generator.proof)
	}
	w.reads = reads
	w.proof = view.Prove(reads)
	return nil
}

// Proof tells what the finished targets of the last build rest on.
func (w *Workdir) Proof() proof.Proof { return w.proof }

// configure runs CMake from an empty CMake cache, so that no earlier option lingers. Compiled objects stay.
func (w *Workdir) configure(ctx context.Context, steps stepRunner, run Run) error {
	spec := w.spec
	err := os.Remove(filepath.Join(spec.Folder.Build(), "CMakeCache.txt"))
	if err != nil && !errors.Is(err, os.ErrNotExist) {
		return err
	}
	var output strings.Builder
	keep := func(line string) { output.WriteString(line + "\n") }
	if err := steps.run(ctx, spec.configureCommand(run.Launch), keep); err != nil {
		return err
	}
	for _, pattern := range slices.Sorted(maps.Keys(spec.Module.Degraded)) {
		sign, err := regexp.Compile(pattern)
		if err != nil {
			return err
		}
		said := sign.FindString(output.String())
		if said == "" {
			continue
		}
		loss := spec.Module.Degraded[pattern] + " (" + said + ")"
		if spec.WholeLocked() {
			return &stepError{step: "cmake", lines: []string{loss}, log: spec.Folder.log()}
		}
		run.Warn("warning: %s: %s", spec.Name, loss)
	}
	return nil
}

func (w *Workdir) ninja(ctx context.Context, steps stepRunner, run Run, targets []string, task *ui.Task) error {
	spec := w.spec
	env, err := spec.Launchers.Prepare(run.Launch)
	if err != nil {
		return err
	}
	env = append(env, spec.generatorEnv(run.Launch)...)
	showProgress := func(line string) {
		var done, total int64
		if _, err := fmt.Sscanf(line, "[%d/%d]", &done, &total); err == nil {
			task.Set(done, total)
		}
	}
	parallel := run.Launch.Budget.Steps(spec.Needs.MemoryPerJob)
	work := func() error { return steps.run(ctx, spec.ninjaCommand(parallel, targets), showProgress, env...) }
	if !StepsUseSelf {
		return run.Launch.Budget.Spend(ctx, parallel, int64(parallel)*spec.Needs.MemoryPerJob, work)
	}
	defer run.AfterNinja(spec)
	return work()
}

// Finished tells, after Build has returned buildErr, whether these targets were made.
func (w *Workdir) Finished(ctx context.Context, buildErr error, targets []string) bool {
	if buildErr == nil {
		return true
	}
	step, ok := errors.AsType[*stepError](buildErr)
	if !ok || w.reads == nil || step.step != filepath.Base(w.spec.Compiler.Ninja) || step.log != w.spec.Folder.log() {
		return false
	}
	output, err := w.spec.AskNinja(ctx, append([]string{"-n"}, targets...)...)
	return err == nil && strings.Contains(output, "no work to do")
}
