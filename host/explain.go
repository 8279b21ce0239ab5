package host

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/native/drivers"
)

// hideDevices applies the user's variables, and names them if no device is left.
func hideDevices(driver *Driver, variables map[string]string) {
	if driver.State != Ready {
		return
	}
	row := rowOf(driver.API)
	if row.hide != nil {
		row.hide(driver, variables)
	}
	if len(driver.Devices) > 0 || driver.Problem != "" {
		return
	}
	driver.Problem = fmt.Sprintf("the %s driver reports no device", driver.API)
	for _, name := range row.hiding {
		if value, ok := variables[name]; ok {
			driver.Problem += fmt.Sprintf("; %s=%s may hide some", name, value)
		}
	}
}

func hasGPU(driver Driver) bool {
	return slices.ContainsFunc(driver.Devices, func(d Device) bool { return d.Type != Software })
}

// unloadable names each vendor's driver that does not load, and why. It runs only in a child process.
func unloadable(libraries []drivers.VendorLibrary) string {
	var problems []string
	for _, library := range libraries {
		// A system with 32-bit programs lists their drivers too.
		if filepath.IsAbs(library.Path) && isForAnotherMachine(library.Path) {
			continue
		}
		if _, err := dl.Open(library.Path); err != nil {
			problems = append(problems,
				fmt.Sprintf("the driver %s, which %s names, does not load (%v)", library.Path, library.NamedBy, err))
		}
	}
	if len(problems) == 0 {
		return ""
	}
	return strings.Join(problems, "; ") + "; install the library that is missing, or reinstall the driver"
}

func isForAnotherMachine(path string) bool {
	_, err := os.Stat(path)
	return err == nil && !isForThisMachine(path)
}

// linuxRoot is the file system of a Linux machine.
type linuxRoot struct {
	// Without Stat, package fs would open a device node to see whether it is there, and miss one that is closed.
	fs.StatFS
	// usable tells whether this user may read and write a device node, without opening it.
	usable func(name string) error
}

func rootFolder(dir string) linuxRoot {
	return linuxRoot{
		os.DirFS(dir).(fs.StatFS),
		func(name string) error { return mayReadAndWrite(filepath.Join(dir, name)) },
	}
}

// explain tells a GPU that is absent from one that is denied or has the wrong library, which drivers report alike.
func explain(driver *Driver, root linuxRoot, wsl bool) {
	row := rowOf(driver.API)
	if row.complete != nil {
		row.complete(driver, root)
	}
	// A list of devices that was read from the kernel's files does not prove that this user may open them.
	read := row.read != nil && driver.Library == ""
	working := !read && hasGPU(*driver)
	if working || driver.State != Ready && driver.State != Failed {
		return
	}
	if node := root.deniedNode(row.nodes); node != "" {
		driver.Problem = fmt.Sprintf(
			"this user may not open /%s; join the group that owns it, or give the container access to it", node,
		)
		if read {
			driver.Devices = nil
		}
		if len(driver.Devices) == 0 {
			driver.State = Denied
		}
	} else if row.diagnose != nil {
		row.diagnose(driver, root, wsl)
	}
}

func (r linuxRoot) lacks(name string) bool {
	_, err := fs.Stat(r, name)
	return errors.Is(err, fs.ErrNotExist)
}

// deniedNode returns a node of a kind of which this user may open none.
func (r linuxRoot) deniedNode(patterns []string) string {
	for _, pattern := range patterns {
		nodes, _ := fs.Glob(r, pattern)
		if len(nodes) > 0 &&
			!slices.ContainsFunc(nodes, func(node string) bool { return !errors.Is(r.usable(node), fs.ErrPermission) }) {
			return nodes[0]
		}
	}
	return ""
}
