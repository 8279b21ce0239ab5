//go:build unix

package drivers

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
)

// registration is a folder under each of the Vulkan loader's search paths.
type registration string

const vulkanDrivers, implicitLayers, loaderSettings registration = "icd.d", "implicit_layer.d", "loader_settings.d"

// registered searches in the order of the Vulkan loader's LoaderDriverInterface.md.
func registered(kind registration) []string {
	home, _ := os.UserHomeDir()
	list := func(variable, otherwise string) []string {
		return filepath.SplitList(cmp.Or(os.Getenv(variable), otherwise))
	}
	roots := slices.Concat(
		list("XDG_CONFIG_HOME",
			filepath.Join(home, ".config")),
		list("XDG_CONFIG_DIRS", "/etc/xdg"),
		[]string{"/usr/local/etc", "/etc"},
		list("XDG_DATA_HOME", filepath.Join(home, ".local/share")),
		list("XDG_DATA_DIRS", "/usr/local/share:/usr/share"),
	)
	for i, root := range roots {
		roots[i] = filepath.Join(root, "vulkan", string(kind))
	}
	return filesIn(roots, ".json")
}

// OpenCLFiles lists the files that tell the OpenCL loader of drivers. Both Khronos' loader and ocl-icd are covered.
func OpenCLFiles() []string {
	vendors := cmp.Or(os.Getenv("OCL_ICD_VENDORS"), os.Getenv("OPENCL_VENDOR_PATH"), "/etc/OpenCL/vendors")
	return filesIn(append(filepath.SplitList(os.Getenv("OCL_ICD_FILENAMES")), vendors), ".icd")
}
