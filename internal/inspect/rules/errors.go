package rules

import (
	"errors"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// The errors that say why an audit could not be made. Package audit describes them.
var (
	ErrNothingToAudit = errors.New("nothing to audit")
	ErrUnreadable     = errors.New("unreadable input")
	ErrInvalidOption  = errors.New("invalid option")
)

// FailedError is what [Report.Err] returns for an audit that was made and found errors.
type FailedError struct {
	// Findings are those of severity [Error], worst first.
	Findings []Finding
}

func (e *FailedError) Error() string {
	const shown = 5
	causes := byCause(e.Findings)
	lines := []string{"the audit found " + count(len(causes), "error") + ":"}
	for _, same := range causes[:min(len(causes), shown)] {
		lines = append(lines, "  "+same[0].Rule+": "+printable(same[0].Message))
	}
	if len(causes) > shown {
		lines = append(lines, "  `ggmlpack audit` lists the rest")
	}
	return strings.Join(lines, "\n")
}

// NothingToAudit formats an error that matches [ErrNothingToAudit].
func NothingToAudit(format string, args ...any) error {
	return fault.Mark(fault.Inputf(format, args...), ErrNothingToAudit)
}

// Unreadable marks an error that the input caused. Others, such as a cancelled context, stay as they are.
func Unreadable(err error) error {
	if !fault.IsInput(err) || errors.Is(err, ErrNothingToAudit) {
		return err
	}
	return fault.Mark(err, ErrUnreadable)
}
