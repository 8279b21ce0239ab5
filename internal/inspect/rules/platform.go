package rules

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/inspect/systems"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// platformOf returns the platform that an index, or a folder named like "runtimes/linux-x64", claims for a file.
func (c *contents) platformOf(file *inventory.File) (matrix.Platform, bool) {
	if listed, ok := c.listings[file.Path]; ok {
		return listed.part.Platform, true
	}
	for _, folder := range slices.Backward(strings.Split(file.Folder(), "/")) {
		if slices.Contains(matrix.Platforms(), matrix.Platform(folder)) {
			return matrix.Platform(folder), true
		}
	}
	return "", false
}

// systemOf returns the system that loads a file. One that names no C library goes with its neighbours.
func (c *contents) systemOf(file *inventory.File) systems.System {
	if system := needs.BuiltFor(file.Binary.File); system != "" {
		return system
	}
	if platform, ok := c.platformOf(file); ok && resolve.FormatOf(needs.SystemOf(platform)) == binfile.ELF {
		return needs.SystemOf(platform)
	}
	if offered := c.packageOf(file).Systems; len(offered) > 0 && resolve.FormatOf(offered[0]) == binfile.ELF {
		return offered[0]
	}
	if c.systems[file.Folder()] == "" {
		c.systems[file.Folder()] = systems.Glibc
		for _, other := range c.tree.In(file.Folder()) {
			if other.Binary != nil && other.Binary.File.Format == binfile.ELF && needs.BuiltFor(other.Binary.File) != "" {
				c.systems[file.Folder()] = needs.BuiltFor(other.Binary.File)
				break
			}
		}
	}
	return c.systems[file.Folder()]
}

// platformName extends the runtime identifiers to the architectures that ggmlpack does not build for.
func platformName(system systems.System, file *binfile.File) string {
	prefix := map[systems.System]string{
		systems.Glibc:   "linux",
		systems.Musl:    "linux-musl",
		systems.Windows: "win",
		systems.Darwin:  "osx",
	}[system]
	if file.OS == "ios" {
		prefix = file.OS
	}
	return cmp.Or(prefix, string(system)) + "-" + archName(file.Arch)
}

func archName(arch string) string {
	return cmp.Or(platforms.ArchOf(arch).RID, strings.Replace(arch, "386", "x86", 1))
}
