package choose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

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

func cudaDriverAtLeast(need, subject string, driver host.Driver) *Refusal {
	if base.CompareVersions(driver.Version, need) >= 0 {
		return nil
	}
	remedy := "update the NVIDIA driver"
	if release := driverReleases[need]; release != "" {
		remedy = "install NVIDIA driver " + release + " or later"
	}
	return Refuse(ReasonDriverTooOld, "%s needs a driver for CUDA %s, and this one is for CUDA %s; %s",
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
) *Refusal {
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
			return Refuse(ReasonNoGPUCode, "%s rules out all of its code for %s (%s); unset that variable",
				barredBy, device.Name, device.Target)
		}
		if len(drivers) == 0 {
			return Refuse(
				ReasonNoGPUCode,
				"it has no code for %s (%s), only for %s; a release with that target can use the card",
				device.Name,
				device.Target,
				base.Join(names),
			)
		}
		oldest := slices.MinFunc(drivers, base.CompareVersions)
		subject := "its code for " + device.Name + " (" + device.Target + ")"
		if why := cudaDriverAtLeast(oldest, subject, driver); why != nil {
			return why
		}
	}
	return nil
}
