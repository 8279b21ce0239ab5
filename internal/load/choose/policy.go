package choose

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// BackendVariable holds the end user's exact choice.
const BackendVariable = "GGMLPACK_BACKEND"

// Preferences are the options of a choice that a report records.
type Preferences struct {
	Only           []matrix.Backend `json:"only,omitempty"`
	Prefer         []matrix.Backend `json:"prefer,omitempty"`
	Without        []matrix.Backend `json:"without,omitempty"`
	Level          string           `json:"level,omitempty"`
	Variant        string           `json:"variant,omitempty"`
	MinMemory      uint64           `json:"min_memory,omitempty"`
	AllUsable      bool             `json:"all_usable,omitempty"`
	RequireGPU     bool             `json:"require_gpu,omitempty"`
	AllowSoftware  bool             `json:"allow_software,omitempty"`
	WithoutRuntime bool             `json:"without_runtime,omitempty"`
}

// Or fills what p leaves open from defaults.
func (p Preferences) Or(defaults Preferences) Preferences {
	if len(p.Only)+len(p.Prefer)+len(p.Without) == 0 {
		p.Only = defaults.Only
		p.Prefer = defaults.Prefer
		p.Without = defaults.Without
	}
	p.Level = cmp.Or(p.Level, defaults.Level)
	p.Variant = cmp.Or(p.Variant, defaults.Variant)
	p.MinMemory = cmp.Or(p.MinMemory, defaults.MinMemory)
	p.AllUsable = p.AllUsable || defaults.AllUsable
	p.RequireGPU = p.RequireGPU || defaults.RequireGPU
	p.AllowSoftware = p.AllowSoftware || defaults.AllowSoftware
	p.WithoutRuntime = p.WithoutRuntime || defaults.WithoutRuntime
	return p
}

// Policy is all that the caller and the end user want of a choice. [Policy.Resolve] prepares it for one release.
type Policy struct {
	Preferences
	Required Required
	// Override is the value of GGMLPACK_BACKEND.
	Override string
	// LoadedCore is the ID of the core that the process has loaded, or will follow.
	LoadedCore string
	// ForStockGGML is set when the choice is for a program that goes by ggml's own device list.
	ForStockGGML bool
	// Avoided says why a program could not load each of these backends.
	Avoided map[matrix.Backend]string
	// TakesOnDemand tells which on-demand parts to use although no card needs them. Nil takes none, as a first start.
	TakesOnDemand func(bundles.Part) bool
	// WholeParts rules out the parts for one GPU target. IsOnMachine, if set, tells which parts cost no download.
	WholeParts  bool
	IsOnMachine func(bundles.Part) bool
}

// Exactly returns the policy for one backend and the CPU, whatever else was asked for.
func (p Policy) Exactly(backend matrix.Backend) Policy {
	p.Only = []matrix.Backend{backend}
	p.RequireGPU = false
	p.Override = ""
	return p
}

// named lists the backends that the caller or the user named, best first.
func (p Policy) named() []matrix.Backend {
	if len(p.Only) > 0 {
		return p.Only
	}
	if end := slices.Index(p.Prefer, matrix.CPU); end >= 0 {
		return p.Prefer[:end]
	}
	return p.Prefer
}

// Names reports whether the caller or the user named the backend.
func (p Policy) Names(backend matrix.Backend) bool { return Lists(p.named(), backend) }

// Excludes reports whether the caller or the user ruled a backend out.
func (p Policy) Excludes(backend matrix.Backend) bool {
	closed := len(p.Only) > 0 || slices.Contains(p.Prefer, matrix.CPU)
	return Lists(p.Without, backend) || closed && !p.Names(backend)
}

// allows reports whether a bundle other than the CPU's may be chosen.
func (p Policy) allows(bundle bundles.Bundle) bool {
	return !p.Excludes(bundle.Backend) && (p.Names(bundle.Backend) || !drivers.TraitsOf(bundle).OnRequest)
}

// HidesFromStockGGML reports whether a backend is kept from stock ggml, which would take its device before the CPU.
// Such a backend ranks after the CPU, nobody named it, and no driver has shown that there is hardware for it.
func (p Policy) HidesFromStockGGML(next *Candidate) bool {
	if next == nil || p.Names(next.Backend()) {
		return false
	}
	return next.Traits.Priority < 0 && next.Traits.Driver != "" && next.Driver.API == ""
}

// leavesOut tells why a plan for another program must not name the candidate, or returns nil.
func (p Policy) leavesOut(next *Candidate) *Refusal {
	if why, ok := p.Avoided[next.Backend()]; ok {
		return Refuse(ReasonLoadFailed, "%s", why)
	}
	if p.ForStockGGML && p.HidesFromStockGGML(next) {
		return Refuse(ReasonNotRequested, "it ranks after the CPU, so it is used only if it is named (%s=%s)",
			BackendVariable, next.Backend())
	}
	return nil
}

// DeviceRank places a device among those that were loaded; lower is better. The devices of a backend with a negative
// priority come after the CPU, unless they were asked for. from is nil for a device that no choice brought.
func (p Policy) DeviceRank(kind host.DeviceType, from *Candidate, hasCard bool) int {
	demoted := from != nil && from.Traits.Priority < 0 && kind != TypeAccelerator
	if demoted && !p.Names(from.Backend()) && (!p.RequireGPU || !hasCard) {
		return 2*slices.Index(typeOrder, TypeCPU) + 1
	}
	return 2 * slices.Index(typeOrder, kind)
}

// Query holds only what the bundles that may be chosen depend on, so a backend that is ruled out has no driver opened.
func (p Policy) Query(index *bundles.Index, platform matrix.Platform) host.Query {
	var query host.Query
	for _, bundle := range index.Bundles {
		if bundle.Platform != platform || bundle.Backend != matrix.CPU && !p.allows(bundle) {
			continue
		}
		if api := DriverAPI(bundle); api != "" && !slices.Contains(query.APIs, api) {
			query.APIs = append(query.APIs, api)
		}
		for _, requirement := range bundle.Requires {
			switch requirement.Type {
			case bundles.RequireHostLibraries:
				query.Libraries = append(query.Libraries, requirement.Names...)
			case bundles.RequireLibstdcxx, bundles.RequireCXXABI:
				query.Libraries = append(query.Libraries, libstdcxx)
			}
		}
	}
	slices.Sort(query.Libraries)
	query.Libraries = slices.Compact(query.Libraries)
	return query
}
