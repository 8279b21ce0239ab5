package build

import (
	"os"
	"regexp"
	"runtime"
	"strconv"
	"strings"
)

// parallelism returns how many compile steps fit at once, by cores and by memory.
func parallelism(asked int, memoryPerJob, memory int64) int {
	if asked > 0 {
		return asked
	}
	// GOMAXPROCS already honours a container's CPU limit.
	jobs := runtime.GOMAXPROCS(0)
	if memory > 0 && memoryPerJob > 0 {
		jobs = min(jobs, int(memory/memoryPerJob))
	}
	return max(jobs, 1)
}

var memAvailable = regexp.MustCompile(`MemAvailable:\s*(\d+) kB`)

// usableMemory returns the lower of the free memory and the container's limit under root, or 0 where neither is known.
func usableMemory(root string) int64 {
	var memory int64
	if info, err := os.ReadFile(root + "/proc/meminfo"); err == nil {
		if match := memAvailable.FindSubmatch(info); match != nil {
			kilobytes, _ := strconv.ParseInt(string(match[1]), 10, 64)
			memory = kilobytes << 10
		}
	}
	for _, path := range []string{"/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes"} {
		text, _ := os.ReadFile(root + path)
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64); err == nil && (memory == 0 || limit < memory) {
			memory = limit
		}
	}
	return memory
}
