package host

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"
)

const kfdNodes = "sys/class/kfd/kfd/topology/nodes"

// apuTargets are the targets that AMD sells only inside a processor. The topology does not say which nodes are.
var apuTargets = strings.Fields(
	"gfx902 gfx909 gfx90c gfx1013 gfx1033 gfx1035 gfx1036 gfx1037 gfx1103 gfx1150 gfx1151 gfx1152 gfx1153",
)

// readKFD lists AMD's GPUs from the kernel's topology, as the ROCr runtime numbers them. It needs no ROCm on the host.
func readKFD(root linuxRoot, variables map[string]string) Driver {
	entries, err := fs.ReadDir(root, kfdNodes)
	if err != nil {
		return Driver{
			API:     HIP,
			State:   Absent,
			Problem: "/" + kfdNodes + " does not exist; it comes with the amdgpu kernel driver and an AMD GPU",
		}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int {
		return cmp.Or(cmp.Compare(len(a.Name()), len(b.Name())), cmp.Compare(a.Name(), b.Name()))
	})
	driver := Driver{API: HIP, State: Ready}
	var uniqueIDs []string
	skipped := 0
	for i, entry := range entries {
		dir := kfdNodes + "/" + entry.Name()
		node := readProperties(root, dir+"/properties")
		version := node["gfx_target_version"]
		if version == 0 {
			continue
		}
		// ROCr skips the cards that a container was not given or the user may not open, and numbers the nodes without them.
		if render := fmt.Sprintf("dev/dri/renderD%d",
			node["drm_render_minor"]); root.lacks(render) ||
			errors.Is(root.usable(render), fs.ErrPermission) {
			skipped++
			continue
		}
		target := fmt.Sprintf("gfx%d%x%x", version/10000, version/100%100, version%100)
		location := uint32(node["location_id"])
		device := Device{
			Index: len(driver.Devices), Name: "AMD " + target, Vendor: "amd", Target: target,
			Type:     gpuType(slices.Contains(apuTargets, target) || node["cpu_cores_count"] > 0),
			Memory:   readProperties(root, dir+"/mem_banks/0/properties")["size_in_bytes"],
			Identity: Identity{PCI: formatPCI(uint32(node["domain"]), location>>8, location>>3&0x1f, location&7)},
		}
		var err error
		if device.Target, err = overridden(target, i-skipped, variables); err != nil {
			return Driver{API: HIP, State: Failed, Problem: err.Error()}
		}
		driver.Devices = append(driver.Devices, device)
		uniqueIDs = append(uniqueIDs, fmt.Sprintf("GPU-%016x", node["unique_id"]))
	}
	driver.Devices = visibleToHIP(driver.Devices, uniqueIDs, variables)
	return driver
}

const gfxOverride = "HSA_OVERRIDE_GFX_VERSION"

// overridden returns the target that ROCr takes a node for. A variable for one node beats the one for all.
func overridden(target string, node int, variables map[string]string) (string, error) {
	for _, name := range []string{fmt.Sprint(gfxOverride, "_", node), gfxOverride} {
		text, set := variables[name]
		if !set {
			continue
		}
		var major, minor, step uint8
		var rest rune
		if read, _ := fmt.Sscanf(text, "%d.%d.%d%c", &major, &minor, &step, &rest); read != 3 {
			return "", fmt.Errorf("%s=%s stops ROCm from starting; write it like 10.3.0, or unset it", name, text)
		}
		return fmt.Sprintf("gfx%d%x%x", major, minor, step), nil
	}
	return target, nil
}

// visibleToHIP applies the user's lists. HIP picks from what ROCr shows.
func visibleToHIP(devices []Device, uniqueIDs []string, variables map[string]string) []Device {
	if list, ok := variables[rocrVisible]; ok {
		devices, uniqueIDs = pickListed(devices, uniqueIDs, list)
	}
	if list := cmp.Or(variables[hipVisible], variables[cudaVisible]); list != "" {
		devices, _ = pickListed(devices, uniqueIDs, list)
	}
	for i := range devices {
		devices[i].Index = i
	}
	return devices
}

// pickListed applies a list of positions and unique IDs, which ends at the first entry that names no device.
func pickListed(devices []Device, ids []string, list string) (picked []Device, pickedIDs []string) {
	for entry := range strings.SplitSeq(list, ",") {
		entry = strings.TrimSpace(entry)
		i, err := strconv.Atoi(entry)
		if err != nil {
			i = slices.IndexFunc(ids, func(id string) bool { return strings.EqualFold(id, entry) })
		}
		if i < 0 || i >= len(devices) || slices.Contains(picked, devices[i]) {
			break
		}
		picked = append(picked, devices[i])
		pickedIDs = append(pickedIDs, ids[i])
	}
	return picked, pickedIDs
}

func readProperties(root fs.FS, path string) map[string]uint64 {
	data, _ := fs.ReadFile(root, path)
	properties := map[string]uint64{}
	for line := range strings.Lines(string(data)) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " ")
		properties[name], _ = strconv.ParseUint(value, 10, 64)
	}
	return properties
}
