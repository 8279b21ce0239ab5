package drivers

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// Layer is an implicit Vulkan layer: one that the Vulkan loader adds to every program unasked, as overlays are.
type Layer struct {
	Name    string `json:"name"`
	Library string `json:"library_path"`
	// Enable holds the variable that must have this value for the layer to run, and Disable the one that turns it off.
	Enable   map[string]string `json:"enable_environment"`
	Disable  map[string]string `json:"disable_environment"`
	Manifest string            `json:"-"`
}

type manifest struct {
	ICD    Layer
	Layer  Layer
	Layers []Layer
}

// readManifest gives nothing for a file that cannot be read, which the Vulkan loader passes over too.
func readManifest(path string) (layers []Layer) {
	var m manifest
	data, _ := os.ReadFile(path)
	_ = json.Unmarshal(base.Text(data), &m)
	for _, layer := range append(m.Layers, m.Layer, m.ICD) {
		// A bare name is left to the system's search.
		if strings.ContainsAny(layer.Library, `/\`) && !filepath.IsAbs(layer.Library) {
			layer.Library = filepath.Join(filepath.Dir(path), layer.Library)
		}
		layer.Manifest = path
		if layer.Name != "" || layer.Library != "" {
			layers = append(layers, layer)
		}
	}
	return layers
}

// VulkanLayers lists the implicit layers that are installed, whether or not they are turned on.
func VulkanLayers() (layers []Layer) {
	for _, path := range vulkanManifests(implicitLayers, "VK_IMPLICIT_LAYER_PATH", "VK_ADD_IMPLICIT_LAYER_PATH") {
		layers = append(layers, readManifest(path)...)
	}
	return layers
}

// VendorLibrary is a driver that an interface's loader opens.
type VendorLibrary struct {
	// Path may be a bare name, which is left to the system's search.
	Path string
	// NamedBy is the file or setting that tells the loader of it.
	NamedBy string
}

// VulkanDrivers lists the installed drivers. It lists none if the user has told the loader to leave some unopened.
func VulkanDrivers() (libraries []VendorLibrary) {
	if os.Getenv("VK_LOADER_DRIVERS_SELECT") != "" || os.Getenv("VK_LOADER_DRIVERS_DISABLE") != "" {
		return nil
	}
	for _, path := range vulkanDriverManifests() {
		for _, driver := range readManifest(path) {
			libraries = append(libraries, VendorLibrary{driver.Library, path})
		}
	}
	return libraries
}

func vulkanDriverManifests() []string {
	replacing := "VK_DRIVER_FILES"
	if os.Getenv(replacing) == "" {
		replacing = "VK_ICD_FILENAMES"
	}
	return vulkanManifests(vulkanDrivers, replacing, "VK_ADD_DRIVER_FILES")
}

// VulkanFiles lists the files that tell the Vulkan loader of drivers, implicit layers and its own settings.
func VulkanFiles() []string {
	return slices.Concat(
		vulkanDriverManifests(),
		vulkanManifests(implicitLayers, "VK_IMPLICIT_LAYER_PATH", "VK_ADD_IMPLICIT_LAYER_PATH"),
		registered(loaderSettings))
}

// vulkanManifests takes one variable that replaces the system's list, and one that adds to it.
func vulkanManifests(kind registration, replacing, adding string) []string {
	if list := os.Getenv(replacing); list != "" {
		return filesIn(filepath.SplitList(list), ".json")
	}
	return append(filesIn(filepath.SplitList(os.Getenv(adding)), ".json"), registered(kind)...)
}

// OpenCLDrivers lists the installed drivers. An .icd file holds a library's name, and any other file is a library.
func OpenCLDrivers() (libraries []VendorLibrary) {
	for _, path := range OpenCLFiles() {
		if filepath.Ext(path) != ".icd" {
			libraries = append(libraries, VendorLibrary{path, "the OpenCL loader's list"})
			continue
		}
		data, _ := os.ReadFile(path)
		if name := strings.TrimSpace(string(data)); name != "" {
			libraries = append(libraries, VendorLibrary{name, path})
		}
	}
	return libraries
}

// filesIn returns the places that are files, and the files with the ending in those that are folders.
func filesIn(places []string, ending string) (files []string) {
	for _, place := range places {
		if info, err := os.Stat(place); err != nil {
			continue
		} else if !info.IsDir() {
			files = append(files, place)
			continue
		}
		entries, _ := os.ReadDir(place)
		for _, entry := range entries {
			if path := filepath.Join(place, entry.Name()); strings.HasSuffix(path, ending) && !slices.Contains(files, path) {
				files = append(files, path)
			}
		}
	}
	return files
}

// NamedByVulkanFiles returns the libraries that the manifests name by path, and the variables that turn layers on and off.
func NamedByVulkanFiles(manifests []string) (libraries, variables []string) {
	for _, path := range manifests {
		for _, layer := range readManifest(path) {
			if filepath.IsAbs(layer.Library) {
				libraries = append(libraries, layer.Library)
			}
			variables = append(variables, layer.Variables()...)
		}
	}
	return libraries, variables
}

// Variables names those that turn the layer on and off.
func (l Layer) Variables() (names []string) {
	for _, switches := range []map[string]string{l.Enable, l.Disable} {
		for name := range switches {
			names = append(names, name)
		}
	}
	return names
}
