package host

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

type driverJob = child.Job[API, Driver]

// askJob and openJob are set in init, as the rows that they read lead back to them.
var askJob, openJob driverJob

func init() {
	askJob = child.Define("driver", func(api API) (Driver, error) { return askLibrary(rowOf(api)), nil })
	openJob = child.Define("vulkan devices", func(api API) (Driver, error) {
		row := rowOf(api)
		row.ask = openVulkanDevices
		return askLibrary(row), nil
	})
}

// interview puts questions to one driver, each in a new child process.
type interview struct {
	api       API
	row       apiRow
	timeout   time.Duration
	variables map[string]string
}

// ask takes "NAME=value" entries for the child's environment.
func (in interview) ask(ctx context.Context, job driverJob, environment ...string) Driver {
	driver, err := job.Run(ctx, in.timeout, in.api, environment...)
	if err != nil {
		driver = Driver{API: in.api, State: Failed, Library: in.row.findLibrary()}
		driver.Problem = fmt.Sprintf("%s: %v", cmp.Or(driver.Library, "the "+string(in.api)+" driver"), err)
	}
	switch {
	case errors.Is(err, child.ErrTimeout):
		driver.State = TimedOut
		driver.Problem += "; it is asked again later, and GGMLPACK_TIMEOUT gives it longer"
	case errors.Is(err, child.ErrCrashed):
		driver.State = Crashed
		driver.Problem += "; reinstall or update the driver"
	}
	return driver
}

func (in interview) run(ctx context.Context) Driver {
	if in.row.interview != nil {
		return in.row.interview(ctx, in)
	}
	return in.ask(ctx, askJob)
}

func askLibrary(a apiRow) Driver {
	api := a.api
	driver := Driver{API: api, State: Absent, Problem: fmt.Sprintf("this system has no %s driver", api)}
	for i, name := range a.libraries() {
		library, err := dl.Open(name)
		if err != nil {
			if path := findLibrary(name); path != "" {
				return Driver{
					API:     api,
					State:   Failed,
					Library: path,
					Problem: fmt.Sprintf("%s does not load (%v); reinstall %s", path, err, a.install),
				}
			}
			if i == 0 {
				driver.Problem = fmt.Sprintf("%s is not installed; it comes with %s", name, a.install)
			}
			continue
		}
		driver = Driver{API: api, State: Ready, Library: name}
		if err := a.ask(library, &driver); err != nil {
			if driver.State == Ready {
				driver.State = Failed
			}
			driver.Devices = nil
			driver.Problem = fmt.Sprintf("%s: %v", driver.Library, err)
		} else if a.vendorLibraries != nil && !hasGPU(driver) {
			driver.Problem = unloadable(a.vendorLibraries())
		}
		break
	}
	return driver
}

func (row apiRow) findLibrary() string {
	for _, name := range row.libraries() {
		if path := findLibrary(name); path != "" {
			return path
		}
	}
	return ""
}

// bind looks up a driver's functions and notes which file holds the first.
func bind(library dl.Library, driver *Driver, first string, funcs map[string]*dl.Func) error {
	if f := library.Func(first); f != 0 {
		driver.Library = f.File()
	}
	return library.Bind(funcs)
}

var vendorNames = map[uint32]string{
	0x10de: "nvidia",
	0x1002: "amd",
	0x8086: "intel",
	0x5143: "qualcomm",
	0x13b5: "arm",
	0x106b: "apple",
}

func formatPCI(domain, bus, device, function uint32) string {
	return fmt.Sprintf("%04x:%02x:%02x.%x", domain, bus, device, function)
}

func formatUUID(id [16]byte) string {
	if id == [16]byte{} {
		return ""
	}
	return fmt.Sprintf("%x-%x-%x-%x-%x", id[:4], id[4:6], id[6:8], id[8:10], id[10:])
}

func formatLUID(id [8]byte) string {
	if id == [8]byte{} {
		return ""
	}
	return hex.EncodeToString(id[:])
}

// parsePCI gives one spelling to an address that a driver printed.
func parsePCI(text string) string {
	var domain, bus, device, function uint32
	if _, err := fmt.Sscanf(strings.ToLower(text), "%x:%x:%x.%x", &domain, &bus, &device, &function); err != nil {
		return ""
	}
	return formatPCI(domain, bus, device, function)
}

func gpuType(integrated bool) DeviceType {
	if integrated {
		return Integrated
	}
	return Discrete
}

// hasWord reports whether a list separated by spaces, as of extensions, holds the word.
func hasWord(list, word string) bool { return slices.Contains(strings.Fields(list), word) }
