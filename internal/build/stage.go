package build

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/dotted"
	"github.com/ggmlpack/ggmlpack/internal/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/needs"
	"github.com/ggmlpack/ggmlpack/internal/partcache"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// lockedGlibc is the most that output of the locked toolchain may need.
const lockedGlibc = "2.28"

// stageUnit turns a compiled unit into archived parts: its own, and for a core the dev part too.
func (b *Builder) stageUnit(ctx context.Context, j *job, u *unit, tree *source.Tree) error {
	part := u.part
	part.ABI = bundles.ABI{Compiler: j.compiler.ABI, Defines: u.compiled.Defines}
	part.Components, part.Options = u.compiled.Components, ggmlOptions(j.options)
	part.Toolchain = slices.Compact(slices.Concat(j.compiler.Components, j.sdk.Components))
	var own, importLibraries []release.Input
	for _, file := range u.compiled.Files {
		input := release.Input{Path: file.Path, Role: file.Role, Source: u.entry.Path(entryName(file.Path))}
		if file.Role == bundles.RoleLibrary || file.Role == bundles.RoleModule {
			input.Path = binaryPath(j.platform, file.Path)
		}
		if file.Role == bundles.RoleDev {
			importLibraries = append(importLibraries, input)
		} else {
			own = append(own, input)
		}
	}
	if part.Kind == bundles.KindCore {
		own = append(own, licensesOf(tree)...)
	}
	own, err := b.sign(ctx, part.Platform, own)
	if err != nil {
		return err
	}
	staged, err := b.stage(part, own)
	if err != nil {
		return err
	}
	for _, requirement := range staged.Requires {
		if j.compiler.Locked() && len(j.sdk.Found) == 0 && requirement.Type == bundles.RequireGlibc && dotted.Compare(requirement.Min, lockedGlibc) > 0 {
			return fmt.Errorf("it needs glibc %s, above the %s that the locked toolchain promises; check the extra CMake options and the lock", requirement.Min, lockedGlibc)
		}
	}
	u.staged = []release.Staged{staged}
	if part.Kind != bundles.KindCore {
		return nil
	}
	dev, err := b.stage(bundles.Part{Kind: bundles.KindDev, Platform: part.Platform, ABI: part.ABI}, append(devFiles(j.compiler, part.ABI, tree), importLibraries...))
	u.staged = append(u.staged, dev)
	return err
}

func licensesOf(tree *source.Tree) []release.Input {
	// A project that carries ggml often keeps one licence for both at its root.
	for _, name := range []string{path.Join(tree.GGMLDir, "LICENSE"), "LICENSE"} {
		if slices.Contains(tree.Files(), name) {
			return []release.Input{{Path: "licenses/ggml/LICENSE", Role: bundles.RoleLicense, Source: filepath.Join(tree.Dir, filepath.FromSlash(name))}}
		}
	}
	return nil
}

// stage archives a part, once for each distinct content, and adds the requirements that its binaries show.
func (b *Builder) stage(part bundles.Part, inputs []release.Input) (release.Staged, error) {
	content := partcache.Inputs{"archive of": release.PartID(part)}
	var binaries []string
	for i, input := range inputs {
		sum := fsutil.HashBytes(input.Data)
		if input.Source != "" {
			var err error
			if sum, _, err = fsutil.HashFile(input.Source); err != nil {
				return release.Staged{}, err
			}
		}
		content[strconv.Itoa(i)] = fmt.Sprintln(input.Path, input.Role, input.Link, sum)
		if input.Role == bundles.RoleLibrary || input.Role == bundles.RoleModule || input.Role == bundles.RoleProgram {
			binaries = append(binaries, input.Source)
		}
	}
	archived, entry, err := partcache.Remember(b.parts, content, func(dir string) (bundles.Part, error) {
		staged, err := release.Stage(dir, part, inputs)
		return staged.Part, err
	})
	if err != nil {
		return release.Staged{}, err
	}
	content["requirements by"] = selfHash()
	required, _, err := partcache.Remember(b.parts, content, func(string) ([]bundles.Requirement, error) {
		return needs.Of(part.Platform, binaries)
	})
	part.ID, part.Folder, part.Files, part.Archive = archived.ID, archived.Folder, archived.Files, archived.Archive
	part.Requires = release.MergeRequirements(part.Requires, required...)
	return release.Staged{Part: part, ArchivePath: entry.Path(part.Archive.Name)}, err
}

func readOrEmpty(path string) []byte {
	data, _ := os.ReadFile(path)
	return data
}
