package jobs

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release/llamasharp"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Layouts lists the names of the layouts.
const Layouts = `"flat", which is also what yzma reads, or "llamasharp"`

// forLLamaSharp reads the value of --layout.
func forLLamaSharp(layout string) (bool, error) {
	switch strings.ToLower(layout) {
	case "", "flat", "yzma":
		return false, nil
	case "llamasharp":
		return true, nil
	}
	return false, fault.Inputf("unknown layout %q; use %s", layout, Layouts)
}

// installForLLamaSharp installs each of LLamaSharp's folders under dir, and returns an index of them all.
// The CPU's folders are always among them.
func installForLLamaSharp(
	ctx context.Context,
	progress *ui.Progress,
	source loader.Source,
	dir string,
	platform matrix.Platform,
	backends []string,
	options []loader.Option,
) (*bundles.Index, error) {
	var wanted []matrix.Selector
	for _, name := range backends {
		selector, err := matrix.ParseSelector("*/" + name)
		if err != nil {
			return nil, err
		}
		wanted = append(wanted, selector)
	}
	data, err := source.ReadFile(ctx, bundles.IndexFile)
	if err != nil {
		return nil, fault.Inputf("%s is not a release (%w); this layout is made from one", source, err)
	}
	index, err := bundles.Parse(data)
	if err != nil {
		return nil, err
	}
	index.Bundles = slices.DeleteFunc(index.Bundles, func(b bundles.Bundle) bool {
		named := slices.ContainsFunc(
			wanted,
			func(s matrix.Selector) bool { return s.Matches(matrix.Cell{Backend: b.Backend}) },
		)
		return b.Platform != platform || len(backends) > 0 && !named && b.Backend != matrix.CPU
	})
	slots, err := llamasharp.Slots(index, progress.Printf)
	if err != nil {
		return nil, err
	}
	for _, selector := range wanted {
		matches := func(s llamasharp.Slot) bool { return selector.Matches(matrix.Cell{Backend: s.Bundle.Backend}) }
		if !slices.ContainsFunc(slots, matches) {
			return nil, fault.Inputf("the release has no linked bundle of %s for %s; build it with `linked: true`",
				selector, platform)
		}
	}
	index.Bundles = nil
	index.Parts = nil
	for _, slot := range slots {
		one := append(slices.Clone(options), loader.Only(slot.Bundle.Backend), loader.Variant(slot.Bundle.Variant))
		installed, err := loader.InstallAll(ctx, source, filepath.Join(dir, filepath.FromSlash(slot.Dir)), platform, one...)
		if err != nil {
			return nil, err
		}
		index.Bundles = append(index.Bundles, installed.Bundles...)
		index.Parts = append(index.Parts, installed.Parts...)
	}
	return index, nil
}
