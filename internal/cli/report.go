package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/jobs"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
)

// app is what every command shares. Results go to stdout, progress to progress.
type app struct {
	// stdout remembers a failed write until finish flushes it. Only another program writes to plainStdout.
	stdout              *bufio.Writer
	plainStdout, stderr io.Writer
	progress            *ui.Progress
	json                bool
	// result waits for finish, which makes one JSON document of it and any error.
	result any
}

func newApp(stdout, stderr io.Writer) *app {
	return &app{stdout: bufio.NewWriter(stdout), plainStdout: stdout, stderr: stderr, progress: ui.New(stderr)}
}

// Job is the Run method of a job.
type Job[R any] func(context.Context, *ui.Progress) (*R, error)

func run[R any](ctx context.Context, a *app, job Job[R], text func(io.Writer, *R)) error {
	result, err := job(ctx, a.progress)
	if result != nil {
		a.report(result, func(out io.Writer) { text(out, result) })
	}
	return err
}

// report prints result as JSON under --json, and otherwise calls text.
func (a *app) report(result any, text func(out io.Writer)) {
	a.result = result
	if !a.json {
		text(ui.Screen{Writer: a.stdout, Width: ui.Width(a.plainStdout)})
	}
}

// finish ends the output, says what went wrong if anything did, and returns the exit status.
func (a *app) finish(ctx context.Context, err error) int {
	if status, ok := errors.AsType[jobs.ExitStatus](err); ok {
		return int(status)
	}
	if err != nil && ctx.Err() != nil {
		err = errors.New("interrupted; run the command again to carry on")
	}
	err = redact.Error(err)
	var unwritten error
	if a.json {
		unwritten = a.writeJSON(err)
	}
	unwritten = cmp.Or(unwritten, a.stdout.Flush())
	if unwritten != nil {
		err = errors.Join(err, fmt.Errorf("cannot write the output: %w", unwritten))
	}
	if err == nil {
		return 0
	}
	if unwritten != nil || !errors.Is(err, jobs.ErrFindings) {
		fmt.Fprintln(a.stderr, ui.Wrap(a.stderr, "ggmlpack: "+err.Error()))
	}
	if fault.IsInput(err) {
		return 2
	}
	return 1
}

// writeJSON writes one object: the keys of the result, and "error" if the command failed.
func (a *app) writeJSON(failure error) error {
	document := a.result
	if failure != nil {
		if unusable, ok := errors.AsType[*loader.UnusableError](failure); ok && document == nil {
			document = map[string]any{
				"level":    "",
				"chosen":   []string{},
				"rejected": append([]loader.Rejection{}, unusable.Rejected...),
			}
		}
		data, err := json.Marshal(document)
		keys := map[string]json.RawMessage{}
		if err == nil && document != nil {
			err = json.Unmarshal(data, &keys)
		}
		if err != nil {
			return err
		}
		// A string always marshals.
		keys["error"], _ = json.Marshal(failure.Error())
		document = keys
	}
	if document == nil {
		return nil
	}
	encoder := json.NewEncoder(a.stdout)
	encoder.SetIndent("", "  ")
	encoder.SetEscapeHTML(false)
	return encoder.Encode(document)
}
