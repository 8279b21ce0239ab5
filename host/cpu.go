package host

import (
	"runtime"
	"slices"

	"golang.org/x/sys/cpu"

	"github.com/ggmlpack/ggmlpack/matrix"
)

// Platform returns the platform whose libraries this process can load.
func Platform() matrix.Platform {
	system := runtime.GOOS
	if usesMusl() {
		system = "linux-musl"
	}
	if platform, err := matrix.ParsePlatform(system + "-" + runtime.GOARCH); err == nil {
		return platform
	}
	return matrix.Platform(system + "-" + runtime.GOARCH)
}

// CPUFeatures returns, in order of name, the features of [matrix.Level] that this CPU has and the system has enabled.
func CPUFeatures() []string {
	x86 := &cpu.X86
	arm := &cpu.ARM64
	// x/sys checks XCR0 for AVX and AVX-512, but not for these others that need the same saved state.
	amx := x86.HasAMXTile && x86.HasAVX512F && matrixUnitEnabled()
	has := map[string]bool{
		"sse4.2":     x86.HasSSE42,
		"avx":        x86.HasAVX,
		"f16c":       x86.HasF16C && x86.HasAVX,
		"fma":        x86.HasFMA && x86.HasAVX,
		"avx2":       x86.HasAVX2,
		"bmi2":       x86.HasBMI2,
		"avxvnni":    x86.HasAVXVNNI,
		"avx512f":    x86.HasAVX512F,
		"avx512cd":   x86.HasAVX512CD,
		"avx512vl":   x86.HasAVX512VL,
		"avx512dq":   x86.HasAVX512DQ,
		"avx512bw":   x86.HasAVX512BW,
		"avx512vbmi": x86.HasAVX512VBMI,
		"avx512vnni": x86.HasAVX512VNNI,
		"avx512bf16": x86.HasAVX512BF16,
		"amx-tile":   amx,
		"amx-int8":   amx && x86.HasAMXInt8,
	}
	switch runtime.GOARCH {
	case "riscv64":
		has = map[string]bool{"v": cpu.RISCV64.HasV}
	case "arm64":
		has = map[string]bool{
			"dotprod": arm.HasASIMDDP,
			"sve":     arm.HasSVE,
			"sve2":    arm.HasSVE2,
			"i8mm":    arm.HasI8MM,
			"sme":     matrixUnitEnabled(),
			// Windows 10 has no flag for half floats. Every CPU that it runs on with the dot product has them.
			"fp16": arm.HasFPHP && arm.HasASIMDHP || runtime.GOOS == "windows" && arm.HasASIMDDP || runtime.GOOS == "darwin",
		}
		// macOS 11 has no flag for the dot product, which all Apple silicon has.
		has["dotprod"] = has["dotprod"] || runtime.GOOS == "darwin"
	}
	features := []string{}
	for name, present := range has {
		if present {
			features = append(features, name)
		}
	}
	slices.Sort(features)
	return features
}
