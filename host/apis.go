package host

import (
	"context"
	"runtime"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// API is an interface through which GPUs are reached.
type API string

// The interfaces that are asked.
const (
	CUDA      API = "cuda"
	HIP       API = "hip"
	LevelZero API = "level-zero"
	Vulkan    API = "vulkan"
	OpenCL    API = "opencl"
	Metal     API = "metal"
)

// apis has a row for each interface, which stands in that interface's file.
var apis = []apiRow{cudaRow, hipRow, levelZeroRow, metalRow, vulkanRow, openCLRow}

// apiRow is all that this package and the loader know of one interface.
type apiRow struct {
	api API
	// unix, windows and darwin name the driver's library, and install tells the user what brings it.
	unix, windows, darwin []string
	install               string
	// ask puts the questions to the library. It runs only in a child process.
	ask func(dl.Library, *Driver) error
	// interview is set where one question to one child process may not be enough.
	interview func(context.Context, interview) Driver
	// files lists what the interface's loader reads to find drivers.
	files func() []string
	// vendorLibraries lists the drivers that those files name. The interface's loader passes over one that does not load.
	vendorLibraries func() []drivers.VendorLibrary
	// read takes the place of ask on Linux outside WSL, where the kernel's files tell all. Those are open to every user.
	read func(root linuxRoot, variables map[string]string) Driver
	// hiding are the variables that hide devices, and steering the others that change the answer. Those may end in "*".
	hiding, steering []string
	// related are the patterns of all other variables that the driver or its runtime may read.
	// A change to one drops the remembered answers, but the description does not record them.
	related []string
	// kernelFiles are Linux's files whose content changes with the driver or its devices.
	kernelFiles []string
	// libraryFolders are those outside the system's search path in which the driver's libraries are installed.
	libraryFolders []string
	// indirect lists the libraries and the variables that files name.
	indirect func(files []string) (libraries, variables []string)
	// hide applies the variables that ggml or a runtime reads. The driver has applied its own.
	hide func(driver *Driver, variables map[string]string)
	// nodes are patterns of Linux's device nodes. The user must be able to open one of each kind.
	nodes []string
	// lateNodes are those of them that the driver makes on first use. One that appears is no change to the machine.
	lateNodes []string
	// complete adds what Linux's files say of the driver, and diagnose looks there for why it has no device.
	complete func(*Driver, linuxRoot)
	diagnose func(driver *Driver, root linuxRoot, wsl bool)

	drivers.Rules
}

// APIs returns every interface that this package knows, whether or not this system can have it.
func APIs() []API {
	var all []API
	for _, row := range apis {
		all = append(all, row.api)
	}
	return all
}

// Rules tells the loader how ggml's backends behave on the interface. An unknown interface has empty rules.
// The result's type is internal, and may change in any release.
func (api API) Rules() drivers.Rules { return rowOf(api).Rules }

func rowOf(api API) apiRow {
	if i := slices.IndexFunc(apis, func(row apiRow) bool { return row.api == api }); i >= 0 {
		return apis[i]
	}
	return apiRow{}
}

func (row apiRow) libraries() []string {
	switch runtime.GOOS {
	case "windows":
		return row.windows
	case "darwin":
		return row.darwin
	}
	return row.unix
}

// APIOf returns the interface that a built-in backend's devices are found through, or "" for one that needs no driver.
// For any other backend, see the Driver of its [bundles.Traits].
func APIOf(backend matrix.Backend) API {
	return API(drivers.TraitsOf(bundles.Bundle{Backend: backend}).Driver)
}
