package choose

import (
	"cmp"
	"slices"

	"github.com/ggmlpack/ggmlpack/host"
)

// GPU is a card with what each driver says of it.
type GPU struct {
	Card
	vendor string
	views  map[host.API]host.Device
}

// mergeCards joins the devices that are one card.
func mergeCards(h *host.Description) []*GPU {
	var cards []*GPU
	for _, driver := range h.Drivers {
		for _, device := range driver.Devices {
			c := findCard(cards, driver, device)
			if c == nil {
				c = &GPU{Card: Card{Name: device.Name, Type: device.Type}, views: map[host.API]host.Device{}}
				cards = append(cards, c)
			}
			if twin, seen := c.views[driver.API]; seen && driverRank(driver.API, twin) <= driverRank(driver.API, device) {
				continue
			}
			c.views[driver.API] = device
			c.vendor = cmp.Or(c.vendor, device.Vendor)
			c.Memory = cmp.Or(c.Memory, device.Memory)
			c.Identity = host.Identity{
				PCI:  cmp.Or(c.PCI, device.PCI),
				UUID: cmp.Or(c.UUID, device.UUID),
				LUID: cmp.Or(c.LUID, device.LUID),
			}
			if driver.API.Rules().Describes {
				c.Name = device.Name
				c.Type = device.Type
			}
		}
	}
	return cards
}

// driverRank orders two drivers' views of one card, best first.
func driverRank(api host.API, device host.Device) int {
	preference := api.Rules().Preference
	if device.Unfit != "" {
		return len(preference)
	}
	if i := slices.Index(preference, device.Driver); i >= 0 {
		return i
	}
	return slices.Index(preference, "")
}

func findCard(cards []*GPU, driver host.Driver, device host.Device) *GPU {
	twins := driver.API.Rules().Twins
	tests := []func(c *GPU, seen bool) bool{
		func(c *GPU, seen bool) bool {
			return !seen && c.UUID != "" && c.UUID == device.UUID && c.Same(device.Identity)
		},
		func(c *GPU, seen bool) bool { return (!seen || twins) && c.Same(device.Identity) },
		// Mobile GPUs have no address, but a machine has only one.
		func(c *GPU, seen bool) bool {
			return (!seen || twins && c.views[driver.API].Driver != device.Driver) && c.vendor != "" &&
				c.vendor == device.Vendor &&
				c.Type == host.Integrated &&
				device.Type == host.Integrated &&
				(c.PCI == "" || device.PCI == "")
		},
	}
	for _, test := range tests {
		for _, c := range cards {
			if _, seen := c.views[driver.API]; test(c, seen) {
				return c
			}
		}
	}
	return nil
}

// hiddenBy names the variable by which the user picked others of the vendor's cards and left this one out.
// On a shared machine such a card is somebody else's, so it is no cause to load a second backend.
func (c *GPU) hiddenBy(h *host.Description) string {
	for _, driver := range h.Drivers {
		rules := driver.API.Rules()
		if _, seen := c.views[driver.API]; seen || rules.Vendor != c.vendor || len(driver.Devices) == 0 {
			continue
		}
		if i := slices.IndexFunc(rules.PickedBy, func(name string) bool { return h.Variables[name] != "" }); i >= 0 {
			return rules.PickedBy[i]
		}
	}
	return ""
}

// The types of device beside those of package host.
const (
	TypeCPU         host.DeviceType = "cpu"
	TypeAccelerator host.DeviceType = "accel"
	TypeRemote      host.DeviceType = "remote"
)

// typeOrder ranks devices. A software device is there only on request, and then it is what the caller wants.
var typeOrder = []host.DeviceType{host.Discrete, host.Integrated, host.Software, TypeCPU, TypeAccelerator, TypeRemote}

// CompareTypes orders two types of device, best first.
func CompareTypes(a, b host.DeviceType) int {
	return cmp.Compare(slices.Index(typeOrder, a), slices.Index(typeOrder, b))
}
