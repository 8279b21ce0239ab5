package recipes

// Vendor describes a backend's runtime to the builder, which gathers it, and to the audit, which checks any copy of it.
// Throughout, a list of files is globs for their names, parted by spaces, in any letter case.
type Vendor struct {
	// Packages is searched in order, so put a narrow glob before a wide one.
	Packages []Package
	Drivers  []Driver
	Opens    []Opening
	// Imports lets the audit name all that a missing library would need, though it cannot read that library.
	Imports []Import
	Kernels []Kernels
	// PlugIns lists libraries that each serve one driver, and are passed over on a host without it.
	PlugIns string
	// FromDistribution lists libraries that the SDK imports but leaves to the Linux distribution to install.
	FromDistribution string
	// Versioned lists the library whose name shows the release of Product. Known lists its names in the releases
	// that these tables describe. Gathering any other release brings a warning.
	Product, Versioned, Known string
}

// Package is a set of libraries that one vendor ships under one licence.
type Package struct {
	Name string
	// Files lists its libraries, on every system and in every version.
	Files string
	// From says where to get it.
	From string
	// Licensor holds words in lower case, one of which its licence text or that text's path has. It is empty if no text need be shipped.
	Licensor []string
	// Unmodified is set where the licence forbids changing the files, even their search paths.
	Unmodified bool
}

// Driver is a list of libraries that come with the host's GPU driver and have to match it.
type Driver struct {
	Files string
	// From says what installs them.
	From string
	// Loader is set on an open dispatcher, which may be shipped but then hides the host's own.
	Loader bool
	// Portable is set on a library that works with any kernel, but that the host's other drivers load by the same name.
	Portable bool
}

// Import states the other files of the runtime that a library links to or reads.
type Import struct {
	// By lists the library. Files holds names, not globs.
	By, Files string
}

// Opening is a list of files that a library opens at run time, so that no import table shows them.
type Opening struct {
	// By is a regular expression for the whole name of the library.
	By string
	// In Files, "|" parts the alternatives for one file, and ${1} stands for the first group of By.
	Files     string
	Necessity Necessity
	// Effect completes "Without it, ...".
	Effect string
	// Data is set on files that are not libraries.
	Data bool
	// Spelled is set where the library's own bytes hold the names. A version that holds only some of them needs only those.
	Spelled bool
	// Searched is set where the library leaves finding the files to the system's loader, and does not look beside itself.
	Searched bool
	// NotWith lists libraries of another release, beside which the files are not needed.
	NotWith string
	// Behind is a regular expression for the library's functions that need a Spare file. It is set where some builds of
	// the library import that file. The bundle's copy is then freed of the import, unless the module calls one of them.
	Behind string
	// UnlessSpelled is a name that the library's bytes hold only in the versions that have the files built in.
	UnlessSpelled string
}

// Necessity says what follows when a file that is opened at run time is left out.
type Necessity int

// The degrees of necessity.
const (
	Required Necessity = iota // the backend fails, or loses devices
	Advised                   // some path is slower, or fails
	Spare                     // ggml is not known to use it, so it is not shipped
)

// Kernels is a folder of GPU code that a library reads. A file with a gfx target in its path is shipped for that target only.
type Kernels struct {
	// Of lists the library.
	Of string
	// Folders are the places where it looks, as globs, relative to its own folder. The first is the usual one.
	Folders []string
	// EveryTarget is set if the library aborts on a GPU that it has no files for.
	EveryTarget bool
	// Lacking then returns the files that it would ask for on one target, and not find among the names in the folder.
	Lacking func(names map[string]bool, target string) []string
}
