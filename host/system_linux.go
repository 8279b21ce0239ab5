package host

import (
	"bytes"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
)

// usesMusl asks the process and not the disk, where both C libraries may be installed.
var usesMusl = sync.OnceValue(func() bool {
	return slices.ContainsFunc(dl.Mapped(), func(path string) bool {
		name := filepath.Base(path)
		return strings.HasPrefix(name, "ld-musl-") || strings.HasPrefix(name, "libc.musl-")
	})
})

// matrixUnitEnabled reports whether the kernel saves the state of AMX or SME.
func matrixUnitEnabled() bool {
	if runtime.GOARCH == "arm64" {
		const hwcap2, sme = 26, 1 << 23
		vector, _ := unix.Auxv()
		return slices.ContainsFunc(vector, func(entry [2]uintptr) bool { return entry[0] == hwcap2 && entry[1]&sme != 0 })
	}
	const archPrctl, getSupportedState, tileState = 158, 0x1021, 3 << 17
	var state uint64
	_, _, errno := unix.RawSyscall(archPrctl, getSupportedState, uintptr(unsafe.Pointer(&state)), 0)
	return errno == 0 && state&tileState == tileState
}

func describeSystem(d *Description) {
	var name unix.Utsname
	if unix.Uname(&name) == nil {
		d.OSVersion = dl.Text(name.Release[:])
	}
	if runtime.GOOS == "android" {
		var level [92]byte
		getProperty := dl.Process.Func("__system_property_get")
		getProperty.Call(uintptr(unsafe.Pointer(dl.CString("ro.build.version.sdk"))),
			uintptr(unsafe.Pointer(&level)))
		d.OSVersion = dl.Text(level[:])
		return
	}
	if version := dl.Process.Func("gnu_get_libc_version"); version != 0 && !usesMusl() {
		d.Glibc = dl.String(version.Call())
	}
	describeBoard(d, os.DirFS("/"))
}

func describeBoard(d *Description, root fs.FS) {
	d.WSL = strings.Contains(strings.ToLower(d.OSVersion), "microsoft")
	if d.Platform.Arch() == "arm64" {
		board, _ := fs.ReadFile(root, "proc/device-tree/compatible")
		_, err := fs.Stat(root, "etc/nv_tegra_release")
		d.Jetson = err == nil || bytes.Contains(board, []byte("nvidia,tegra"))
	}
}

func mayReadAndWrite(path string) error { return unix.Access(path, unix.R_OK|unix.W_OK) }
