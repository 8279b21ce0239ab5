package trial

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/load/steer"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// programPatience is how long a program has to keep running to count as started.
const programPatience = 3 * time.Second

// Program is one of a project's programs.
type Program struct {
	// Name has no ".exe".
	Name string
	// Parts are placed together for it.
	Parts []bundles.Part

	part bundles.Part
	file bundles.File
}

// Programs lists those of a CPU bundle.
func Programs(cpu choose.CPU) []Program {
	var programs []Program
	parts := slices.Concat(cpu.Project, cpu.Programs)
	for _, part := range parts {
		for _, file := range part.Files {
			if file.Role != bundles.RoleProgram {
				continue
			}
			program := Program{strings.TrimSuffix(path.Base(file.Path), ".exe"), parts, part, file}
			// The first releases have their programs among the libraries.
			if part.Variant != bundles.Programs {
				program.Parts = cpu.Parts()
			}
			programs = append(programs, program)
		}
	}
	return programs
}

// FindProgram returns the chosen CPU bundle's program of that name, if it has one.
func (r *Run) FindProgram(name string) (Program, bool) {
	for _, program := range Programs(r.Result.CPU) {
		if program.Name == strings.TrimSuffix(name, ".exe") {
			return program, true
		}
	}
	return Program{}, false
}

// FetchProgram places a program, and returns its path.
func (r *Run) FetchProgram(ctx context.Context, program Program) (string, error) {
	where, err := r.place(ctx, program.Parts...)
	if err != nil {
		return "", fmt.Errorf("cannot fetch %s: %w", program.Name, err)
	}
	return where.Path(program.part, program.file), nil
}

// Target returns the chosen core for another program, with these modules.
func (r *Run) Target(modules ...*process.Module) steer.Target {
	return steer.Target{
		Choice:     r.Choice(),
		Core:       r.CorePaths(),
		Dir:        r.Where.Dir,
		HasChooser: chooser.In(r.Result.CPU.Core),
		Modules:    modules,
		Logger:     r.Release.Events.Logger,
	}
}

// TryProgram fetches a program and starts it with --version, on the CPU alone. It returns the exit status, which is 0
// for one that keeps running. A crash, or a library that does not load, gives an error that wraps [ErrBroken].
func (r *Run) TryProgram(ctx context.Context, program Program) (status int, err error) {
	path, err := r.FetchProgram(ctx, program)
	if err != nil || r.mode.Predict {
		return 0, err
	}
	content := r.Release.Content(slices.Concat(r.Result.CPU.Parts(), program.Parts)...)
	key := memo.Key("program", path, content, r.Prover.machine())
	if !r.Prover.recheck && r.Prover.answers.Get(key, new(bool)) {
		return 0, nil
	}
	r.Release.Events.Enter(fetch.PhaseTrial, program.Name)
	status, err = r.startProgram(ctx, path)
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case err != nil:
		return 0, fmt.Errorf("%s does not start: %w", program.Name, err)
	case status == 0:
		r.Prover.remember(key, true)
	}
	return status, nil
}

func (r *Run) startProgram(ctx context.Context, path string) (status int, err error) {
	cpu, err := r.CPUModule()
	if err != nil {
		return 0, err
	}
	scratch, err := os.MkdirTemp("", "ggmlpack-trial-")
	if err != nil {
		return 0, err
	}
	defer os.RemoveAll(scratch)
	limited, cancel := context.WithTimeout(ctx, programPatience)
	defer cancel()
	cmd, cleanUp, err := r.Target(cpu).Command(limited, r.Release.Store, path, "--version")
	if err != nil {
		return 0, fault.Mark(err, ErrBroken)
	}
	defer func() { _ = cleanUp() }()
	cmd.Dir = scratch
	err = cmd.Run()
	switch {
	case err == nil || errors.Is(limited.Err(), context.DeadlineExceeded):
		return 0, nil
	case cmd.ProcessState == nil || isCrash(cmd.ProcessState.ExitCode()):
		return 0, fault.Mark(err, ErrBroken)
	}
	return cmd.ProcessState.ExitCode(), nil
}

// isCrash holds for a signal (-1), the status of a loader that misses a library (127) or of a shell that tells of a
// signal (above 128), and Windows' exception codes.
func isCrash(status int) bool { return status < 0 || status >= 126 && status != 255 }
