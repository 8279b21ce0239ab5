//go:build unix

package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
)

// systemLibraries change when a package installs or replaces a library, and with each update of macOS.
var systemLibraries = []string{
	"/etc/ld.so.cache",
	"/usr/lib",
	"/usr/local/lib",
	"/usr/lib/wsl/lib",
	"/usr/lib/wsl/drivers",
	"/System/Library/CoreServices/SystemVersion.plist",
}

func systemState() []string {
	// Devices may be numbered anew at each boot.
	kernelFiles := []string{"/proc/sys/kernel/random/boot_id"}
	folders := slices.Concat(filepath.SplitList(os.Getenv("LD_LIBRARY_PATH")), systemLibraries)
	var nodePatterns, lateNodes []string
	for _, row := range apis {
		kernelFiles = append(kernelFiles, row.kernelFiles...)
		folders = append(folders, row.libraryFolders...)
		nodePatterns = append(nodePatterns, row.nodes...)
		lateNodes = append(lateNodes, row.lateNodes...)
	}
	groups, _ := os.Getgroups()
	state := append(stamps(folders), fmt.Sprint(os.Geteuid(), groups))
	for _, path := range kernelFiles {
		data, _ := os.ReadFile(path)
		state = append(state, string(data))
	}
	// The times of a device node change with its use, so only the access to it counts.
	slices.Sort(nodePatterns)
	for _, pattern := range slices.Compact(nodePatterns) {
		nodes, _ := filepath.Glob("/" + pattern)
		for _, node := range nodes {
			if !slices.Contains(lateNodes, node[1:]) {
				state = append(state, fmt.Sprint(node, mayReadAndWrite(node)))
			}
		}
	}
	return state
}
