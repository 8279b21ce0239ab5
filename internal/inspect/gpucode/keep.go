package gpucode

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// KeepTarget turns the GPU code of all other targets in a binary into zeros, in place. Nothing moves, so the host's
// code, its symbols and the build ID stay those of the whole binary, and the zeros cost an archive next to nothing.
// A source file that has no code for the target keeps all that it has, as the driver will choose among that.
func KeepTarget(data []byte, file *binfile.File, target string) error {
	for _, section := range file.Sections {
		var keep func(content []byte, target string) error
		switch {
		case isFatbinSection(section):
			keep = keepInFatbins
		case isOffloadSection(section, file):
			keep = keepInOffloadBundles
		default:
			continue
		}
		if section.Offset < 0 || section.Size < 0 || section.Size > int64(len(data))-section.Offset {
			return fmt.Errorf("its section %s lies outside the file", section.Name)
		}
		if err := keep(data[section.Offset:][:section.Size], target); err != nil {
			return fmt.Errorf("its GPU code in %s is damaged: %w", section.Name, err)
		}
	}
	return nil
}

func keepInFatbins(content []byte, target string) error {
	// A card runs sm_90a and sm_90 alike, and the driver chooses between them.
	isWanted := func(im image) bool { return strings.TrimRight(im.target(), "af") == strings.TrimRight(target, "af") }
	byFatbin := map[int64][]image{}
	err := eachImage(io.NewSectionReader(bytes.NewReader(content), 0, int64(len(content))), func(im image) error {
		byFatbin[im.fatbin] = append(byFatbin[im.fatbin], im)
		return nil
	})
	if err != nil {
		return err
	}
	for fatbin, images := range byFatbin {
		if !slices.ContainsFunc(images, isWanted) {
			continue
		}
		first := images[0].start()
		next := first
		for _, im := range images {
			if isWanted(im) || im.Kind != kindCubin && im.Kind != kindPTX {
				next += int64(copy(content[next:], content[im.start():im.end()]))
			}
		}
		clear(content[next:images[len(images)-1].end()])
		const sizeField = 8
		binary.LittleEndian.PutUint64(content[fatbin+sizeField:], uint64(next-first))
	}
	return nil
}

// keepInOffloadBundles leaves compressed bundles as they are, and so all that follows one.
func keepInOffloadBundles(content []byte, target string) error {
	for {
		content = bytes.TrimLeft(content, "\x00")
		if !bytes.HasPrefix(content, []byte(bundleMagic)) {
			return nil
		}
		entries, err := readBundleEntries(bytes.NewReader(content))
		if err != nil {
			return err
		}
		size := bundleSize(entries)
		if size > uint64(len(content)) || size < uint64(len(bundleTable(entries))) {
			return errors.New("an offload bundle has a wrong size")
		}
		if slices.ContainsFunc(entries, func(e bundleEntry) bool { return e.target() == target }) {
			keepInOffloadBundle(content[:size], entries, target)
		}
		content = content[size:]
	}
}

func keepInOffloadBundle(bundle []byte, entries []bundleEntry, target string) {
	var kept []bundleEntry
	for _, e := range entries {
		if e.target() == "" || e.target() == target {
			kept = append(kept, e)
		} else {
			clear(bundle[e.offset:][:e.size])
		}
	}
	clear(bundle[:len(bundleTable(entries))])
	copy(bundle, bundleTable(kept))
}

func bundleTable(entries []bundleEntry) []byte {
	little := binary.LittleEndian
	table := little.AppendUint64([]byte(bundleMagic), uint64(len(entries)))
	for _, e := range entries {
		for _, field := range []uint64{e.offset, e.size, uint64(len(e.id))} {
			table = little.AppendUint64(table, field)
		}
		table = append(table, e.id...)
	}
	return table
}
