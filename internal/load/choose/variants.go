package choose

import (
	"cmp"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
)

// hardwareVariant is a variant that is chosen by itself on the hardware that it is made for.
type hardwareVariant struct {
	hardware string
	// Either the machine tells that hardware, or a device's vendor does.
	isMachine func(*host.Description) bool
	vendor    string
}

var hardwareVariants = map[string]*hardwareVariant{
	"adreno": {hardware: "Adreno GPUs", vendor: "qualcomm"},
	"jetson": {hardware: "Jetson boards", isMachine: func(h *host.Description) bool { return h.Jetson }},
}

func (c *selection) wrongMachine(bundle bundles.Bundle) *Refusal {
	variant := hardwareVariants[bundle.Variant]
	if variant == nil || variant.isMachine == nil || variant.isMachine(c.host) || c.policy.Variant == bundle.Variant {
		return nil
	}
	return Refuse(ReasonOtherVariant, "it is for %s, and this machine is not one", variant.hardware)
}

func wrongDevice(bundle bundles.Bundle, device host.Device) *Refusal {
	variant := hardwareVariants[bundle.Variant]
	if variant == nil || variant.vendor == "" || variant.vendor == device.Vendor {
		return nil
	}
	return Refuse(ReasonOtherVariant, "it is for %s, and %s is not one", variant.hardware, device.Name)
}

// compareVariants puts the variant asked for first, then those made for this hardware, then the plain bundle.
func (c *selection) compareVariants(a, b bundles.Bundle) int {
	rank := func(variant string) int {
		switch {
		case variant != "" && variant == c.policy.Variant:
			return 0
		case hardwareVariants[variant] != nil:
			return 1
		case variant == "":
			return 2
		}
		return 3
	}
	return cmp.Compare(rank(a.Variant), rank(b.Variant))
}
