package budget

import (
	"os"
	"regexp"
	"strconv"
	"strings"
)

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
		if limit, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10,
			64); err == nil &&
			(memory == 0 || limit < memory) {
			memory = limit
		}
	}
	return memory
}

// macMemory returns the share of a Mac's memory that its kernel counts as available, given its sysctl calls.
// The count of free pages would not do: macOS keeps it near zero.
func macMemory(read64 func(string, ...int) (uint64, error), read32 func(string) (uint32, error)) int64 {
	total, _ := read64("hw.memsize")
	percent, err := read32("kern.memorystatus_level")
	if err != nil || percent == 0 {
		percent = 100
	}
	return int64(total * uint64(percent) / 100)
}
