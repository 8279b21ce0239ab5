// Package systems holds what each operating system is assumed to provide: its libraries, their symbols and
// their versions.
package systems

import (
	"maps"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
)

// System is a family of hosts with one loader and one baseline.
type System string

// The systems that have a baseline.
const (
	Glibc   System = "glibc"
	Musl    System = "musl"
	Android System = "android"
	Windows System = "windows"
	Darwin  System = "darwin"
)

// Distribution gives the newest symbol versions that a Linux release has.
type Distribution struct{ Glibc, Libstdcxx, CXXABI, Libgcc string }

// Distributions returns the releases that can be named as a baseline.
func Distributions() map[string]Distribution {
	return map[string]Distribution{
		"rhel-7":       {"2.17", "3.4.19", "1.3.7", "4.8.0"},
		"rhel-8":       {"2.28", "3.4.25", "1.3.11", "7.0.0"},
		"rhel-9":       {"2.34", "3.4.29", "1.3.13", "7.0.0"},
		"debian-11":    {"2.31", "3.4.28", "1.3.12", "7.0.0"},
		"debian-12":    {"2.36", "3.4.30", "1.3.13", "12.0.0"},
		"ubuntu-20.04": {"2.31", "3.4.28", "1.3.12", "7.0.0"},
		"ubuntu-22.04": {"2.35", "3.4.30", "1.3.13", "12.0.0"},
		"ubuntu-24.04": {"2.39", "3.4.33", "1.3.15", "14.0.0"},
	}
}

// RequireLibgcc is a floor that an index has no way to state.
const RequireLibgcc = "libgcc"

// OldestWithGlibc returns the GCC runtimes that every distribution with a release of glibc has, as the
// manylinux tags assume.
func OldestWithGlibc(glibc string) Distribution {
	oldest := Distribution{"2.5", "3.4.8", "1.3.1", "4.2.0"}
	hosts := []Distribution{
		{"2.12", "3.4.13", "1.3.3", "4.3.0"},
		{"2.24", "3.4.22", "1.3.10", "4.8.0"},
		{"2.27", "3.4.25", "1.3.11", "7.0.0"},
	}
	for _, host := range slices.AppendSeq(hosts, maps.Values(Distributions())) {
		if base.CompareVersions(host.Glibc, glibc) <= 0 && base.CompareVersions(host.Glibc, oldest.Glibc) > 0 {
			oldest = host
		}
	}
	return oldest
}

// FirstRelease returns the oldest version of a system that runs on an architecture at all, or "".
func FirstRelease(system System, arch string) string {
	return map[System]map[string]string{
		Glibc:   {"arm64": "2.17", "riscv64": "2.27", "loong64": "2.36"},
		Darwin:  {"arm64": "11.0"},
		Android: {"arm64": "21", "amd64": "21", "riscv64": "35"},
	}[system][arch]
}

// Libstdcxx is the host's C++ runtime. It is outside the baseline, but a bundle may state that it needs it.
const Libstdcxx = "libstdc++.so.6"

var (
	// libnsl.so.1 is not among these, as RHEL 8 and later do not install it.
	glibcFamily = base.ParseGlobs(`libc.so.6 libm.so.6 libdl.so.2 libpthread.so.0 librt.so.1 libutil.so.1 libresolv.so.2
		libanl.so.1 libmvec.so.1 ld-linux*.so.* ld64.so.*`)
	// musl's loader answers for all of these names itself.
	muslFamily = base.ParseGlobs(`
		libc.so libc.musl-*.so.1 ld-musl-*.so.1 libm.so* libdl.so* libpthread.so* librt.so* libutil.so* libxnet.so*`)
	// The NDK's stable libraries.
	androidSystem = base.ParseGlobs(`
		libc.so libm.so libdl.so liblog.so libz.so libandroid.so libstdc++.so libEGL.so libGLESv[123]*.so
		libjnigraphics.so libmediandk.so libnativewindow.so libneuralnetworks.so libOpenSLES.so libaaudio.so
		libcamera2ndk.so libsync.so`)
	windowsCore = base.ParseGlobs(`
		api-ms-win-*.dll ext-ms-*.dll kernel32.dll kernelbase.dll ntdll.dll msvcrt.dll user32.dll gdi32.dll advapi32.dll`)
	windowsSystem = dlls(`
		activeds authz avicap32 avrt bcrypt bcryptprimitives bluetoothapis cabinet cfgmgr32 clusapi combase comctl32
		comdlg32 credui crypt32 cryptbase cryptnet cryptsp cryptui d2d1 d3d10 d3d10_1 d3d11 d3d12 d3d9 d3dcompiler_47
		dbgcore dbgeng dbghelp dcomp ddraw dhcpcsvc dhcpcsvc6 dinput dinput8 directml dnsapi dsound dsrole dwmapi dwrite
		dxcore dxgi dxva2 esent evr faultrep fltlib fwpuclnt gdiplus glu32 hid httpapi imagehlp imm32 iphlpapi ksuser
		ktmw32 loadperf magnification mapi32 mf mfplat mfreadwrite mmdevapi mpr mprapi msacm32 mscms mscoree msctf msdmo
		msi msimg32 msvcp60 msvcp_win msvfw32 mswsock ncrypt netapi32 netutils newdev normaliz ntdsapi odbc32 ole32
		oleacc oleaut32 oledlg opengl32 pdh powrprof profapi propsys psapi quartz qwave rasapi32 resutils rpcrt4
		rstrtmgr samcli sechost secur32 security sensapi setupapi sfc shcore shell32 shfolder shlwapi snmpapi srvcli
		sspicli sxs tapi32 tbs tdh traffic ucrtbase uiautomationcore urlmon userenv usp10 uxtheme version virtdisk
		vssapi wer wevtapi winbio windowscodecs winhttp wininet winmm winscard winsta wintrust winusb wkscli wlanapi
		wldap32 ws2_32 wsdapi wsock32 wtsapi32 xinput1_4 xinput9_1_0 xmllite`)
)

func dlls(list string) base.Globs {
	names := base.ParseGlobs(list)
	for i := range names {
		names[i] += ".dll"
	}
	return names
}

// InBaseline reports whether every host of the system has the library that an import names.
func InBaseline(system System, name string) bool {
	switch system {
	case Glibc:
		return glibcFamily.Match(name) || name == "libgcc_s.so.1"
	case Musl:
		return muslFamily.Match(name)
	case Android:
		return androidSystem.Match(name)
	case Windows:
		return windowsCore.Match(name) || windowsSystem.Match(name) || strings.EqualFold(name, "winspool.drv")
	case Darwin:
		return strings.HasPrefix(name, "/usr/lib/") || strings.HasPrefix(name, "/System/")
	}
	return false
}

// IsLibc reports whether a file name is that of the system's own C library or kernel interface.
func IsLibc(system System, name string) bool {
	switch system {
	case Windows:
		// Microsoft lets programs carry the UCRT with its API-set forwarders.
		return windowsCore.Match(name) && !strings.HasPrefix(strings.ToLower(name), "api-ms-")
	case Darwin:
		return name == "libSystem.B.dylib"
	}
	return glibcFamily.Match(name) || muslFamily.Match(name)
}
