package backends

// Language is one of CMake's languages for GPU code.
type Language struct {
	Name string
	// HostPrefix goes before a flag that is meant for the host compiler. It is empty if one compiler does both halves.
	HostPrefix string
}

// GPULanguages lists the languages besides C and C++ that a module may be compiled from.
func GPULanguages() []Language {
	return []Language{{Name: "CUDA", HostPrefix: "-Xcompiler="}, {Name: "HIP"}}
}
