package choose

import (
	"fmt"
	"strings"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// Rejection says why a bundle is not used.
type Rejection struct {
	Backend matrix.Backend `json:"backend"`
	Variant string         `json:"variant,omitempty"`
	Reason  Reason         `json:"reason"`
	// Message gives the cause and the remedy.
	Message string `json:"message"`
}

func (r Rejection) String() string {
	return fmt.Sprintf("%s: %s (%s)", strings.TrimSuffix(string(r.Backend)+"+"+r.Variant, "+"), r.Message, r.Reason)
}

// Reason is the kind of a rejection. Later versions may add more.
type Reason string

// The reasons. Package loader says what each means.
const (
	ReasonNotRequested       Reason = "not-requested"
	ReasonOutranked          Reason = "outranked"
	ReasonNotInRelease       Reason = "not-in-release"
	ReasonOtherVariant       Reason = "other-variant"
	ReasonABIMismatch        Reason = "abi-mismatch"
	ReasonUnknownRequirement Reason = "unknown-requirement"
	ReasonCPUFeatures        Reason = "cpu-features"
	ReasonLibc               Reason = "libc"
	ReasonLibstdcxx          Reason = "libstdc++"
	ReasonOSTooOld           Reason = "os-too-old"
	ReasonNoDriver           Reason = "no-driver"
	ReasonDriverTooOld       Reason = "driver-too-old"
	ReasonDriverMismatch     Reason = "driver-mismatch"
	ReasonDriverFailed       Reason = "driver-failed"
	ReasonDenied             Reason = "denied"
	ReasonNoDevice           Reason = "no-device"
	ReasonUnfitDevice        Reason = "unfit-device"
	ReasonSoftwareDevice     Reason = "software-device"
	ReasonNoGPUCode          Reason = "no-gpu-code"
	ReasonTooLittleMemory    Reason = "too-little-memory"
	ReasonMissingLibrary     Reason = "missing-library"
	ReasonUnavailable        Reason = "unavailable"
	ReasonCrashed            Reason = "crashed"
	ReasonTimedOut           Reason = "timed-out"
	ReasonWrongResult        Reason = "wrong-result"
	ReasonLoadFailed         Reason = "load-failed"
)

// UnusableError reports that what the caller asked for cannot be had on this machine.
type UnusableError struct {
	summary string
	// Rejected holds every reason.
	Rejected []Rejection
}

func (e *UnusableError) Error() string {
	lines := []string{e.summary}
	for _, rejection := range e.Rejected {
		lines = append(lines, rejection.String())
	}
	return strings.Join(lines, "\n  ")
}

// Unusable returns the error with this first line and these reasons.
func Unusable(summary string, rejected ...Rejection) error {
	return &UnusableError{summary, rejected}
}
