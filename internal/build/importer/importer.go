// Package importer adds libraries that were built some other way to a release, with their vendor runtime.
package importer

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Request asks for libraries that were built some other way to be added to a release.
type Request struct {
	// Dir is a folder, an archive or a package, or one library.
	Dir string
	// Folder names the build to take, where Dir holds several.
	Folder string
	// Cell is PLATFORM/BACKEND, with +VARIANT for a build for particular hardware.
	Cell string
	// SDK holds folders and packages that the vendor runtime comes from. What they lack comes from the locked packages.
	SDK []string
	Out string
	// GGML, Compiler and Defines say what the files do not. A definition is NAME=VALUE.
	GGML, Compiler string
	Defines        []string
}

// Result is what an import added.
type Result struct {
	GGML  string         `json:"ggml"`
	ABI   bundles.ABI    `json:"abi"`
	Parts []bundles.Part `json:"parts"`
	// Release is the folder that was written, and Bundles all that it now holds.
	Release string   `json:"release"`
	Bundles []string `json:"bundles"`
}

// Importer holds what an import shares with a build.
type Importer struct {
	Packer packer.Packer
	Lock   *toolchains.Lock
	// Cache is the folder that locked sets are installed under.
	Cache string
	// Say prints a line, unless it has been printed before.
	Say func(format string, args ...any)
}

// importing is one import's settled facts.
type importing struct {
	Importer
	request Request
	input   input
	origin  origin
	bundle  bundles.Bundle
	folder  *folder
	// renamed maps a module's path to the name of the core that it imports, and the one that it must.
	renamed map[string][]string
	// old is the release that is joined, or nil.
	old *release.Release
}

// Import gathers the vendor runtime of the libraries in a folder, audits them and adds them to the release.
// The release is untouched unless all of that succeeds.
func (i Importer) Import(ctx context.Context, request Request) (*Result, error) {
	defer cache.Hold(ctx, i.Cache)()
	scratch, err := os.MkdirTemp("", "ggmlpack-import-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	im, err := i.newImport(ctx, request, scratch)
	if err != nil {
		return nil, err
	}
	head, err := im.head()
	if err != nil {
		return nil, err
	}
	if im.bundle.ABI, err = im.abi(); err != nil {
		return nil, err
	}
	added, err := im.stageAll(ctx)
	if err != nil {
		return nil, err
	}
	if err := im.audit(ctx, head, added); err != nil {
		return nil, err
	}
	updated, err := release.Add(ctx, request.Out, head, added)
	if err != nil {
		return nil, err
	}
	result := &Result{GGML: head.GGML.Version, ABI: im.bundle.ABI, Release: updated.Dir}
	for _, staged := range added {
		i := slices.IndexFunc(updated.Index.Parts, func(part bundles.Part) bool {
			return release.SameRole(part, staged.Part)
		})
		result.Parts = append(result.Parts, updated.Index.Parts[i])
	}
	for _, bundle := range updated.Index.Bundles {
		result.Bundles = append(result.Bundles, bundle.String())
	}
	return result, nil
}

func (i Importer) newImport(ctx context.Context, request Request, scratch string) (im *importing, err error) {
	im = &importing{Importer: i, request: request, renamed: map[string][]string{}}
	if im.bundle, err = parseBundleName(request.Cell); err != nil {
		return nil, err
	}
	if im.input, err = openInput(ctx, request, scratch); err != nil {
		return nil, err
	}
	if im.folder, err = readFolder(ctx, im.input, im.bundle.Platform, im.bundle.Backend); err != nil {
		return nil, err
	}
	im.origin = originOf(im.input, im.folder.Libraries()[0].Path)
	im.old, err = release.Open(request.Out)
	if errors.Is(err, fs.ErrNotExist) {
		return im, nil
	}
	if err != nil {
		return nil, err
	}
	return im, checkKindsAgree(im.old, im.bundle.Platform, im.folder)
}

// checkKindsAgree keeps self-contained and modular builds of a platform apart: both have a library named ggml or llama.
func checkKindsAgree(old *release.Release, platform matrix.Platform, build *folder) error {
	for _, bundle := range old.Index.Bundles {
		selfContained := release.SelfContained(old.Index, bundle)
		switch {
		case bundle.Platform != platform:
		case !selfContained && len(build.Whole) > 0:
			return fault.Inputf("the libraries have ggml or its backends linked in, and cannot join the core that %s has "+
				"for %s; choose another --out, or build them with -DGGML_BACKEND_DL=ON", old.Dir, platform)
		case selfContained && len(build.Core) > 0:
			return fault.Inputf("%s in %s holds a ggml of its own, and cannot rest on these libraries; choose another --out",
				bundle, old.Dir)
		}
	}
	return nil
}

func parseBundleName(text string) (bundle bundles.Bundle, err error) {
	cell, variant, _ := strings.Cut(strings.TrimSpace(text), "+")
	fields := strings.Split(strings.TrimSuffix(cell, "/"), "/")
	bundle.Variant = strings.ToLower(variant)
	if len(fields) != 2 || strings.Trim(bundle.Variant, "abcdefghijklmnopqrstuvwxyz0123456789") != "" ||
		bundle.Variant == bundles.Linked {
		return bundle, fault.Inputf(
			"--cell %q is not PLATFORM/BACKEND; write one like win-x64/cuda13 or win-arm64/opencl+adreno", text)
	}
	if bundle.Platform, err = matrix.ParsePlatform(fields[0]); err != nil {
		return bundle, err
	}
	bundle.Backend, err = matrix.ParseBackend(fields[1])
	return bundle, err
}

// existing returns the release's parts of these kinds that the libraries will meet, less those of linked mode.
func (im *importing) existing(kinds ...bundles.Kind) []release.Staged {
	if im.old == nil {
		return nil
	}
	var parts []release.Staged
	for _, part := range im.old.Index.Parts {
		if part.Platform == im.bundle.Platform && part.Variant != bundles.Linked && slices.Contains(kinds, part.Kind) &&
			im.meets(part) {
			parts = append(parts, im.old.Staged(part))
		}
	}
	return parts
}

// audit judges the imported bundle and, under a new core, each of the release's that will rest on it.
func (im *importing) audit(ctx context.Context, head bundles.Index, added []release.Staged) error {
	parts := slices.Clone(added)
	for _, old := range im.existing(bundles.KindCore, bundles.KindLevel, bundles.KindRuntime, bundles.KindBackend) {
		replaced := slices.ContainsFunc(added, func(part release.Staged) bool {
			return release.SameRole(part.Part, old.Part) || old.Backend != "" && bundleKey(part) == bundleKey(old)
		})
		if !replaced {
			parts = append(parts, old)
		}
	}
	judged := added
	if added[0].Kind == bundles.KindCore {
		judged = parts
	}
	var keys []string
	for _, part := range judged {
		if key := bundleKey(part); part.Kind != bundles.KindCore && !slices.Contains(keys, key) {
			keys = append(keys, key)
		}
	}
	for _, key := range keys {
		bundle := slices.DeleteFunc(slices.Clone(parts), func(part release.Staged) bool {
			return part.Backend != "" && bundleKey(part) != key
		})
		if err := im.Packer.Audit(ctx, head, bundle); err != nil {
			return err
		}
	}
	return nil
}

func bundleKey(part release.Staged) string {
	return string(cmp.Or(part.Backend, matrix.CPU)) + "+" + part.Variant
}
