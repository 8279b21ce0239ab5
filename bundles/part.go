package bundles

import "github.com/ggmlpack/ggmlpack/matrix"

// Part is one unit that is built, hashed and downloaded.
type Part struct {
	// ID is unique in the index. Readers must not take it apart.
	ID       string          `json:"id"`
	Kind     Kind            `json:"kind"`
	Platform matrix.Platform `json:"platform"`
	// Backend is set on a backend's module, on its vendor runtime, and on a core that links to it.
	Backend matrix.Backend `json:"backend,omitempty"`
	Variant string         `json:"variant,omitempty"`
	// Of and Target are set on a part that stands in for the part with that ID, on the GPUs that run that target.
	Of     string `json:"of,omitempty"`
	Target string `json:"target,omitempty"`
	// Traits are set on a backend's module.
	Traits
	// Level and Rank are set on a CPU level. Of the levels that a host can run, the highest rank is best.
	Level string `json:"level,omitempty"`
	Rank  int    `json:"rank,omitempty"`
	// ABI is absent from parts that do not depend on it, such as a vendor runtime.
	ABI ABI `json:"abi,omitzero"`
	// Core is "msvc" on the parts that rest on a platform's second core. A process holds the parts of one core.
	Core string `json:"core,omitempty"`
	// Folder is where the part's files go when their names collide with those of another backend.
	Folder string `json:"folder,omitempty"`
	// OnDemand is set on a vendor runtime that the backend's module can start without.
	OnDemand *OnDemand `json:"on_demand,omitempty"`
	// Archive is the gzipped tar file, beside the index, that holds Files.
	Archive  Archive       `json:"archive"`
	Files    []File        `json:"files"`
	Requires []Requirement `json:"requires,omitempty"`
	// Symbols name the functions in the part's binaries. They stay in the folder that was built: nothing publishes them.
	Symbols *Symbols `json:"symbols,omitempty"`
	// Components are the outside packages whose files or code the part ships, at their vendors' versions.
	Components []Component `json:"components,omitempty"`
	// Toolchain and Options record how the part was built.
	Toolchain []Component       `json:"toolchain,omitempty"`
	Options   map[string]string `json:"options,omitempty"`
}

// OnDemand marks a part that a first start leaves out and an update fetches. A reader may also fetch it at once.
type OnDemand struct {
	// Name says what the part holds, such as "cublas".
	Name string `json:"name"`
	// Targets are those of the module's that work without the part. A device that runs none of them needs it at once.
	Targets []GPUTarget `json:"targets"`
}

// Programs is the variant of the project's part that holds its programs, and the libraries that only they import.
const Programs = "programs"

// Symbols is an archive like a part's. For a binary of the part, it has a file of that path with ".debug" added.
type Symbols struct {
	Archive Archive `json:"archive"`
	Files   []File  `json:"files"`
}

// Archive names a part's archive.
type Archive struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256"`
}

// File is one file of a part.
type File struct {
	// Path is relative to the bundle's folder, with forward slashes.
	Path   string `json:"path"`
	Role   Role   `json:"role"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256,omitempty"`
	// BuildID is set for a binary. Unlike the hash, it stays the same when the file is stripped or signed.
	BuildID string `json:"build_id,omitempty"`
	// Link makes the file a symbolic link to this name in the same folder. Only dev parts have links.
	Link string `json:"link,omitempty"`
}

// Role says what a file is for.
type Role string

// The roles of a file.
const (
	RoleLibrary Role = "library" // a shared library; a part lists each after those it imports
	RoleModule  Role = "module"  // what ggml_backend_load opens
	RoleProgram Role = "program"
	RoleData    Role = "data"
	RoleDev     Role = "dev"
	RoleLicense Role = "license"
)

// Component is an outside package or tool.
type Component struct {
	Name    string `json:"name"`
	Version string `json:"version,omitempty"`
	License string `json:"license,omitempty"`
	// PURL is its package URL, where it has one.
	PURL string `json:"purl,omitempty"`
	// Embedded is set on code that is compiled or linked into the part's own binaries.
	Embedded bool `json:"embedded,omitempty"`
}
