package cudasplit

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/cudasplit/devicetext"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
)

// noteIncludes adds the files that went into preprocessed text.
// Locked files never change, and [Method] stands for ours.
func (j *job) noteIncludes(text []byte) {
	for line := range bytes.Lines(text) {
		marker, ok := devicetext.ParseMarker(line)
		// The compiler also names <built-in>, and under -g its working folder.
		if !ok || marker.Line != 1 || marker.File[0] == '<' || strings.HasSuffix(marker.File, "/") {
			continue
		}
		if !strings.HasPrefix(j.portable(marker.File), toolchains) && !strings.HasPrefix(marker.File, j.ownHeaders()) {
			j.read[marker.File] = true
		}
	}
}

func (j *job) writeDependencies(depfile, object string) error {
	if depfile == "" {
		return nil
	}
	return os.WriteFile(depfile, objects.Depfile(object, slices.Sorted(maps.Keys(j.read))), 0o644)
}
