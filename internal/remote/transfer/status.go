package transfer

import (
	"errors"
	"io"
	"io/fs"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// StatusError is an answer other than the one hoped for.
type StatusError struct {
	Code   int
	Detail string
	wait   time.Duration
}

// NewStatusError describes resp, and reads the start of its body.
func NewStatusError(resp *http.Response) *StatusError {
	body, _ := io.ReadAll(io.LimitReader(resp.Body, 64<<10))
	// Feeds give their reason in the status line.
	failure := &StatusError{Code: resp.StatusCode, Detail: resp.Status}
	if text := strings.Join(strings.Fields(string(body)),
		" "); text != "" && len(text) < 500 &&
		!strings.HasPrefix(text, "<") {
		failure.Detail += ": " + text
	}
	after := resp.Header.Get("Retry-After")
	if seconds, err := strconv.ParseInt(after, 10, 32); err == nil {
		failure.wait = time.Duration(seconds) * time.Second
	} else if when, err := http.ParseTime(after); err == nil {
		failure.wait = time.Until(when)
	}
	return failure
}

func (e *StatusError) Error() string { return "the server answered " + e.Detail }

// RetryAfter returns the pause that the server asked for.
func (e *StatusError) RetryAfter() time.Duration { return e.wait }

// Classify marks an error with this HTTP status as [fs.ErrNotExist] or [fs.ErrPermission], where it means that.
func Classify(err error, status int) error {
	switch status {
	case http.StatusNotFound, http.StatusGone:
		return fault.Mark(err, fs.ErrNotExist)
	case http.StatusUnauthorized, http.StatusForbidden:
		return fault.Mark(err, fs.ErrPermission)
	}
	return err
}

// Status returns the code of the [*StatusError] in err, or 0.
func Status(err error) int {
	if failure, ok := errors.AsType[*StatusError](err); ok {
		return failure.Code
	}
	return 0
}

func passing(code int) bool {
	return code == http.StatusRequestTimeout || code == http.StatusTooManyRequests ||
		code >= 500 && code != http.StatusNotImplemented
}
