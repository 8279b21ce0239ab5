package split

import (
	"bytes"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/objects"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/split/devicetext"
)

// NoteIncludes adds the files that went into preprocessed text.
// Locked files never change, and [Compiler.Method] stands for ours.
func (j *Job) NoteIncludes(text []byte) {
	for line := range bytes.Lines(text) {
		marker, ok := devicetext.ParseMarker(line)
		// The compiler also names <built-in>, and under -g its working folder.
		if !ok || marker.Line != 1 || marker.File[0] == '<' || strings.HasSuffix(marker.File, "/") {
			continue
		}
		if !strings.HasPrefix(j.Portable(marker.File), Toolchains) && !strings.HasPrefix(marker.File, j.OwnHeaders()) {
			j.read[marker.File] = true
		}
	}
}

// WriteDependencies tells Ninja of the files that were noted.
func (j *Job) WriteDependencies(depfile, object string) error {
	if depfile == "" {
		return nil
	}
	return os.WriteFile(depfile, objects.Depfile(object, slices.Sorted(maps.Keys(j.read))), 0o644)
}
