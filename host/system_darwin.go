package host

import "golang.org/x/sys/unix"

func usesMusl() bool { return false }

func matrixUnitEnabled() bool {
	value, err := unix.SysctlUint32("hw.optional.arm.FEAT_SME")
	return err == nil && value != 0
}

func describeSystem(d *Description) { d.OSVersion, _ = unix.Sysctl("kern.osproductversion") }

func mayReadAndWrite(path string) error { return unix.Access(path, unix.R_OK|unix.W_OK) }
