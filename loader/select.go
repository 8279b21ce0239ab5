package loader

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/host"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/load/choose"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Device selects a device, in any letter case, by
//   - ggml's name: "Vulkan1", "CPU";
//   - its position in [Runtime.Devices]: "0";
//   - type or backend, with an optional number from 0: "gpu", "dgpu", "igpu", "cpu", "gpu:1", "cuda", "cuda:0";
//   - identity: a PCI address, UUID or LUID, with a backend in front to pick the route: "vulkan:0000:01:00.0".
//
// "", "auto" and "default" give the default device. What names no loaded device is an error, never another device.
func (rt *Runtime) Device(selector string) (Device, error) {
	device, err := selectDevice(rt.Devices(), rt.Choice().Rejected, selector)
	if err != nil {
		return device, fault.Mark(err, ErrNoDevice)
	}
	return device, nil
}

var typeWords = map[string][]host.DeviceType{
	"gpu": {host.Discrete, host.Integrated}, "dgpu": {host.Discrete}, "discrete": {host.Discrete},
	"igpu": {host.Integrated}, "integrated": {host.Integrated}, "software": {host.Software},
	"cpu": {TypeCPU}, "accel": {TypeAccelerator}, "remote": {TypeRemote},
}

func selectDevice(devices []Device, rejected []Rejection, selector string) (Device, error) {
	text := strings.ToLower(strings.TrimSpace(selector))
	if text == "" || text == "auto" || text == "default" {
		return devices[0], nil
	}
	isNamed := func(d Device) bool { return strings.EqualFold(d.Name, text) || d.hasIdentity(text) }
	if i := slices.IndexFunc(devices, isNamed); i >= 0 {
		return devices[i], nil
	}
	if number, err := strconv.Atoi(text); err == nil {
		return numbered(devices, number, "device", selector)
	}
	word, rest := splitSelector(text)
	matching, backend, known := devicesOf(devices, word)
	switch {
	case !known && normalPCI(text) == "":
		return Device{}, fault.Inputf("no device is called %q; did you mean %q? The devices are %s",
			selector, base.Nearest(text, names(devices)), describeAll(devices))
	case len(matching) == 0:
		reasons := base.Filter(
			rejected,
			func(r Rejection) bool { return backend == "" || choose.Covers(backend, r.Backend) },
		)
		summary := fmt.Sprintf("no loaded device matches %q; the devices are %s", selector, describeAll(devices))
		return Device{}, choose.Unusable(summary, reasons...)
	case rest == "":
		return matching[0], nil
	}
	if i := slices.IndexFunc(matching, func(d Device) bool { return d.hasIdentity(rest) }); i >= 0 {
		return matching[i], nil
	}
	number, err := strconv.Atoi(rest)
	if err != nil {
		return Device{}, fault.Inputf("no %s device has the identity %q; they are %s", word, rest, describeAll(matching))
	}
	if backend != "" {
		// "cuda:1" means CUDA1, whichever card is the better.
		slices.SortStableFunc(matching, func(a, b Device) int { return nameNumber(a.Name) - nameNumber(b.Name) })
	}
	return numbered(matching, number, word+" device", selector)
}

// splitSelector reads "cuda:1" and "cuda1" alike, and keeps the backends cuda12 and cuda13 whole.
func splitSelector(text string) (word, rest string) {
	word, rest, found := strings.Cut(text, ":")
	if _, err := matrix.ParseBackend(text); found || err == nil {
		return strings.TrimSpace(word), strings.TrimSpace(rest)
	}
	word = strings.TrimRight(text, "0123456789")
	return strings.TrimSpace(word), text[len(word):]
}

func nameNumber(name string) int {
	number, _ := strconv.Atoi(name[len(strings.TrimRight(name, "0123456789")):])
	return number
}

// devicesOf returns the devices of a type, one for each card, or those of a backend.
func devicesOf(devices []Device, word string) (matching []Device, backend matrix.Backend, known bool) {
	if types, ok := typeWords[word]; ok {
		for _, d := range devices {
			isOtherRoute := func(other Device) bool { return other.Backend != d.Backend && other.Same(d.Identity) }
			if slices.Contains(types, d.Type) && !slices.ContainsFunc(matching, isOtherRoute) {
				matching = append(matching, d)
			}
		}
		slices.SortStableFunc(matching, func(a, b Device) int { return choose.CompareTypes(a.Type, b.Type) })
		return matching, "", true
	}
	var loaded []matrix.Backend
	for _, d := range devices {
		loaded = append(loaded, d.Backend)
	}
	backends, err := choose.ParseBackends([]matrix.Backend{matrix.Backend(word)}, loaded)
	if err != nil || len(backends) != 1 {
		return nil, "", false
	}
	return ofBackend(devices, backends[0]), backends[0], true
}

func ofBackend(devices []Device, name matrix.Backend) []Device {
	return base.Filter(devices, func(d Device) bool { return choose.Covers(name, d.Backend) })
}

func numbered(devices []Device, number int, what, selector string) (Device, error) {
	if number >= 0 && number < len(devices) {
		return devices[number], nil
	}
	found := fmt.Sprintf("%d %ss were", len(devices), what)
	if len(devices) == 1 {
		found = "1 " + what + " was"
	}
	return Device{}, fault.Inputf("%q is out of range: %s found, numbered from 0: %s",
		selector, found, describeAll(devices))
}

func (d Device) hasIdentity(text string) bool {
	bare := strings.NewReplacer("gpu-", "", "mig-", "", "-", "", "{", "", "}", "").Replace(text)
	return d.PCI != "" && d.PCI == normalPCI(text) ||
		bare != "" && (bare == strings.ReplaceAll(d.UUID, "-", "") || bare == d.LUID)
}

func names(devices []Device) []string {
	texts := make([]string, len(devices))
	for i, d := range devices {
		texts[i] = d.Name
	}
	return texts
}

func describeAll(devices []Device) string {
	texts := make([]string, len(devices))
	for i, d := range devices {
		texts[i] = fmt.Sprintf("%s (%s)", d.Name, strings.TrimSpace(string(d.Type)+" "+d.PCI))
	}
	return base.Join(texts)
}
