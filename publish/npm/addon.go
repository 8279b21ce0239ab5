package npm

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/projects/bindings"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

const (
	addonFile    = "llama-addon.node"
	metadataFile = "_nlcBuildMetadata.json"
	ggmlPrefix   = "libggml"
)

// addon is what stays of node-llama-cpp's package for the CPU: all but its ggml. That addon links to no GPU's library,
// so it serves every backend.
type addon struct {
	binaries []binary
	license  []byte
	// buildOptions is the one key of its metadata.
	buildOptions map[string]any
	// ggmlVersion is that of the ggml that it came with, if that is known.
	ggmlVersion string
}

type binary struct {
	name string
	data []byte
	*binfile.File
}

// fetchAddon gets the addon for the folder's platform, and fails if it cannot run on the folder's ggml.
func (p *plan) fetchAddon(ctx context.Context, folder pkgfile.Folder) (*addon, error) {
	platform := string(folder.Core.Platform)
	spec := bindingScope + platform + "@" + p.NodeLlamaCpp
	remedy := fmt.Sprintf("build the release that `ggmlpack init --for %s@%s` describes", binding, p.NodeLlamaCpp)
	if abi := folder.Core.ABI; abi.Compiler != "gnu" || len(abi.Defines) > 0 {
		return nil, fault.Inputf("%s needs a ggml from gcc with the usual structures, and this one has %v; %s",
			spec, abi, remedy)
	}
	scratch, err := os.MkdirTemp("", "ggmlpack-addon-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	task := ui.New(p.rel.Log).Start("fetch " + spec)
	archive, err := bindings.FetchNPM(ctx, spec, scratch)
	task.End()
	if err != nil {
		return nil, fmt.Errorf("cannot fetch %s: %w", spec, err)
	}
	theirs, err := readAddon(archive, top+"bins/"+platform)
	if err != nil {
		return nil, fault.Inputf("%s: %w; use another version of %s", spec, err, binding)
	}
	lacking, err := theirs.lackingIn(ctx, release.Release{Dir: p.rel.Dir, Index: p.rel.Index}, folder.Core)
	if err != nil {
		return nil, err
	}
	ours := p.rel.Index.GGML.Version
	if len(lacking) > 0 {
		return nil, fault.Inputf("%s calls %s, which ggml %s lacks; %s",
			spec, strings.Join(lacking[:min(len(lacking), 3)], ", "), ours, remedy)
	}
	if theirs.ggmlVersion != "" && theirs.ggmlVersion != ours {
		progress := ui.New(p.rel.Log)
		progress.Printf(
			"warning: %s was built on ggml %s, and gets %s, whose structures may differ; to be sure, %s",
			spec, theirs.ggmlVersion, ours, remedy,
		)
	}
	return theirs, nil
}

func readAddon(archive, dir string) (*addon, error) {
	a := &addon{}
	walker := unpack.Walker{Formats: unpack.Light, Visit: func(entry unpack.Entry, content io.Reader) error {
		isLicense := entry.Name == top+"LICENSE"
		if !entry.Mode.IsRegular() || path.Dir(entry.Name) != dir && !isLicense {
			return nil
		}
		data, err := limits.Output.ReadAll(content)
		if err != nil || isLicense {
			a.license = data
			return err
		}
		return a.add(path.Base(entry.Name), data)
	}}
	if err := walker.Path(archive); err != nil {
		return nil, err
	}
	hasAddon := slices.ContainsFunc(a.binaries, func(b binary) bool { return b.name == addonFile })
	if !hasAddon || a.buildOptions == nil || len(a.ggmlImports()) == 0 {
		return nil, fmt.Errorf("it has no %s that links to ggml, with a %s", addonFile, metadataFile)
	}
	return a, nil
}

func (a *addon) add(name string, data []byte) error {
	if name == metadataFile {
		var metadata struct {
			BuildOptions map[string]any `json:"buildOptions"`
		}
		err := json.Unmarshal(data, &metadata)
		a.buildOptions = metadata.BuildOptions
		return err
	}
	file, err := binfile.Read(bytes.NewReader(data), int64(len(data)))
	switch {
	case err != nil:
		return fmt.Errorf("%s: %w", name, err)
	case !strings.HasPrefix(name, ggmlPrefix):
		a.binaries = append(a.binaries, binary{name, data, file})
	case file.Exported("ggml_version"):
		a.ggmlVersion = inventory.GGMLVersionOf(bytes.NewReader(data), file)
	}
	return nil
}

// ggmlImports returns the names under which the binaries look for ggml's libraries.
func (a *addon) ggmlImports() []string {
	var names []string
	for _, file := range a.binaries {
		for _, name := range file.ImportNames() {
			if strings.HasPrefix(name, ggmlPrefix) && path.Base(name) == name && !slices.Contains(names, name) {
				names = append(names, name)
			}
		}
	}
	return names
}

// lackingIn returns the functions of ggml that the binaries call and that neither they nor the core have.
func (a *addon) lackingIn(ctx context.Context, from release.Release, core bundles.Part) ([]string, error) {
	providers := slices.Clone(a.binaries)
	err := from.Stream(ctx, core, func(file bundles.File, content io.Reader) error {
		if file.Role != bundles.RoleLibrary {
			return nil
		}
		data, err := io.ReadAll(content)
		if err != nil {
			return err
		}
		library, err := binfile.Read(bytes.NewReader(data), file.Size)
		providers = append(providers, binary{File: library})
		return err
	})
	if err != nil {
		return nil, err
	}
	lacking := map[string]bool{}
	for _, file := range a.binaries {
		for _, symbol := range file.Undefined {
			ofGGML := strings.HasPrefix(symbol.Name, "ggml_") || strings.HasPrefix(symbol.Name, "gguf_")
			if ofGGML && !slices.ContainsFunc(providers, func(b binary) bool { return b.Exported(symbol.Name) }) {
				lacking[symbol.Name] = true
			}
		}
	}
	return slices.Sorted(maps.Keys(lacking)), nil
}

// metadataFor returns the metadata of a folder for that type of GPU.
func (a *addon) metadataFor(gpu string) []byte {
	options := maps.Clone(a.buildOptions)
	if gpu != "" {
		options["gpu"] = gpu
	}
	return marshal(map[string]any{"buildOptions": options})
}
