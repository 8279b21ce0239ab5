package proc

import (
	"context"
	"fmt"
	"os/exec"
	"unsafe"

	"golang.org/x/sys/windows"
)

// RunTied runs the user's program in this process's stead. It and what it starts end if this process is killed.
func RunTied(_ context.Context, cmd *exec.Cmd) error {
	var limits windows.JOBOBJECT_EXTENDED_LIMIT_INFORMATION
	job, err := windows.CreateJobObject(nil, nil)
	limit := func(flags uint32) error {
		limits.BasicLimitInformation.LimitFlags = flags | windows.JOB_OBJECT_LIMIT_BREAKAWAY_OK
		_, err := windows.SetInformationJobObject(job, windows.JobObjectExtendedLimitInformation,
			uintptr(unsafe.Pointer(&limits)), uint32(unsafe.Sizeof(limits)))
		return err
	}
	if err == nil {
		err = limit(windows.JOB_OBJECT_LIMIT_KILL_ON_JOB_CLOSE)
	}
	// This process joins the job itself, so the program is in it from its first instruction.
	if err == nil {
		err = windows.AssignProcessToJobObject(job, windows.CurrentProcess())
	}
	if err != nil {
		return fmt.Errorf("cannot tie the program to this process: %w", err)
	}
	// What the program leaves running when it ends by itself is its own affair.
	defer func() { _ = limit(0) }()
	// The console tells the program of Ctrl-C and of its closing as it tells us.
	cmd.Cancel = func() error { return nil }
	return cmd.Run()
}
