package cmake

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// stepError is a command that failed, with the lines of its output that tell why.
type stepError struct {
	step  string
	lines []string
	log   string
}

func (e *stepError) Error() string { return e.step + " failed: " + strings.Join(e.lines, "\n") }

var tellingLine = regexp.MustCompile(
	`(?i)\berror\b\s*(:|[A-Z]+\d+|at )|fatal|undefined (reference|symbol)|cannot find|could not find|killed|no space left|#error`,
)

const mostTellingLines = 8

// runStep runs a command with its output appended to the tree's log, and passes each line to watch.
func (t *Tree) runStep(ctx context.Context, command []string, watch func(line string), env ...string) error {
	log, err := os.OpenFile(t.logPath(), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644)
	if err != nil {
		return err
	}
	defer log.Close()
	fmt.Fprintln(log, "$", proc.Quote(command...))
	reader, writer := io.Pipe()
	cmd := t.stepCommand(ctx, command)
	cmd.Dir = t.Dir
	cmd.Stdout = writer
	cmd.Stderr = writer
	cmd.Env = slices.Concat(t.withGit(t.Compiler.Environ(t.withCUDAHost(t.env()))),
		[]string{"NINJA_STATUS=[%f/%t] "}, env)
	ended := make(chan error, 1)
	go func() {
		ended <- cmd.Run()
		_ = writer.Close()
	}()
	lines := scanOutput(io.TeeReader(reader, ignoringErrors{log}), func(line string) {
		t.noteDownload(line)
		watch(line)
	})
	if err := <-ended; err != nil {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if len(lines) == 0 {
			lines = []string{err.Error()}
		}
		for i, line := range lines {
			lines[i] = strings.ReplaceAll(line, t.Dir+string(filepath.Separator), "")
		}
		// CMake ignores its failed writes, and then blames the compiler.
		if free, known := fsutil.FreeSpace(t.Dir); known && free < 32<<20 {
			lines = []string{
				"the cache's disk is full; make room with `ggmlpack cache prune`, or set GGMLPACK_CACHE to a folder on another disk",
			}
		}
		return &stepError{step: filepath.Base(command[0]), lines: lines, log: t.logPath()}
	}
	return nil
}

// ignoringErrors keeps a child's output flowing when the log's disk is full. The child reports that disk itself.
type ignoringErrors struct{ io.Writer }

func (w ignoringErrors) Write(p []byte) (int, error) {
	_, _ = w.Writer.Write(p)
	return len(p), nil
}

// scanOutput reads to the end and returns the first telling lines, or the last few lines if none tells.
func scanOutput(output io.Reader, watch func(line string)) []string {
	var telling, last []string
	// CMake puts an error's text on the indented lines after its heading.
	inCMakeError := false
	for lines := bufio.NewReader(output); ; {
		line, err := lines.ReadString('\n')
		if text := strings.TrimSpace(line); text != "" {
			watch(text)
			text = text[:min(len(text), 300)]
			inCMakeError = strings.HasPrefix(line, "CMake Error") || inCMakeError && strings.HasPrefix(line, " ")
			if inCMakeError {
				// What CMake merely noted on the way must not crowd out its error.
				telling = slices.DeleteFunc(telling, func(said string) bool { return strings.HasPrefix(said, "-- ") })
			}
			if (inCMakeError || tellingLine.MatchString(text)) && len(telling) < mostTellingLines &&
				!slices.Contains(telling, text) {
				telling = append(telling, text)
			}
			last = append(last[max(0, len(last)-3):], text)
		}
		if err != nil {
			break
		}
	}
	if len(telling) == 0 {
		return last
	}
	return telling
}

// LogOf returns the log of the step that err is about, if there is one.
func LogOf(err error) string {
	if step, ok := errors.AsType[*stepError](err); ok {
		return step.log
	}
	return ""
}
