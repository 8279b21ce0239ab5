package proc

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

const (
	tailSize    = 64 << 10
	longestLine = 2000
)

// ErrFlood is the error for a program that printed more than the limit.
var ErrFlood = fmt.Errorf("printed more than %s", limits.Output.Size())

// Output runs cmd and returns its standard output. What it printed shows only in the error of a failed run,
// and in cmd.Stderr if that is set.
func Output(ctx context.Context, cmd *exec.Cmd) ([]byte, error) {
	var stdout bytes.Buffer
	var stdoutEnd, stderrEnd Tail
	cmd.Stdout = io.MultiWriter(&stdoutEnd, &stdout)
	cmd.Stderr = io.MultiWriter(&stderrEnd, cmp.Or(cmd.Stderr, io.Discard))
	err := cmd.Run()
	if ctx.Err() != nil {
		return nil, ctx.Err()
	}
	if stdoutEnd.Flooded() || stderrEnd.Flooded() {
		err = ErrFlood
	}
	if err != nil {
		said := stderrEnd.String()
		if strings.TrimSpace(said) == "" {
			said = stdoutEnd.String()
		}
		return stdout.Bytes(), fmt.Errorf("%s: %w\n%s", filepath.Base(cmd.Path), err, LastLines(said, 12))
	}
	return stdout.Bytes(), nil
}

// Tail keeps the end of what a program prints. Past the limit it refuses to take more, which closes the program's pipe.
type Tail struct {
	end   []byte
	total int64
}

func (t *Tail) Write(p []byte) (int, error) {
	t.total += int64(len(p))
	if t.Flooded() {
		return 0, ErrFlood
	}
	t.end = append(t.end, p...)
	if len(t.end) > 2*tailSize {
		t.end = t.end[:copy(t.end, t.end[len(t.end)-tailSize:])]
	}
	return len(p), nil
}

// Flooded reports whether the program printed more than the limit.
func (t *Tail) Flooded() bool { return t.total > limits.Output.Bytes }

func (t *Tail) String() string { return string(t.end) }

// LastLines returns the end of a program's output, without secrets and indented for a message.
func LastLines(text string, count int) string {
	lines := strings.Split(strings.TrimSpace(text), "\n")
	lines = lines[max(0, len(lines)-count):]
	for i, line := range lines {
		// A progress meter writes over its line.
		line = strings.TrimRight(line, "\r")
		line = redact.Text(line[strings.LastIndexByte(line, '\r')+1:])
		if len(line) > longestLine {
			line = "..." + strings.ToValidUTF8(line[len(line)-longestLine:], "")
		}
		lines[i] = line
	}
	return "  " + strings.Join(lines, "\n  ")
}
