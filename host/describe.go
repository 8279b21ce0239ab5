package host

import (
	"cmp"
	"context"
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/native/child"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
)

// Init is loader.Init for a program that uses this package alone.
func Init() { child.Serve() }

// Query narrows a description to what a caller needs. Its zero value opens no driver and takes microseconds.
type Query struct {
	APIs []API
	// Libraries are looked for on the host's search path, and not opened.
	Libraries []string
	// Timeout is each driver's deadline. The default is 20 seconds, and GGMLPACK_TIMEOUT overrides it.
	Timeout time.Duration
	// Memory, if set, is a folder that keeps the drivers' answers until drivers, devices or variables change.
	Memory string
	// Refresh asks the drivers again and replaces what Memory holds.
	Refresh bool
	// Fingerprint, if set, stands in for [Fingerprint], so that a caller who needs that too pays for it once.
	Fingerprint func() string
}

// Everything returns the query for all that a description can hold.
func Everything() Query {
	var q Query
	unix := runtime.GOOS != "darwin" && runtime.GOOS != "windows"
	for _, row := range apis {
		if len(row.libraries()) > 0 || unix && row.read != nil {
			q.APIs = append(q.APIs, row.api)
		}
	}
	if unix {
		q.Libraries = []string{libstdcxx, "libgcc_s.so.1"}
	}
	return q
}

// recordedVariables returns those that change what a driver reports or what is chosen.
func recordedVariables(q Query) map[string]string {
	patterns := []string{"GGMLPACK_BACKEND"}
	for _, row := range apis {
		patterns = slices.Concat(patterns, row.hiding, row.steering)
	}
	if slices.Contains(q.APIs, Vulkan) {
		for _, layer := range drivers.VulkanLayers() {
			patterns = append(patterns, layer.Variables()...)
		}
	}
	return variablesMatching(patterns)
}

func variablesMatching(patterns []string) map[string]string {
	variables := map[string]string{}
	for _, entry := range dl.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		// Windows reads names in any letter case.
		if runtime.GOOS == "windows" {
			name = strings.ToUpper(name)
		}
		if matchesAny(patterns, name) {
			variables[name] = value
		}
	}
	return variables
}

// matchesAny takes names of variables, of which each may end in "*".
func matchesAny(patterns []string, name string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		if runtime.GOOS == "windows" {
			pattern = strings.ToUpper(pattern)
		}
		prefix, open := strings.CutSuffix(pattern, "*")
		return name == pattern || open && strings.HasPrefix(name, prefix)
	})
}

// Describe describes this machine. A driver that fails is part of the description, not an error.
func Describe(ctx context.Context, q Query) (*Description, error) {
	d := &Description{Format: Format, Platform: Platform(), CPUFeatures: CPUFeatures(), Variables: recordedVariables(q)}
	describeSystem(d)
	describeLibraries(d, q.Libraries)
	if len(q.APIs) == 0 {
		return d, nil
	}
	var err error
	if q.Timeout, err = child.Timeout(q.Timeout); err != nil {
		return nil, err
	}
	if err := child.Ready(); err != nil {
		return nil, err
	}
	if q.Fingerprint == nil {
		q.Fingerprint = Fingerprint
	}
	machine := q.Fingerprint()
	d.Drivers = make([]Driver, len(q.APIs))
	var asking sync.WaitGroup
	for i, api := range q.APIs {
		asking.Go(func() {
			row := rowOf(api)
			root := rootFolder("/")
			if row.read != nil && runtime.GOOS == "linux" && !usesDXG(root) {
				d.Drivers[i] = row.read(root, d.Variables)
			} else {
				d.Drivers[i] = q.recallOrAsk(ctx, api, machine, d.Variables)
			}
			if row.files != nil {
				d.Drivers[i].Files = row.files()
			}
			hideDevices(&d.Drivers[i], d.Variables)
			if runtime.GOOS == "linux" {
				explain(&d.Drivers[i], root, d.WSL)
			}
		})
	}
	asking.Wait()
	return d, ctx.Err()
}

func (q Query) recallOrAsk(ctx context.Context, api API, machine string, variables map[string]string) Driver {
	var known struct {
		Driver Driver
		Stamp  string
	}
	memory := memo.Folder(q.Memory)
	key := memo.Key("driver with fitness", api, machine, Platform())
	if !q.Refresh && memory.Get(key, &known) && known.Stamp == libraryStamp(known.Driver) {
		return known.Driver
	}
	limit := cmp.Or(q.Timeout, 20*time.Second)
	hung := memo.Key("driver hung", key, limit)
	if !q.Refresh && memory.GetFailure(hung, &known) > 0 && known.Stamp == libraryStamp(known.Driver) {
		return known.Driver
	}
	driver := interview{api, rowOf(api), limit, variables}.run(ctx)
	if ctx.Err() == nil && driver.State == TimedOut {
		known.Driver = driver
		known.Stamp = libraryStamp(driver)
		memory.PutFailure(hung, known, memo.Trials)
	} else if ctx.Err() == nil {
		memory.Forget(hung)
	}
	// The other states may pass by themselves.
	if ctx.Err() == nil && (driver.State == Ready || driver.State == Absent || driver.State == Crashed) {
		known.Driver = driver
		known.Stamp = libraryStamp(driver)
		memory.Put(key, known)
	} else if ctx.Err() == nil {
		memory.Forget(key)
	}
	return driver
}

func libraryStamp(driver Driver) string { return memo.Stamp(driver.Library) }
