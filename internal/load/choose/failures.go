package choose

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Refusal is a rejection that is not yet tied to a bundle. Nil means none.
type Refusal struct {
	Reason  Reason
	Message string
}

// Refuse formats a refusal.
func Refuse(reason Reason, format string, args ...any) *Refusal {
	return &Refusal{reason, fmt.Sprintf(format, args...)}
}

// Of ties the refusal to a bundle.
func (r *Refusal) Of(bundle bundles.Bundle) Rejection {
	return Rejection{bundle.Backend, bundle.Variant, r.Reason, r.Message}
}

// Failures holds what fetching and trying have shown. The next choice avoids them.
type Failures map[FailureKey]*Refusal

// FailureKey names a bundle, and one of its devices by the driver's index.
type FailureKey struct {
	Bundle string
	Device int
}

// WholeBundle stands for all of a bundle's devices.
const WholeBundle = -1

// Whole returns the key of a failure on all of a bundle's devices.
func Whole(bundle bundles.Bundle) FailureKey { return FailureKey{bundle.String(), WholeBundle} }

// FailureRecord is one failure, as the store and a report hold it.
type FailureRecord struct {
	Bundle string `json:"bundle"`
	// Device is the driver's index of the card, or -1 for all.
	Device  int    `json:"device"`
	Reason  Reason `json:"reason"`
	Message string `json:"message"`
}

// Records lists the failures in a fixed order.
func (f Failures) Records() []FailureRecord {
	records := []FailureRecord{}
	for key, why := range f {
		records = append(records, FailureRecord{key.Bundle, key.Device, why.Reason, why.Message})
	}
	slices.SortFunc(records, func(a, b FailureRecord) int {
		return cmp.Or(cmp.Compare(a.Bundle, b.Bundle), cmp.Compare(a.Device, b.Device))
	})
	return records
}

// FailuresOf reverses [Failures.Records], and adds suffix to each message.
func FailuresOf(records []FailureRecord, suffix string) Failures {
	f := Failures{}
	for _, record := range records {
		f[FailureKey{record.Bundle, record.Device}] = &Refusal{record.Reason, record.Message + suffix}
	}
	return f
}

// OfCPU returns the error for a result whose CPU level failed its trial, or nil.
func (f Failures) OfCPU(result *Result) error {
	why := f[Whole(result.CPU.Bundle)]
	if why == nil {
		return nil
	}
	return Unusable(fmt.Sprintf("CPU level %s failed its trial:", result.Level), why.Of(result.CPU.Bundle))
}
