package packer

import (
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
)

// stageLinkedCore archives the core's files with another libggml in place of the usual one.
func (s Stager) stageLinkedCore(c Compiled, linked contents) (Staged, error) {
	linked.part.Components = c.Core.components
	linked.files = overlay(c.Core.files, linked.files)
	parts, err := s.archive(c.Spec, linked)
	return Staged{Parts: parts}, err
}

// linkedLevel is a level's module under the one name that the linked libggml imports.
func linkedLevel(level contents) contents {
	platform := level.part.Platform
	level.part.Variant = bundles.Linked
	level.files = slices.Clone(level.files)
	for i, file := range level.files {
		if file.Role == bundles.RoleModule {
			level.files[i].Path = libnames.InBundle(platform, libnames.Module(platform, "ggml-cpu"))
		}
	}
	return level
}
