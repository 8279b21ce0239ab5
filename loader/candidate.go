package loader

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// candidate is a bundle other than the CPU's, weighed against a host.
type candidate struct {
	bundle bundles.Bundle
	traits bundles.Traits
	// foundation is the one whose core it was built for, or nil.
	foundation *foundation
	// parts are the vendor runtime, if any, and the module.
	parts []bundles.Part
	// driver has no API if the backend is judged by its trial alone.
	driver host.Driver
	rules  drivers.Rules
	// variables are those of the user.
	variables map[string]string
	// cards are those that it can drive.
	cards   []*card
	refused *refusal
	chosen  bool
}

// failures holds what trying has shown, by bundle and device index. wholeBundle stands for all its devices.
type failures map[failureKey]*refusal

type failureKey struct {
	bundle string
	device int
}

const wholeBundle = -1

var driverReasons = map[host.State]Reason{
	host.Absent: ReasonNoDriver, host.Denied: ReasonDenied, host.Mismatched: ReasonDriverMismatch,
	host.Crashed: ReasonCrashed, host.TimedOut: ReasonTimedOut,
}

// probeOf returns the bundle's driver API, or "" if it has none that this loader can ask.
func probeOf(bundle bundles.Bundle) host.API {
	api := host.API(drivers.TraitsOf(bundle).Driver)
	if !slices.Contains(host.APIs(), api) {
		return ""
	}
	return api
}

func (c *chooser) weigh(bundle bundles.Bundle) *candidate {
	next := &candidate{
		bundle:    bundle,
		traits:    drivers.TraitsOf(bundle),
		variables: c.host.Variables,
		driver:    c.host.Driver(probeOf(bundle)),
	}
	next.rules = host.API(next.traits.Driver).Rules()
	next.foundation = c.foundationOf(bundle)
	for _, part := range c.index.PartsOf(bundle) {
		if part.Kind == bundles.KindBackend || part.Kind == bundles.KindRuntime && !c.withoutRuntime {
			next.parts = append(next.parts, part)
		}
	}
	next.refused = c.bundleRefusal(next)
	if next.refused == nil && next.driver.API != "" {
		next.refused = c.findCards(next)
	}
	if next.refused == nil {
		next.refused = next.foundation.refused
	}
	return next
}

func (c *chooser) bundleRefusal(next *candidate) *refusal {
	bundle := next.bundle
	driver := next.driver
	switch {
	case position(c.without, bundle.Backend) >= 0:
		return refuse(ReasonNotRequested, "it was left out on purpose")
	case !c.allows(bundle) && len(c.only) > 0:
		return refuse(ReasonNotRequested, "only %s was asked for", join(c.only))
	case !c.allows(bundle):
		return refuse(ReasonNotRequested, "it is loaded only on request")
	case c.leavesOut(next) != nil:
		return c.leavesOut(next)
	case next.foundation == nil:
		return refuse(
			ReasonABIMismatch,
			"it was built for another core (%v) than the CPU levels (%v); the release's publisher can mend that",
			bundle.ABI,
			c.foundations[0].base.ABI,
		)
	case bundle.Variant == "jetson" && !c.host.Jetson && c.variant != bundle.Variant:
		return refuse(ReasonOtherVariant, "it is for Jetson boards, and this machine is not one")
	case driver.API != "" && driver.State != host.Ready:
		return refuse(cmp.Or(driverReasons[driver.State], ReasonDriverFailed), "%s",
			cmp.Or(driver.Problem, "the driver is "+string(driver.State)))
	case driver.API != "" && len(driver.Devices) == 0:
		return refuse(ReasonNoDevice, "%s", cmp.Or(driver.Problem, "the driver reports no device"))
	}
	return cmp.Or(unmet(bundle.Requires, c.host), c.failed[failureKey{bundle.String(), wholeBundle}])
}

// findCards notes the cards that the candidate can drive, and tells why if there are none.
func (c *chooser) findCards(next *candidate) *refusal {
	api := next.driver.API
	hasReal := slices.ContainsFunc(next.driver.Devices, func(d host.Device) bool { return d.Type != host.Software })
	_, listed := c.host.Variables[next.rules.SoftwareBy]
	softwareWanted := listed || !hasReal && !c.requireGPU && (c.software || len(c.only) > 0)
	var refusals []*refusal
	for _, card := range c.cards {
		device, seen := card.views[api]
		if !seen {
			continue
		}
		why := c.cardRefusal(next, card, device)
		if why == nil && device.Type == host.Software && !softwareWanted {
			why = refuse(
				ReasonSoftwareDevice,
				"%s computes on the CPU, and is used only if the backend is named (%s=%s)",
				device.Name,
				backendVariable,
				next.bundle.Backend,
			)
			if next.driver.Problem != "" {
				why.message += "; " + next.driver.Problem
			}
		}
		if why == nil {
			next.cards = append(next.cards, card)
			continue
		}
		card.Rejected = append(card.Rejected, why.of(next.bundle))
		if device.Type != host.Software || !hasReal {
			refusals = append(refusals, why)
		}
	}
	if len(next.cards) > 0 {
		next.keepOnePlatform()
		if !slices.ContainsFunc(next.cards, func(card *card) bool { return c.shunned(next, card.views[api]) == "" }) {
			next.traits.Priority = -1
		}
		return nil
	}
	if len(refusals) == 0 {
		return refuse(ReasonNoDevice, "the driver reports no device")
	}
	var messages []string
	for _, why := range refusals {
		messages = append(messages, why.message)
	}
	return &refusal{refusals[0].reason, strings.Join(slices.Compact(messages), "; and ")}
}

func (c *chooser) cardRefusal(next *candidate, card *card, device host.Device) *refusal {
	var unfit string
	if next.rules.Unfit != nil {
		unfit = next.rules.Unfit(device.Name, device.Vendor, device.Type == host.Software)
	}
	switch bundle := next.bundle; {
	case bundle.Variant == "adreno" && device.Vendor != "qualcomm":
		return refuse(ReasonOtherVariant, "it is for Adreno GPUs, and %s is not one", device.Name)
	case unfit != "":
		return refuse(ReasonNoDevice, "%s", unfit)
	case device.Unfit != "":
		return refuse(ReasonUnfitDevice, "%s cannot be used: %s", device.Name, device.Unfit)
	case c.shunned(next, device) != "" && !c.names(bundle.Backend) && !c.requireGPU && !c.all:
		return refuse(ReasonOutranked, "%s; %s=%s uses it all the same",
			c.shunned(next, device), backendVariable, bundle.Backend)
	case len(c.only) == 0 && card.hiddenBy(c.host) != "":
		return refuse(ReasonNotRequested, "%s leaves %s out", card.hiddenBy(c.host), device.Name)
	case card.Memory != 0 && card.Memory < c.minMemory:
		return refuse(ReasonTooLittleMemory, "%s has %d MiB of memory, and %d MiB are needed",
			device.Name, card.Memory>>20, (c.minMemory-1)>>20+1)
	default:
		return cmp.Or(lacksCode(bundle.Requires, device, next.driver, c.host.Variables),
			c.failed[failureKey{bundle.String(), device.Index}])
	}
}

// shunned tells why the CPU ranks before a device, or returns "".
func (c *chooser) shunned(next *candidate, device host.Device) string {
	if next.rules.Shuns == nil {
		return ""
	}
	return next.rules.Shuns(c.host.Platform, device.Name)
}

func (next *candidate) backend() matrix.Backend { return next.bundle.Backend }
