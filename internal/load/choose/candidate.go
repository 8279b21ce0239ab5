package choose

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Candidate is a bundle other than the CPU's, compared with a host.
type Candidate struct {
	Bundle bundles.Bundle
	Traits bundles.Traits
	// Parts are the vendor runtime, if any, and the module.
	Parts []bundles.Part
	// Later are the on-demand parts that it starts without.
	Later []bundles.Part
	// Driver has no API if the backend is judged by its trial alone.
	Driver host.Driver
	// GPUs are those that it can drive.
	GPUs []*GPU

	// cpu is the CPU bundle whose core it was built for, or nil.
	cpu   *CPU
	rules drivers.Rules
	// variables are those of the user.
	variables map[string]string
	refused   *Refusal
	chosen    bool
	// notices tell of on-demand parts that failed.
	notices []string
}

// Backend returns the bundle's.
func (next *Candidate) Backend() matrix.Backend { return next.Bundle.Backend }

// View returns what the candidate's driver says of a GPU.
func (next *Candidate) View(gpu *GPU) host.Device { return gpu.views[next.Driver.API] }

var driverReasons = map[host.State]Reason{
	host.Absent: ReasonNoDriver, host.Denied: ReasonDenied, host.Mismatched: ReasonDriverMismatch,
	host.Crashed: ReasonCrashed, host.TimedOut: ReasonTimedOut,
}

// DriverAPI returns the bundle's driver API, or "" if it has none that this loader can ask.
func DriverAPI(bundle bundles.Bundle) host.API {
	api := host.API(drivers.TraitsOf(bundle).Driver)
	if !slices.Contains(host.APIs(), api) {
		return ""
	}
	return api
}

func (c *selection) evaluate(bundle bundles.Bundle) *Candidate {
	next := &Candidate{
		Bundle:    bundle,
		Traits:    drivers.TraitsOf(bundle),
		variables: c.host.Variables,
		Driver:    c.host.Driver(DriverAPI(bundle)),
	}
	next.rules = host.API(next.Traits.Driver).Rules()
	next.cpu = c.cpuOf(bundle)
	for _, part := range c.index.PartsOf(bundle) {
		if part.Kind.OfBackend() && (!part.Kind.IsVendors() || !c.policy.WithoutRuntime) {
			next.Parts = append(next.Parts, part)
		}
	}
	next.refused = c.bundleRefusal(next)
	if next.refused == nil && next.Driver.API != "" {
		next.refused = c.findCards(next)
	}
	if next.refused == nil {
		next.refused = next.cpu.refused
	}
	c.deferOnDemand(next)
	c.narrowToTarget(next)
	return next
}

func (c *selection) bundleRefusal(next *Candidate) *Refusal {
	bundle := next.Bundle
	driver := next.Driver
	switch {
	case Lists(c.policy.Without, bundle.Backend):
		return Refuse(ReasonNotRequested, "it was left out on purpose")
	case !c.policy.allows(bundle) && len(c.policy.Only) > 0:
		return Refuse(ReasonNotRequested, "only %s was asked for", base.Join(c.policy.Only))
	case !c.policy.allows(bundle):
		return Refuse(ReasonNotRequested, "it is loaded only on request")
	case c.policy.leavesOut(next) != nil:
		return c.policy.leavesOut(next)
	case next.cpu == nil:
		return Refuse(
			ReasonABIMismatch,
			"it was built for another core (%v) than the CPU levels (%v); the release's publisher can mend that",
			bundle.ABI,
			c.cpus[0].Bundle.ABI,
		)
	case c.wrongMachine(bundle) != nil:
		return c.wrongMachine(bundle)
	case driver.API != "" && driver.State != host.Ready:
		return Refuse(cmp.Or(driverReasons[driver.State], ReasonDriverFailed), "%s",
			cmp.Or(driver.Problem, "the driver is "+string(driver.State)))
	case driver.API != "" && len(driver.Devices) == 0:
		return Refuse(ReasonNoDevice, "%s", cmp.Or(driver.Problem, "the driver reports no device"))
	}
	return cmp.Or(unmet(bundle.Requires, c.host), c.failed[Whole(bundle)])
}

// findCards notes the cards that the candidate can drive, and tells why if there are none.
func (c *selection) findCards(next *Candidate) *Refusal {
	api := next.Driver.API
	hasReal := slices.ContainsFunc(next.Driver.Devices, func(d host.Device) bool { return d.Type != host.Software })
	_, listed := c.host.Variables[next.rules.SoftwareBy]
	softwareWanted := listed || !hasReal && !c.policy.RequireGPU && (c.policy.AllowSoftware || len(c.policy.Only) > 0)
	var refusals []*Refusal
	for _, card := range c.gpus {
		device, seen := card.views[api]
		if !seen {
			continue
		}
		why := c.cardRefusal(next, card, device)
		if why == nil && device.Type == host.Software && !softwareWanted {
			why = Refuse(
				ReasonSoftwareDevice,
				"%s computes on the CPU, and is used only if the backend is named (%s=%s)",
				device.Name,
				BackendVariable,
				next.Bundle.Backend,
			)
			if next.Driver.Problem != "" {
				why.Message += "; " + next.Driver.Problem
			}
		}
		if why == nil {
			next.GPUs = append(next.GPUs, card)
			continue
		}
		card.Rejected = append(card.Rejected, why.Of(next.Bundle))
		if device.Type != host.Software || !hasReal {
			refusals = append(refusals, why)
		}
	}
	if len(next.GPUs) > 0 {
		next.keepOnePlatform()
		isFaster := func(card *GPU) bool { return c.whySlowerThanCPU(next, card.views[api]) == "" }
		if !slices.ContainsFunc(next.GPUs, isFaster) {
			next.Traits.Priority = -1
		}
		return nil
	}
	if len(refusals) == 0 {
		return Refuse(ReasonNoDevice, "the driver reports no device")
	}
	var messages []string
	for _, why := range refusals {
		messages = append(messages, why.Message)
	}
	return &Refusal{refusals[0].Reason, strings.Join(slices.Compact(messages), "; and ")}
}

func (c *selection) cardRefusal(next *Candidate, card *GPU, device host.Device) *Refusal {
	var unfit string
	if next.rules.Unfit != nil {
		unfit = next.rules.Unfit(device.Name, device.Vendor, device.Type == host.Software)
	}
	switch bundle := next.Bundle; {
	case wrongDevice(bundle, device) != nil:
		return wrongDevice(bundle, device)
	case unfit != "":
		return Refuse(ReasonNoDevice, "%s", unfit)
	case device.Unfit != "":
		return Refuse(ReasonUnfitDevice, "%s cannot be used: %s", device.Name, device.Unfit)
	case c.whySlowerThanCPU(next, device) != "" && !c.policy.Names(bundle.Backend) && !c.policy.RequireGPU && !c.policy.AllUsable:
		return Refuse(ReasonOutranked, "%s; %s=%s uses it all the same",
			c.whySlowerThanCPU(next, device), BackendVariable, bundle.Backend)
	case len(c.policy.Only) == 0 && card.hiddenBy(c.host) != "":
		return Refuse(ReasonNotRequested, "%s leaves %s out", card.hiddenBy(c.host), device.Name)
	case card.Memory != 0 && card.Memory < c.policy.MinMemory:
		return Refuse(ReasonTooLittleMemory, "%s has %d MiB of memory, and %d MiB are needed",
			device.Name, card.Memory>>20, (c.policy.MinMemory-1)>>20+1)
	default:
		return cmp.Or(lacksCode(bundle.Requires, device, next.Driver, c.host.Variables),
			c.lacksOnDemand(next, device), c.failed[FailureKey{bundle.String(), device.Index}])
	}
}

// whySlowerThanCPU tells why the CPU ranks before a device, or returns "".
func (c *selection) whySlowerThanCPU(next *Candidate, device host.Device) string {
	if next.rules.Shuns == nil {
		return ""
	}
	return next.rules.Shuns(c.host.Platform, device.Name)
}
