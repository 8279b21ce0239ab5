package host

import (
	"fmt"
	"runtime"

	"golang.org/x/sys/windows"

	"github.com/ggmlpack/ggmlpack/matrix"
)

func usesMusl() bool { return false }

func matrixUnitEnabled() bool {
	const tileState = 3 << 17
	enabled := windows.NewLazySystemDLL("kernel32.dll").NewProc("GetEnabledXStateFeatures")
	if runtime.GOARCH != "amd64" || enabled.Find() != nil {
		return false
	}
	state, _, _ := enabled.Call()
	return state&tileState == tileState
}

func describeSystem(d *Description) {
	version := windows.RtlGetVersion()
	d.OSVersion = fmt.Sprintf("%d.%d.%d", version.MajorVersion, version.MinorVersion, version.BuildNumber)
	const machineARM64 = 0xaa64
	var process, native uint16
	err := windows.IsWow64Process2(windows.CurrentProcess(), &process, &native)
	if err == nil && native == machineARM64 && d.Platform != matrix.WinArm64 {
		d.NativePlatform = matrix.WinArm64
	}
}

func mayReadAndWrite(string) error { return nil }
