package cmake

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/offline"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// stepError is a command that failed, with the lines of its output that tell why.
type stepError struct {
	step  string
	lines []string
	log   string
}

func (e *stepError) Error() string { return e.step + " failed: " + strings.Join(e.lines, "\n") }

// stepRunner runs the commands of one build of a tree.
type stepRunner struct {
	spec    *Spec
	offline *Offline
}

// run runs a command with its output appended to the tree's log, and passes each line to watch.
func (r stepRunner) run(ctx context.Context, command []string, watch func(line string), env ...string) error {
	log, err := os.OpenFile(r.spec.Folder.log(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	fmt.Fprintln(log, "$", proc.Quote(command...))
	reader, writer := io.Pipe()
	cmd := r.command(ctx, command, env)
	cmd.Stdout = writer
	cmd.Stderr = writer
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Run()
		_ = writer.Close()
	}()
	lines := scanOutput(io.TeeReader(reader, ignoringErrors{log}), func(line string) {
		if name, refused := offline.Refused(line); refused && r.offline != nil {
			r.offline.Refused(name)
		}
		watch(line)
	})
	err = <-ended
	switch {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case len(lines) == 0:
		lines = []string{err.Error()}
	}
	return r.failure(filepath.Base(command[0]), lines)
}

func (r stepRunner) command(ctx context.Context, words, env []string) *exec.Cmd {
	var cmd *exec.Cmd
	if r.offline == nil {
		cmd = proc.Command(ctx, words[0], words[1:]...)
	} else {
		cmd = offline.Command(ctx, r.offline.Isolate, words...)
	}
	cmd.Dir = string(r.spec.Folder)
	cmd.Env = r.spec.withGit(r.spec.Compiler.Environ(r.spec.commandEnv()))
	cmd.Env = append(cmd.Env, "NINJA_STATUS=[%f/%t] ")
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

func (r stepRunner) failure(step string, lines []string) error {
	dir := string(r.spec.Folder)
	for i, line := range lines {
		lines[i] = strings.ReplaceAll(line, dir+string(filepath.Separator), "")
	}
	hints := r.spec.Module.Hints
	for _, pattern := range slices.Sorted(maps.Keys(hints)) {
		if matches, _ := regexp.MatchString(pattern, strings.Join(lines, "\n")); matches {
			lines = append(lines, hints[pattern])
		}
	}
	// CMake ignores its failed writes, and then blames the compiler.
	if free, known := fsutil.FreeSpace(dir); known && free < 32<<20 {
		lines = []string{"the cache's disk is full; make room with `ggmlpack cache prune`, " +
			"or set GGMLPACK_CACHE to a folder on another disk"}
	}
	return &stepError{step: step, lines: lines, log: r.spec.Folder.log()}
}

// ignoringErrors keeps a child's output flowing when the log's disk is full. The child reports that disk itself.
type ignoringErrors struct{ io.Writer }

func (w ignoringErrors) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

// LogOf returns the log of the step that err is about, if there is one.
func LogOf(err error) string {
	if step, ok := errors.AsType[*stepError](err); ok {
		return step.log
	}
	return ""
}
