package budget

import (
	"unsafe"

	"golang.org/x/sys/windows"
)

// memoryStatus is MEMORYSTATUSEX.
type memoryStatus struct {
	length, _       uint32
	_, freePhysical uint64
	_, freeCommit   uint64
	_               [3]uint64
}

// machineMemory returns the lower of the free memory and what Windows can still commit, or 0 if it does not say.
func machineMemory() int64 {
	status := memoryStatus{length: uint32(unsafe.Sizeof(memoryStatus{}))}
	query := windows.NewLazySystemDLL("kernel32.dll").NewProc("GlobalMemoryStatusEx")
	if ok, _, _ := query.Call(uintptr(unsafe.Pointer(&status))); ok == 0 {
		return 0
	}
	return int64(min(status.freePhysical, status.freeCommit))
}
