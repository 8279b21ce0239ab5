package smoke

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/offline"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// A program that is still running after this long has started. An emulator takes longer to load one.
const (
	startTime         = 5 * time.Second
	emulatedStartTime = 20 * time.Second
)

// shipped is the programs that are first found in one bundle.
type shipped struct {
	bundle   bundles.Bundle
	programs []bundles.File
}

// shippedPrograms lists each program once, under the bundle that asks the least of a machine.
func shippedPrograms(index *bundles.Index) []shipped {
	var plain, others []bundles.Bundle
	for _, bundle := range index.Bundles {
		if bundle.Backend == matrix.CPU && !bundle.IsLinked() {
			plain = append(plain, bundle)
		} else {
			others = append(others, bundle)
		}
	}
	var all []shipped
	seen := map[string]bool{}
	for _, bundle := range slices.Concat(plain, others) {
		own := shipped{bundle: bundle}
		for _, program := range programsOf(index.PartsOf(bundle)) {
			// The chooser's companion is ggmlpack's own program, and is not worth setting up an emulator for.
			foreignCompanion := program.Path == chooser.Program(bundle.Platform) && bundle.Platform != host.Platform()
			id := fmt.Sprint(bundle.Platform, " ", program.Path, " ", program.SHA256)
			if !seen[id] && !foreignCompanion {
				seen[id] = true
				own.programs = append(own.programs, program)
			}
		}
		if len(own.programs) > 0 {
			all = append(all, own)
		}
	}
	return all
}

func (g Gate) startPrograms(ctx context.Context) []Outcome {
	var outcomes []Outcome
	for _, s := range shippedPrograms(g.Index) {
		outcomes = append(outcomes, g.startProgramsOf(ctx, s)...)
	}
	return outcomes
}

func (g Gate) startProgramsOf(ctx context.Context, s shipped) []Outcome {
	defer g.Progress.Start("start the programs of " + s.bundle.String()).End()
	in, installErr := install(ctx, g.Dir, s.bundle)
	if installErr == nil {
		defer in.remove()
	}
	var outcomes []Outcome
	for _, program := range s.programs {
		ranOn := ""
		err := installErr
		if err == nil {
			ranOn = in.machine.Name(in.model)
			err = in.start(ctx, s.bundle.Platform, program, "--help")
			// A sound program may still abort at a flag that it does not know.
			if err != nil && in.start(ctx, s.bundle.Platform, program) == nil {
				err = nil
			}
		}
		outcomes = append(outcomes, outcomeOf(s.bundle, []string{path.Base(program.Path)}, ranOn, err))
	}
	return outcomes
}

// start runs a program with an empty home folder, none of the user's settings and, where the system allows, no network.
// It fails only if the program cannot be loaded or crashes. A usage error is fine, and so is a server that keeps running.
func (in *installation) start(
	ctx context.Context,
	platform matrix.Platform,
	program bundles.File,
	args ...string,
) error {
	home, err := os.MkdirTemp(in.work, "home-")
	if err != nil {
		return err
	}
	limit := startTime
	if platform != host.Platform() {
		limit = emulatedStartTime
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	var tail proc.Tail
	cmd := in.command(ctx, program, args...)
	cmd.Dir = home
	cmd.Env = bareEnvironment(cmd.Env, home)
	cmd.Stdout = &tail
	cmd.Stderr = &tail
	cmd.WaitDelay = time.Second
	stopped := false
	stop := cmd.Cancel
	cmd.Cancel = func() error {
		stopped = true
		return stop()
	}
	offline.Confine(cmd)
	err = cmd.Run()
	proc.EndChildren(cmd)
	if cmd.ProcessState == nil {
		return fmt.Errorf("could not be started: %w", err)
	}
	ended := ending{status: cmd.ProcessState.ExitCode(), output: tail.String(), windows: platform.OS() == "windows"}
	if status, ok := cmd.ProcessState.Sys().(syscall.WaitStatus); ok && status.Signaled() {
		ended.signal = status.Signal().String()
	}
	if stopped || tail.Flooded() {
		// We ended it, so only what it printed tells anything.
		ended = ending{output: ended.output}
	}
	return withOutput(ended.failure(), &tail)
}

// systemVariables are those that a program or an emulator needs in order to start at all.
var systemVariables = []string{"PATH", "PATHEXT", "SYSTEMROOT", "COMSPEC", "TMPDIR", "TEMP", "TMP", "XDG_RUNTIME_DIR"}

// bareEnvironment keeps of env what the system needs and what the emulator added.
func bareEnvironment(env []string, home string) []string {
	inherited := os.Environ()
	env = slices.DeleteFunc(env, func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		return slices.Contains(inherited, entry) && !slices.Contains(systemVariables, strings.ToUpper(name))
	})
	for _, name := range []string{"HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA"} {
		env = append(env, name+"="+home)
	}
	// These make a missing function show at load, and make wine name a missing library.
	return append(env, "LD_BIND_NOW=1", "WINEDEBUG=-all,err+module")
}

// ending is how a started program ended.
type ending struct {
	status         int
	signal, output string
	windows        bool
}

var (
	// loadFailure matches the words of glibc, musl, dyld and wine for a program that they cannot load.
	loadFailure = regexp.MustCompile("error while loading shared libraries|: version `[^']+' not found \\(required by|" +
		`(?m)^dyld\[\d+\]: (Library not loaded|Symbol not found)|err:module:\w+ .*failed, status`)
	wineCrash = regexp.MustCompile(`(?m)^wine: (Unhandled|Call from .* to unimplemented function)|^terminate called`)
)

// failure returns nil unless the program could not be loaded, or crashed.
func (e ending) failure() error {
	const (
		notExecutable = 126
		notFound      = 127
		windowsAbort  = 3
		// Windows ends a program with an NTSTATUS, and those from here on are errors. A plain -1 lies above them.
		firstWindowsError = 0xC0000000
		lastWindowsError  = 0xCFFFFFFF
	)
	status := uint32(e.status)
	switch {
	case status == notExecutable, status == notFound, status != 0 && loadFailure.MatchString(e.output):
		return errors.New("could not be loaded")
	case e.signal != "":
		return fmt.Errorf("crashed as it started (%s)", e.signal)
	case status >= firstWindowsError && status <= lastWindowsError:
		return fmt.Errorf("crashed as it started (status %#x)", status)
	case e.windows && status == windowsAbort && !strings.Contains(strings.ToLower(e.output), "usage"):
		return errors.New("crashed as it started (status 3, which abort gives)")
	case wineCrash.MatchString(e.output):
		return errors.New("crashed as it started")
	}
	return nil
}
