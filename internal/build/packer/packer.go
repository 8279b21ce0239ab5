// Package packer turns finished files into the parts of a release. It signs, archives and audits, and caches each result.
package packer

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/backends"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/libnames"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/inspect/needs"
	"github.com/ggmlpack/ggmlpack/internal/inspect/rules"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Packer serves both compiled and imported libraries.
type Packer struct {
	Config   *config.Config
	Parts    cache.Parts
	Progress *ui.Progress
	// Signers may be nil only if Parts holds no signature of an earlier run.
	Signers *Signers
}

// Archive archives a part, once for each distinct content, and adds the requirements that its binaries show.
func (p Packer) Archive(part bundles.Part, inputs []release.Input) (release.Staged, error) {
	content := cache.Inputs{"archive of": release.PartID(part)}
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
		if IsBinary(input.Role) {
			binaries = append(binaries, input.Source)
		}
	}
	layout, err := p.layoutOf(part, inputs)
	if err != nil {
		return release.Staged{}, err
	}
	content["layout"] = layout
	archived, entry, err := cache.Remember(p.Parts, content, func(dir string) (bundles.Part, error) {
		staged, err := release.Stage(dir, part, inputs)
		return staged.Part, err
	})
	if err != nil {
		return release.Staged{}, err
	}
	content["requirements by"] = cache.SelfHash()
	required, _, err := cache.Remember(p.Parts, content, func(string) ([]bundles.Requirement, error) {
		return needs.Of(part.Platform, binaries)
	})
	part.ID = archived.ID
	part.Folder = archived.Folder
	part.Files = archived.Files
	part.Archive = archived.Archive
	if part.Kind == bundles.KindBackend {
		part.Traits = backends.Profile(part.Backend).Traits
	}
	part.Requires = release.MergeRequirements(part.Requires, required...)
	return release.Staged{Part: part, ArchivePath: entry.Path(part.Archive.Name)}, err
}

// layoutOf hashes what this program makes of the part with stand-in content. Unlike the program's own hash, that stays
// the same through an upgrade that leaves archives alone, so a runtime of a gigabyte is not compressed again.
func (p Packer) layoutOf(part bundles.Part, inputs []release.Input) (string, error) {
	samples := make([]release.Input, len(inputs))
	for i, input := range inputs {
		samples[i] = release.Input{Path: input.Path, Role: input.Role, Link: input.Link, Data: []byte(input.Path)}
	}
	key := cache.Inputs{"layout of": release.PartID(part), "files": fmt.Sprint(samples), "ggmlpack": cache.SelfHash()}
	layout, _, err := cache.Remember(p.Parts, key, func(dir string) (string, error) {
		// One file spans several blocks of the compressor.
		large := release.Input{Path: "sample", Role: bundles.RoleData}
		for i := 0; len(large.Data) < 5<<19; i++ {
			large.Data = fmt.Appendf(large.Data, "%-200d", i*i)
		}
		staged, err := release.Stage(dir, part, append(samples, large))
		if err != nil {
			return "", err
		}
		layout := fsutil.HashBytes(fmt.Append(nil, staged.ID, staged.Folder, staged.Files, staged.Archive))
		return layout, os.Remove(staged.ArchivePath)
	})
	return layout, err
}

// ArchiveRuntime makes the part that holds a module's vendor runtime, if it needs one.
// onDemand is nil for the part that the module imports.
func (p Packer) ArchiveRuntime(
	module bundles.Part,
	runtime *collect.Runtime,
	onDemand *bundles.OnDemand,
) ([]release.Staged, error) {
	if len(runtime.Files) == 0 {
		return nil, nil
	}
	// The part says nothing of ggml or its ABI, so that it stays the same from one ggml to the next.
	part := bundles.Part{
		Kind:       bundles.KindRuntime,
		Platform:   module.Platform,
		Backend:    module.Backend,
		Variant:    module.Variant,
		OnDemand:   onDemand,
		Components: runtime.Components,
	}
	defer p.Progress.Start(release.PartID(part)).End()
	scratch, err := os.MkdirTemp("", "ggmlpack-runtime-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	if err := runtime.Relocate(scratch); err != nil {
		return nil, err
	}
	files := Placed(part.Platform, runtime.Files)
	whole, err := p.Archive(part, files)
	if err != nil {
		return nil, err
	}
	targets, err := p.archiveRuntimeTargets(module, whole.Part, files)
	return append([]release.Staged{whole}, targets...), err
}

// Audit audits the last bundle that the parts make. A clean verdict is kept, so that a warm build reads nothing twice.
func (p Packer) Audit(ctx context.Context, head bundles.Index, staged []release.Staged) error {
	var parts []bundles.Part
	paths := map[string]string{}
	for _, part := range staged {
		parts = append(parts, part.Part)
		paths[part.Archive.Name] = part.ArchivePath
	}
	index, err := release.Assemble(head, parts)
	if err != nil {
		return err
	}
	index.Bundles = index.Bundles[len(index.Bundles)-1:]
	described, err := index.Marshal()
	if err != nil {
		return err
	}
	inputs := cache.Inputs{
		"audit of": string(described),
		"policy":   hashIfFile(p.Config.Audit.Policy),
		"ggmlpack": cache.SelfHash(),
	}
	warnings, _, err := cache.Remember(p.Parts, inputs, func(string) (string, error) {
		defer p.Progress.Start("audit " + index.Bundles[0].String()).End()
		open := func(part bundles.Part) (io.ReadCloser, error) { return os.Open(paths[part.Archive.Name]) }
		report, err := rules.Parts(ctx, index, open, rules.Options{Policy: p.Config.Audit.Policy})
		if err != nil {
			return "", err
		}
		var text strings.Builder
		if len(report.Findings) > 0 {
			report.WriteText(&text)
		}
		return strings.TrimSpace(text.String()), report.Err()
	})
	if err == nil && warnings != "" {
		p.Progress.Printf("%s", warnings)
	}
	return err
}

// IsBinary reports whether files of this role hold machine code.
func IsBinary(role bundles.Role) bool {
	return role == bundles.RoleLibrary || role == bundles.RoleModule || role == bundles.RoleProgram
}

// hashIfFile leaves a pipe or a device unread, as that would take what is meant for another reader.
func hashIfFile(path string) string {
	if info, err := os.Stat(path); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	sum, _, _ := fsutil.HashFile(path)
	return sum
}

// Placed moves libraries to where the platform's bundles keep them.
func Placed(platform matrix.Platform, inputs []release.Input) []release.Input {
	inputs = slices.Clone(inputs)
	for i, input := range inputs {
		if IsBinary(input.Role) {
			inputs[i].Path = libnames.InBundle(platform, input.Path)
		}
	}
	return inputs
}
