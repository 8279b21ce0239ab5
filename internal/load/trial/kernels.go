package trial

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/load/process"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

const (
	// usualDeadline is how long a module may go without an answer or a sign of work.
	usualDeadline = 2 * time.Minute
	// longestCompile is how long a driver may work on the kernels of a first run.
	longestCompile = 30 * time.Minute
)

// deadlineFor returns the deadline of a child that does the work of so many trials. One that the user set is exact.
func (p *Prover) deadlineFor(m *process.Module, trials time.Duration) child.Deadline {
	if p.isExact {
		return child.Deadline{Total: trials * p.deadline}
	}
	return child.Deadline{Total: longestCompile, Idle: trials * p.deadline, OnSlow: func() {
		p.events.Logger.Warn("the driver is still at work; a first start may compile kernels for minutes",
			"backend", m.Backend)
	}}
}

// leadToKernelCache has the module keep its compiled kernels in the store, unless the user has named a place.
// ggml's own place is open to all users, so where the store has none, nothing is kept.
func (p *Prover) leadToKernelCache(m *process.Module) {
	variable := m.Driver.Rules().KernelCache
	isSet := func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		return name == variable && value != ""
	}
	if variable == "" || slices.ContainsFunc(slices.Concat(dl.Environ(), m.Spec.Env), isSet) {
		return
	}
	dir := dl.NameForGetenv(store.KernelsOf(p.store).Use())
	m.Spec.Env = slices.Concat(m.Spec.Env, []string{variable + "=" + cmp.Or(dir, "off")})
}
