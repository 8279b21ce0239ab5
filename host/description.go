// Package host describes a machine by asking its CPU, its system and its driver libraries, never a helper program.
// Drivers are asked in child processes, for which the program calls loader.Init or [Init] first.
package host

import (
	"encoding/json"
	"errors"
	"slices"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Format is the newest version of a description that this package reads, and the one it writes.
const Format = 1

// The errors that a caller can test for with [errors.Is].
var (
	ErrNewerFormat = errors.New("the host description has a newer format")
	ErrInvalid     = errors.New("not a host description")
	// ErrNoInit means that a driver had to be asked, and the program has not called [Init].
	ErrNoInit = child.ErrNoInit
)

// Description holds all that the choice of a bundle depends on.
type Description struct {
	Format   int             `json:"format"`
	Platform matrix.Platform `json:"platform"`
	// NativePlatform is the machine's own, where this process is emulated: under Rosetta, or as x64 on Windows on Arm.
	NativePlatform matrix.Platform `json:"native_platform,omitempty"`
	// CPUFeatures are those that the system has enabled, under the names of [matrix.Level].
	CPUFeatures []string `json:"cpu_features"`
	// OSVersion is the kernel's release on Linux, the API level on Android, and the product's version elsewhere.
	OSVersion string `json:"os_version,omitempty"`
	// Glibc is the C library's version, where that is glibc.
	Glibc string `json:"glibc,omitempty"`
	// Libstdcxx and CXXABI are the newest GLIBCXX and CXXABI symbol versions of the host's libstdc++.
	Libstdcxx string `json:"libstdc++,omitempty"`
	CXXABI    string `json:"cxxabi,omitempty"`
	WSL       bool   `json:"wsl,omitempty"`
	Jetson    bool   `json:"jetson,omitempty"`
	// Libraries maps each library that was looked for to its path, or to "" if the host lacks it.
	Libraries map[string]string `json:"libraries,omitempty"`
	// Variables holds those of the environment that change what a driver reports, or steer the choice.
	Variables map[string]string `json:"variables,omitempty"`
	Drivers   []Driver          `json:"drivers,omitempty"`
}

// State is how asking a driver went.
type State string

// The states of a driver.
const (
	Ready      State = "ready"      // it answered, with or without devices
	Absent     State = "absent"     // it is not installed
	Denied     State = "denied"     // this user may not open its device node
	Mismatched State = "mismatched" // the library found does not belong to the kernel's driver
	Failed     State = "failed"     // it reported another error, or could not be asked
	Crashed    State = "crashed"    // it ended the process that asked
	TimedOut   State = "timed-out"  // it did not answer in time
)

// Driver is what one interface reported.
type Driver struct {
	API   API   `json:"api"`
	State State `json:"state"`
	// Problem gives the cause and the remedy where there are no devices.
	Problem string `json:"problem,omitempty"`
	// Notice tells of a fault that was worked around.
	Notice string `json:"notice,omitempty"`
	// Environment holds each "NAME=value" that the devices were found with, and that a backend needs too.
	Environment []string `json:"environment,omitempty"`
	// Files are those that tell the interface's loader of drivers, layers and settings.
	Files []string `json:"files,omitempty"`
	// Library is the file that answered.
	Library string `json:"library,omitempty"`
	// Version is that of the interface: for CUDA, the newest toolkit that the driver runs, such as "12.8".
	Version string `json:"version,omitempty"`
	// Release is the vendor's number for the driver, such as "570.86.15", where the system tells it.
	Release string `json:"release,omitempty"`
	// Devices leaves out those that a visibility variable hides.
	Devices []Device `json:"devices,omitempty"`
}

// DeviceType says what kind of hardware a device is.
type DeviceType string

// The types of device.
const (
	Discrete   DeviceType = "gpu"
	Integrated DeviceType = "igpu"
	Software   DeviceType = "software" // a GPU interface that computes on the CPU
)

// Device is one GPU as one interface sees it.
type Device struct {
	// Index is the number that the interface gives the device. It may differ after a boot.
	Index  int        `json:"index"`
	Name   string     `json:"name"`
	Vendor string     `json:"vendor,omitempty"`
	Type   DeviceType `json:"type"`
	Memory uint64     `json:"memory,omitempty"`
	// Target is an NVIDIA card's compute capability, as "sm_90", or an AMD card's "gfx1100".
	Target string `json:"target,omitempty"`
	Identity
	// Driver tells apart the drivers that can offer one card: "radv" or "amdvlk" for Vulkan, or an OpenCL platform's name.
	Driver string `json:"driver,omitempty"`
	// Platform is the number of its OpenCL platform.
	Platform int `json:"platform,omitempty"`
	// Unfit says what the device lacks of all that ggml's backend demands, and the remedy.
	Unfit string `json:"unfit,omitempty"`
}

// Identity tells a card from others, whichever interface reports it. Each field is lower case, and may be unknown.
type Identity struct {
	PCI  string `json:"pci,omitempty"`
	UUID string `json:"uuid,omitempty"`
	LUID string `json:"luid,omitempty"`
}

// Same reports whether both are known to be one card.
func (id Identity) Same(other Identity) bool {
	if id.PCI != "" && other.PCI != "" {
		return id.PCI == other.PCI
	}
	return id.UUID != "" && id.UUID == other.UUID || id.LUID != "" && id.LUID == other.LUID
}

// Driver returns what an interface reported. One that the description leaves out counts as absent.
func (d *Description) Driver(api API) Driver {
	for _, driver := range d.Drivers {
		if driver.API == api {
			return driver
		}
	}
	return Driver{API: api, State: Absent, Problem: "the host description holds no " + string(api) + " driver"}
}

// Parse reads what `ggmlpack host --json` printed, also as Windows shells save it.
func Parse(data []byte) (*Description, error) {
	const remedy = "`ggmlpack host --json` writes one"
	var d Description
	// A newer format may give other types to the other keys, so the number counts before any error.
	err := json.Unmarshal(base.Text(data), &d)
	switch {
	case d.Format > Format:
		return nil, fault.Mark(
			fault.Inputf(
				"the host description has format %d, which is newer than this ggmlpack reads (%d); upgrade ggmlpack",
				d.Format, Format,
			),
			ErrNewerFormat,
		)
	case err != nil:
		return nil, fault.Mark(fault.Inputf("this is not a host description (%w); %s", err, remedy), ErrInvalid)
	case d.Format < 1 || d.Platform == "":
		return nil, fault.Mark(
			fault.Inputf(`this is not a host description: it needs a "format" and a "platform"; %s`, remedy), ErrInvalid,
		)
	}
	if d.Platform, err = matrix.ParsePlatform(string(d.Platform)); err != nil {
		return nil, fault.Mark(err, ErrInvalid)
	}
	// A description need not state it, but only Rosetta shows Apple's own GPU to an x64 process.
	if d.Platform == matrix.OSXX64 && slices.ContainsFunc(d.Driver(Metal).Devices, isAppleSilicon) {
		d.NativePlatform = matrix.OSXArm64
	}
	return &d, nil
}
