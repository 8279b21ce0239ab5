// Package child runs risky native code in a second copy of this program, so that a crash or a hang costs only that copy.
package child

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"sync/atomic"
	"time"
)

const (
	jobVariable = "GGMLPACK_CHILD"
	// marker sets the answer apart from whatever a driver prints.
	marker = "\x1eggmlpack-answer "
)

var (
	// ErrNoInit means that a second copy of this program would run the application and not a job.
	ErrNoInit = errors.New(
		"GPU drivers are tried in a child process: call loader.Init() as the first line of main (and of TestMain)",
	)
	// ErrTimeout is wrapped when a child does not answer by its deadline.
	ErrTimeout = errors.New("no answer")
	// ErrCrashed is wrapped when a child ends by itself without an answer.
	ErrCrashed = errors.New("it ended the process that tried it")

	// Restart is the command that starts this program again where its path alone does not, as under an emulator.
	Restart []string

	handlers = map[string]func(request []byte) (any, error){}
	serving  atomic.Bool
)

// Job is work that a child does.
type Job[Request, Answer any] struct{ name string }

// Define registers a job. It must be called while packages initialise.
func Define[Request, Answer any](name string, work func(Request) (Answer, error)) Job[Request, Answer] {
	handlers[name] = func(data []byte) (any, error) {
		var request Request
		if err := json.Unmarshal(data, &request); err != nil {
			return nil, err
		}
		return work(request)
	}
	return Job[Request, Answer]{name}
}

type envelope[T any] struct {
	Answer T
	Error  string
}

// Serve does the job and exits if this process is a child, and otherwise returns at once.
func Serve() {
	serving.Store(true)
	name := os.Getenv(jobVariable)
	if name == "" {
		return
	}
	_ = os.Unsetenv(jobVariable)
	input := bufio.NewReader(os.Stdin)
	request, err := input.ReadBytes('\n')
	if err != nil || handlers[name] == nil {
		fmt.Fprintf(os.Stderr, "%s=%s is for ggmlpack's own use; unset it\n", jobVariable, name)
		os.Exit(2)
	}
	go func() {
		// The parent holds the pipe open for as long as it lives.
		_, _ = io.Copy(io.Discard, input)
		os.Exit(1)
	}()
	quietCrashes()
	go showWork()
	var reply envelope[any]
	if reply.Answer, err = handlers[name](request); err != nil {
		reply.Error = err.Error()
	}
	data, err := json.Marshal(reply)
	if err != nil {
		data, _ = json.Marshal(envelope[any]{Error: err.Error()})
	}
	fmt.Printf("\n%s%s\n", marker, data)
	os.Exit(0)
}

// Ready returns [ErrNoInit] unless [Serve] has been called.
func Ready() error {
	if !serving.Load() {
		return ErrNoInit
	}
	return nil
}

// Run does the job in a new child, whose environment is the user's with the given "NAME=value" entries added.
func (j Job[Request, Answer]) Run(
	ctx context.Context,
	timeout time.Duration,
	request Request,
	env ...string,
) (Answer, error) {
	return j.RunUntil(ctx, Deadline{Total: timeout}, request, env...)
}

// RunUntil is [Job.Run] for work that may take long.
func (j Job[Request, Answer]) RunUntil(
	ctx context.Context,
	deadline Deadline,
	request Request,
	env ...string,
) (Answer, error) {
	var reply envelope[Answer]
	input, err := json.Marshal(request)
	if err != nil {
		return reply.Answer, err
	}
	ended := announce(ctx, request)
	stderr := &tail{}
	output, err := run(ctx, deadline, stderr, append(input, '\n'),
		slices.Concat(env, []string{jobVariable + "=" + j.name}))
	if err == nil {
		err = json.Unmarshal(output, &reply)
	}
	if err == nil && reply.Error != "" {
		err = errors.New(reply.Error)
	}
	ended(stderr.String(), reply.Answer, err)
	return reply.Answer, err
}
