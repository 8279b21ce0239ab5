package bundles

// Requirement is one thing that a host must have. A loader that does not know its type rejects the bundle.
type Requirement struct {
	Type RequirementType `json:"type"`
	// Min is the lowest version that will do, as dotted numbers.
	Min string `json:"min,omitempty"`
	// Names are all needed.
	Names []string `json:"names,omitempty"`
	// Targets are alternatives: a device needs one that it can run.
	Targets []GPUTarget `json:"targets,omitempty"`
}

// RequirementType says how a requirement is checked.
type RequirementType string

// The types of requirement, with the field that each uses.
const (
	RequireCPUFeatures   RequirementType = "cpu-features"   // Names, as in matrix.Level
	RequireGlibc         RequirementType = "glibc"          // Min: "2.27"
	RequireMusl          RequirementType = "musl"           //
	RequireLibstdcxx     RequirementType = "libstdc++"      // Min: the GLIBCXX symbol version, "3.4.29"
	RequireCXXABI        RequirementType = "cxxabi"         // Min: libstdc++'s CXXABI symbol version, "1.3.15"
	RequireMacOS         RequirementType = "macos"          // Min: "13.0"
	RequireAndroidAPI    RequirementType = "android-api"    // Min: "28"
	RequireHostLibraries RequirementType = "host-libraries" // Names: "libvulkan.so.1"
	RequireCUDADriver    RequirementType = "cuda-driver"    // Min: the CUDA version that the driver reports, "13.0"
	RequireGPUTargets    RequirementType = "gpu-targets"    // Targets
)

// GPUTarget is one kind of GPU code that a module embeds.
type GPUTarget struct {
	// Name is "sm_90" or "sm_120a" for a cubin, "compute_75" for PTX, or "gfx1100".
	Name string `json:"name"`
	// Driver is the lowest CUDA driver version that can use this code, where it is above the bundle's.
	Driver string `json:"driver,omitempty"`
}
