package smoke

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// ExecMarker starts this program as `ggmlpack exec`, whether it is the command or a Mage binary. The folder, the backend,
// the variant and the command follow it. Each bundle needs a process of its own, since a process can load only one ggml.
const ExecMarker = "--ggmlpack-exec"

// runCommand runs one of the configuration's commands in one bundle.
func (g Gate) runCommand(ctx context.Context, command config.Smoke, bundle bundles.Bundle) (ranOn string, err error) {
	throughLoader := bundle.Platform == host.Platform() && !bundle.IsLinked()
	_, shipped := findProgram(g.Index.PartsOf(bundle), command.Run[0])
	if !throughLoader && !shipped {
		return "", cannotRun{notShipped(command.Run[0], bundle)}
	}
	defer g.Progress.Start("run " + filepath.Base(command.Run[0]) + " in " + bundle.String()).End()
	in, err := install(ctx, g.Dir, bundle)
	if err != nil {
		return "", err
	}
	defer in.remove()
	ctx, cancel := context.WithTimeout(ctx, command.Timeout)
	defer cancel()
	var cmd *exec.Cmd
	if throughLoader {
		// The loader proves that the backend loads, where ggml's own discovery would fall back to the CPU in silence.
		self, _ := os.Executable()
		args := []string{ExecMarker, in.folder, string(bundle.Backend), bundle.Variant}
		cmd = proc.Command(ctx, self, append(args, command.Run...)...)
		ranOn = "this machine"
	} else {
		// An install may give a file another place than its part does.
		program, _ := findProgram(in.parts, command.Run[0])
		cmd = in.command(ctx, program, command.Run[1:]...)
		ranOn = in.machine.Name(in.model)
	}
	cmd.Dir = filepath.Dir(g.Config.Path)
	cmd.Env = proc.WithoutSecrets(cmd.Env)
	return ranOn, runAndJudge(ctx, cmd, command)
}

// notShipped says why a program from outside the release cannot run with the bundle here.
func notShipped(program string, bundle bundles.Bundle) error {
	if bundle.IsLinked() {
		return fmt.Errorf("%s is not a program of the release, so it cannot run with a linked bundle", program)
	}
	return fmt.Errorf("%s is not a program of the release; run `ggmlpack smoke` on a %s machine",
		program, bundle.Platform)
}

func runAndJudge(ctx context.Context, cmd *exec.Cmd, command config.Smoke) error {
	var tail proc.Tail
	expected := expectation{missing: slices.Clone(command.Expect)}
	cmd.Stdout = io.MultiWriter(&tail, &expected)
	cmd.Stderr = cmd.Stdout
	err := cmd.Run()
	proc.EndChildren(cmd)
	switch {
	case tail.Flooded():
		err = fmt.Errorf("%w, as a prompt does that gets no input", proc.ErrFlood)
	case errors.Is(ctx.Err(), context.DeadlineExceeded):
		err = fmt.Errorf("did not end within %s (timeout sets that)", command.Timeout)
	case err != nil:
		err = fmt.Errorf("ended with %w", err)
	case len(expected.missing) > 0:
		err = fmt.Errorf("did not print %q", expected.missing[0])
	}
	return withOutput(err, &tail)
}

func withOutput(err error, tail *proc.Tail) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; its output ends:\n%s", err, proc.LastLines(tail.String(), 12))
}

// expectation looks for texts in a stream, and keeps no more of it than the longest text needs.
type expectation struct {
	missing []string
	window  []byte
}

func (e *expectation) Write(p []byte) (int, error) {
	e.window = append(e.window, p...)
	lines := bytes.ReplaceAll(e.window, []byte("\r\n"), []byte("\n"))
	e.missing = slices.DeleteFunc(e.missing, func(text string) bool { return bytes.Contains(lines, []byte(text)) })
	keep := 0
	for _, text := range e.missing {
		// Each of its line ends may arrive as two bytes.
		keep = max(keep, 2*len(text))
	}
	e.window = e.window[:copy(e.window, e.window[max(0, len(e.window)-keep):])]
	return len(p), nil
}
