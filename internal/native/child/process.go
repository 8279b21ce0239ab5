package child

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

// run starts a child, gives it the input, and returns its answer.
// The answer counts as soon as it arrives, since a driver may hang while the process ends.
func run(ctx context.Context, deadline Deadline, stderr *tail, input []byte, env []string) ([]byte, error) {
	if err := Ready(); err != nil {
		return nil, err
	}
	limited, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	cmd, err := command(limited, env)
	if err != nil {
		return nil, fmt.Errorf("cannot start a child process: %w", err)
	}
	stdout := &answerReader{answer: make(chan []byte, 1), signs: make(chan struct{}, 1), stop: stop}
	go deadline.enforce(limited, stdout.signs, stop)
	cmd.Stdout = stdout
	cmd.Stderr = stderr
	stdin, err := cmd.StdinPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, errors.Join(ctx.Err(), fmt.Errorf("cannot start a child process: %w", err))
	}
	ended := make(chan struct{})
	go func() {
		_, _ = stdin.Write(input)
		_ = cmd.Wait()
		close(ended)
	}()
	select {
	case <-ended:
	case <-limited.Done():
		// A process stuck inside a kernel driver may outlast even SIGKILL, so the wait is short.
		select {
		case <-ended:
		case <-time.After(time.Second):
		}
	}
	switch {
	case len(stdout.answer) > 0:
		return <-stdout.answer, nil
	case ctx.Err() != nil:
		return nil, ctx.Err()
	case limited.Err() != nil:
		return nil, context.Cause(limited)
	case cmd.ProcessState == nil || killedFromOutside(cmd.ProcessState):
		return nil, fmt.Errorf("the process that tried it was stopped (%s)", cmd.ProcessState)
	}
	return nil, fmt.Errorf("%w (%s)", ErrCrashed, stderr.cause(cmd.ProcessState.String()))
}

// command returns this program as a child that is killed when ctx ends.
func command(ctx context.Context, env []string) (*exec.Cmd, error) {
	line := Restart
	if line == nil {
		self, err := executable()
		if err != nil {
			return nil, err
		}
		line = []string{self}
	}
	cmd := exec.CommandContext(ctx, line[0], line[1:]...)
	cmd.Env = slices.Concat(dl.Environ(), []string{"GOTRACEBACK=none", "GGML_NO_BACKTRACE=1"}, env)
	cmd.WaitDelay = time.Second
	detach(cmd)
	return cmd, nil
}

// answerReader looks for the answer among all that a child prints, and then stops the child.
// It passes on the signs of work that come before.
type answerReader struct {
	answer chan []byte
	signs  chan struct{}
	stop   context.CancelCauseFunc
	line   []byte
	found  bool
}

func (r *answerReader) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		if r.found {
			break
		}
		r.line = append(r.line, piece...)
		line, whole := bytes.CutSuffix(r.line, []byte("\n"))
		if !whole {
			break
		}
		r.line = nil
		if string(line) == signOfWork && len(r.signs) == 0 {
			r.signs <- struct{}{}
		}
		if _, answer, marked := bytes.Cut(line, []byte(marker)); marked {
			r.found = true
			r.answer <- answer
			r.stop(nil)
		}
	}
	return len(p), nil
}
