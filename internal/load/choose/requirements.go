package choose

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

const libstdcxx = "libstdc++.so.6"

// unmet returns the first requirement that the host does not meet. GPU targets are checked card by card.
func unmet(requirements []bundles.Requirement, h *host.Description) *Refusal {
	for _, requirement := range requirements {
		if why := check(requirement, h); why != nil {
			return why
		}
	}
	return nil
}

func check(r bundles.Requirement, h *host.Description) *Refusal {
	atLeast := func(reason Reason, what, have, remedy string) *Refusal {
		if base.CompareVersions(have, r.Min) >= 0 {
			return nil
		}
		return Refuse(reason, "it needs %s%s, and this machine has %s; %s", what, r.Min, cmp.Or(have, "none"), remedy)
	}
	const olderBuild = "use a newer system, or a release built for an older one"
	switch r.Type {
	case bundles.RequireCPUFeatures:
		lacking := base.Filter(r.Names, func(name string) bool { return !slices.Contains(h.CPUFeatures, name) })
		if len(lacking) > 0 {
			return Refuse(
				ReasonCPUFeatures,
				"it needs %s, which this CPU lacks or the system has not enabled",
				base.Join(lacking),
			)
		}
	case bundles.RequireGlibc:
		return atLeast(ReasonLibc, "glibc ", h.Glibc, olderBuild)
	case bundles.RequireMusl:
		if !h.Platform.Musl() {
			return Refuse(ReasonLibc, "it needs musl, which is not this program's C library")
		}
	case bundles.RequireLibstdcxx:
		return atLeast(ReasonLibstdcxx, libstdcxx+" with GLIBCXX_", h.Libstdcxx, "install a newer libstdc++")
	case bundles.RequireCXXABI:
		return atLeast(ReasonLibstdcxx, libstdcxx+" with CXXABI_", h.CXXABI, "install a newer libstdc++")
	case bundles.RequireMacOS:
		return atLeast(ReasonOSTooOld, "macOS ", h.OSVersion, olderBuild)
	case bundles.RequireAndroidAPI:
		return atLeast(ReasonOSTooOld, "Android API level ", h.OSVersion, olderBuild)
	case bundles.RequireHostLibraries:
		for _, name := range r.Names {
			if path, sought := h.Libraries[name]; sought && path == "" {
				return Refuse(ReasonMissingLibrary,
					"it needs %s, which is not on this machine's library path; install the package that holds it", name)
			}
		}
	case bundles.RequireCUDADriver:
		return cudaDriverAtLeast(r.Min, "it", h.Driver(host.CUDA))
	case bundles.RequireGPUTargets:
	default:
		return Refuse(ReasonUnknownRequirement,
			"it has a requirement of type %q, which this loader does not know; upgrade the application", r.Type)
	}
	return nil
}

// CPURuns reports whether a CPU with these features can run a level.
func CPURuns(features []string, level bundles.Part) bool {
	needs := base.Filter(level.Requires, func(r bundles.Requirement) bool { return r.Type == bundles.RequireCPUFeatures })
	return unmet(needs, &host.Description{CPUFeatures: features}) == nil
}
