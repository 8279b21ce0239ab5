package host

import (
	"golang.org/x/sys/unix"

	"github.com/ggmlpack/ggmlpack/matrix"
)

func usesMusl() bool { return false }

func matrixUnitEnabled() bool {
	value, err := unix.SysctlUint32("hw.optional.arm.FEAT_SME")
	return err == nil && value != 0
}

func describeSystem(d *Description) {
	d.OSVersion, _ = unix.Sysctl("kern.osproductversion")
	if translated, err := unix.SysctlUint32("sysctl.proc_translated"); err == nil && translated != 0 {
		d.NativePlatform = matrix.OSXArm64
	}
}

func mayReadAndWrite(path string) error { return unix.Access(path, unix.R_OK|unix.W_OK) }
