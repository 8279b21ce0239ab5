// Package matrix names the platforms, backends and CPU levels that ggml is built for, and selects among them.
package matrix

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
)

// Platform is a .NET runtime identifier.
type Platform string

// The platforms that ggmlpack knows.
const (
	LinuxX64       Platform = "linux-x64"
	LinuxArm64     Platform = "linux-arm64"
	LinuxMuslX64   Platform = "linux-musl-x64"
	LinuxMuslArm64 Platform = "linux-musl-arm64"
	WinX64         Platform = "win-x64"
	WinArm64       Platform = "win-arm64"
	OSXArm64       Platform = "osx-arm64"
	OSXX64         Platform = "osx-x64"
	AndroidArm64   Platform = "android-arm64"
	LinuxRiscv64   Platform = "linux-riscv64"
)

// Platforms lists every known platform.
func Platforms() []Platform {
	names := make([]Platform, len(platforms.All))
	for i, row := range platforms.All {
		names[i] = Platform(row.Name)
	}
	return names
}

// ParsePlatform accepts a platform's name and its usual spellings, such as "Windows-AMD64" or "macos-arm64".
func ParsePlatform(name string) (Platform, error) {
	return parseWord("platform", name, Platform(canonicalPlatform(name)), Platforms())
}

// OS returns the platform's operating system under Go's name: linux, windows, darwin or android.
func (p Platform) OS() string {
	switch system, _, _ := strings.Cut(string(p), "-"); system {
	case "win":
		return "windows"
	case "osx":
		return "darwin"
	default:
		return system
	}
}

// Arch returns the platform's architecture under Go's name, such as amd64 or arm64.
func (p Platform) Arch() string {
	arch := string(p[strings.LastIndexByte(string(p), '-')+1:])
	return cmp.Or(platforms.ArchOf(arch).Go, arch)
}

// Musl reports whether the platform's C library is musl.
func (p Platform) Musl() bool { return strings.Contains(string(p), "-musl-") }

var platformWords = map[string]string{
	"windows": "win", "macos": "osx", "mac": "osx", "darwin": "osx", "alpine": "linux-musl", "musl": "linux-musl",
}

func canonicalPlatform(name string) string {
	name = strings.ToLower(strings.TrimSpace(name))
	name = strings.NewReplacer("x86_64", "x64", "x86-64", "x64", "arm64-v8a", "arm64", "_", "-", "/", "-").Replace(name)
	words := strings.Split(name, "-")
	for i, word := range words {
		words[i] = cmp.Or(platformWords[word], platforms.ArchOf(word).RID, word)
	}
	return strings.Replace(strings.Join(words, "-"), "linux-linux-", "linux-", 1)
}

func parseWord[S ~string](kind, typed string, canonical S, known []S) (S, error) {
	if slices.Contains(known, canonical) {
		return canonical, nil
	}
	return "", fault.Input(
		fmt.Errorf("unknown %s %q; did you mean %q?", kind, typed, base.Nearest(string(canonical), known)),
	)
}
