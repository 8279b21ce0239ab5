// Package gpucode lists the GPU targets that a binary really embeds: CUDA cubins and PTX, and HIP code objects.
package gpucode

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// maxTargets is thirty times the number of GPU targets that any vendor has.
const maxTargets = 1024

// found maps each target to the CUDA driver that it needs.
type found map[string]string

func (f found) add(name, driver string) {
	old, known := f[name]
	if !known && len(f) <= maxTargets || known && base.CompareVersions(driver, old) > 0 {
		f[name] = driver
	}
}

// Targets returns the targets of a file that has been read from source, sorted.
func Targets(source io.ReaderAt, file *binfile.File) ([]bundles.GPUTarget, error) {
	names := found{}
	for _, section := range file.Sections {
		content := io.NewSectionReader(source, section.Offset, section.Size)
		var err error
		switch {
		case isFatbinSection(section):
			err = readFatbins(content, names)
		case isOffloadSection(section, file):
			err = readOffloadBundles(content, names)
		}
		if errors.Is(err, io.EOF) {
			err = io.ErrUnexpectedEOF
		}
		if err != nil {
			return nil, fmt.Errorf("its GPU code in %s is damaged: %w", section.Name, err)
		}
	}
	if len(names) > maxTargets {
		return nil, fmt.Errorf("it has code for more than the limit of %d GPU targets", maxTargets)
	}
	var targets []bundles.GPUTarget
	for _, name := range slices.SortedFunc(maps.Keys(names), compareNames) {
		targets = append(targets, bundles.GPUTarget{Name: name, Driver: names[name]})
	}
	return targets, nil
}

// A PE section's name has eight letters at most.
func isFatbinSection(section binfile.Section) bool {
	return section.Name == ".nv_fatbin" || section.Name == ".nv_fatb"
}

func isOffloadSection(section binfile.Section, file *binfile.File) bool {
	// What is left of code that has moved to a kernel pack is no bundle.
	return (section.Name == ".hip_fatbin" || section.Name == ".hip_fat") &&
		!slices.ContainsFunc(file.Sections, isPackReference)
}

// compareNames puts cubins before PTX, and sm_90a before sm_100.
func compareNames(a, b string) int {
	kindA, numberA, _ := strings.Cut(strings.Replace(a, "gfx", "gfx_", 1), "_")
	kindB, numberB, _ := strings.Cut(strings.Replace(b, "gfx", "gfx_", 1), "_")
	width := func(kind, number string) int {
		if kind == "gfx" {
			return len(number)
		}
		return len(strings.TrimRight(number, "af"))
	}
	return cmp.Or(cmp.Compare(kindB, kindA), cmp.Compare(width(kindA, numberA), width(kindB, numberB)),
		cmp.Compare(numberA, numberB))
}

// skipPadding returns the offset of the first byte, from offset on, that is not zero.
// It returns the size if there is none.
func skipPadding(content *io.SectionReader, offset int64) int64 {
	// Most often there is none, or just a few bytes.
	for block := make([]byte, 16); offset < content.Size(); block = make([]byte, min(4*len(block), 4096)) {
		n, _ := content.ReadAt(block, offset)
		if i := slices.IndexFunc(block[:n], func(b byte) bool { return b != 0 }); i >= 0 {
			return offset + int64(i)
		}
		offset += int64(len(block))
	}
	return content.Size()
}
