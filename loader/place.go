package loader

import (
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

const mainPart = "main"

// Placement says on which device each part of a pipeline runs.
type Placement struct{ devices map[string]Device }

// Main returns the device of the part "main".
func (p Placement) Main() Device { return p.devices[mainPart] }

// Of returns a part's device. A part that the text left out follows the main one.
func (p Placement) Of(part string) Device {
	if device, ok := p.devices[strings.ToLower(part)]; ok {
		return device
	}
	return p.Main()
}

// Place reads text such as "main=Vulkan1,vae=main,clip=cpu". Each value is a selector of [Runtime.Device] or another
// part's name. A value alone places the main part, which is otherwise on the default device.
// If the pipeline's parts are given, any other name in the text is an error.
func (rt *Runtime) Place(text string, parts ...string) (Placement, error) {
	return place(text, parts, rt.Device)
}

func place(text string, known []string, selectDevice func(string) (Device, error)) (Placement, error) {
	parts := []string{mainPart}
	for _, part := range known {
		parts = append(parts, strings.ToLower(part))
	}
	values, order, err := parsePlacement(text)
	if err != nil {
		return Placement{}, err
	}
	placement := Placement{map[string]Device{}}
	for _, part := range order {
		if len(known) > 0 && !slices.Contains(parts, part) {
			return Placement{}, fault.Inputf("the pipeline has no part %q; did you mean %q?", part, base.Nearest(part, parts))
		}
		value := values[part]
		path := []string{part}
		for {
			next, named := values[value]
			if !named && !slices.Contains(parts, value) || value == path[len(path)-1] && value != mainPart {
				break
			}
			if slices.Contains(path, value) {
				return Placement{}, fault.Inputf("the parts %s follow each other in a circle; give one of them a device",
					base.Join(path))
			}
			path = append(path, value)
			value = next
			if !named {
				value = mainPart
			}
		}
		if placement.devices[part], err = selectDevice(value); err != nil {
			return Placement{}, fmt.Errorf("%s: %w", part, err)
		}
	}
	return placement, nil
}

func parsePlacement(text string) (values map[string]string, order []string, err error) {
	values = map[string]string{}
	for entry := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return strings.ContainsRune(",;\n", r) }) {
		entry = strings.TrimSpace(entry)
		if entry == "" {
			continue
		}
		part, value, named := strings.Cut(entry, "=")
		if !named {
			part = mainPart
			value = entry
		}
		part = strings.TrimSpace(part)
		value = strings.TrimSpace(value)
		if part == "" || value == "" {
			return nil, nil, fault.Inputf("%q is not PART=DEVICE; an example is main=gpu,clip=cpu", entry)
		}
		if earlier, twice := values[part]; twice && earlier != value {
			return nil, nil, fault.Inputf("part %q is placed twice, on %s and on %s; keep one", part, earlier, value)
		}
		values[part] = value
		order = append(order, part)
	}
	if _, ok := values[mainPart]; !ok {
		values[mainPart] = "default"
		order = append(order, mainPart)
	}
	return values, order, nil
}
