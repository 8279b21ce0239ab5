package loader

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

const libstdcxx = "libstdc++.so.6"

func checkPins(index *bundles.Index, s *settings) error {
	source := index.GGML
	if s.versions != "" {
		allowed, err := semver.NewConstraint(s.versions)
		if err != nil {
			return fault.Inputf("%q is not a range of versions; write it as 1.1.1, ^1.1 or \">=0.24, <2\"", s.versions)
		}
		if version, err := semver.NewVersion(source.Version); err != nil || !allowed.Check(version) {
			return fault.Mark(
				fmt.Errorf("the release holds ggml %s, but %s is required; use another release", source.Version, s.versions),
				ErrWrongGGML,
			)
		}
	}
	switch commit := strings.ToLower(strings.TrimSpace(s.commit)); {
	case commit == "":
	case len(commit) < 7:
		return fault.Inputf("commit %q is too short; give at least seven digits", s.commit)
	case !strings.HasPrefix(source.Commit, commit):
		return fault.Mark(
			fmt.Errorf("the release holds ggml at commit %s, but %s is required; use another release",
				cmp.Or(source.Commit, "unknown"), commit),
			ErrWrongGGML,
		)
	}
	return checkProject(index.Project, s.project)
}

// unmet returns the first requirement that the host does not meet. GPU targets are checked card by card.
func unmet(requirements []bundles.Requirement, h *host.Description) *refusal {
	for _, requirement := range requirements {
		if why := check(requirement, h); why != nil {
			return why
		}
	}
	return nil
}

func check(r bundles.Requirement, h *host.Description) *refusal {
	atLeast := func(reason Reason, what, have, remedy string) *refusal {
		if base.CompareVersions(have, r.Min) >= 0 {
			return nil
		}
		return refuse(reason, "it needs %s%s, and this machine has %s; %s", what, r.Min, cmp.Or(have, "none"), remedy)
	}
	const olderBuild = "use a newer system, or a release built for an older one"
	switch r.Type {
	case bundles.RequireCPUFeatures:
		lacking := slices.DeleteFunc(
			slices.Clone(r.Names),
			func(name string) bool { return slices.Contains(h.CPUFeatures, name) },
		)
		if len(lacking) > 0 {
			return refuse(ReasonCPUFeatures, "it needs %s, which this CPU lacks or the system has not enabled", join(lacking))
		}
	case bundles.RequireGlibc:
		return atLeast(ReasonLibc, "glibc ", h.Glibc, olderBuild)
	case bundles.RequireMusl:
		if !h.Platform.Musl() {
			return refuse(ReasonLibc, "it needs musl, which is not this program's C library")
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
				return refuse(ReasonMissingLibrary,
					"it needs %s, which is not on this machine's library path; install the package that holds it", name)
			}
		}
	case bundles.RequireCUDADriver:
		return cudaDriverAtLeast(r.Min, "it", h.Driver(host.CUDA))
	case bundles.RequireGPUTargets:
	default:
		return refuse(ReasonUnknownRequirement,
			"it has a requirement of type %q, which this loader does not know; upgrade the application", r.Type)
	}
	return nil
}

// driverReleases holds the first NVIDIA driver for each CUDA version, from the toolkit's release notes.
var driverReleases = map[string]string{
	"12.0": "525",
	"12.1": "530",
	"12.2": "535",
	"12.3": "545",
	"12.4": "550",
	"12.5": "555",
	"12.6": "560",
	"12.8": "570",
	"12.9": "575",
	"13.0": "580",
	"13.1": "590",
	"13.2": "595",
}

func cudaDriverAtLeast(need, subject string, driver host.Driver) *refusal {
	if base.CompareVersions(driver.Version, need) >= 0 {
		return nil
	}
	remedy := "update the NVIDIA driver"
	if release := driverReleases[need]; release != "" {
		remedy = "install NVIDIA driver " + release + " or later"
	}
	return refuse(ReasonDriverTooOld, "%s needs a driver for CUDA %s, and this one is for CUDA %s; %s",
		subject, need, cmp.Or(driver.Version, "unknown"), remedy)
}

// barring holds the variables that make NVIDIA's driver pass over cubins, and over PTX.
var barring = map[string]string{"sm": "CUDA_FORCE_PTX_JIT", "compute": "CUDA_DISABLE_PTX_JIT"}

// lacksCode tells why none of a module's targets runs on the device.
func lacksCode(
	requirements []bundles.Requirement,
	device host.Device,
	driver host.Driver,
	variables map[string]string,
) *refusal {
	for _, requirement := range requirements {
		if requirement.Type != bundles.RequireGPUTargets || device.Target == "" {
			continue
		}
		var names, drivers []string
		var barredBy string
		for _, target := range requirement.Targets {
			names = append(names, target.Name)
			if !base.GfxRunsOn(target.Name, device.Target) && !base.CUDARunsOn(target.Name, device.Target, driver.Version) {
				continue
			}
			if kind, _, _ := strings.Cut(target.Name, "_"); variables[barring[kind]] == "1" {
				barredBy = barring[kind]
			} else {
				drivers = append(drivers, target.Driver)
			}
		}
		if len(drivers) == 0 && barredBy != "" {
			return refuse(ReasonNoGPUCode, "%s rules out all of its code for %s (%s); unset that variable",
				barredBy, device.Name, device.Target)
		}
		if len(drivers) == 0 {
			return refuse(
				ReasonNoGPUCode,
				"it has no code for %s (%s), only for %s; a release with that target can use the card",
				device.Name,
				device.Target,
				join(names),
			)
		}
		if why := cudaDriverAtLeast(
			slices.MinFunc(drivers, base.CompareVersions),
			"its code for "+device.Name+" ("+device.Target+")",
			driver,
		); why != nil {
			return why
		}
	}
	return nil
}
