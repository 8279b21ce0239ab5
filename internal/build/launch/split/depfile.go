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
func (j *Job) NoteIncludes(text []byte) {
	for line := range bytes.Lines(text) {
		marker, ok := devicetext.ParseMarker(line)
		// The compiler also names <built-in>, and under -g its working folder.
		if !ok || marker.Line != 1 || marker.File[0] == '<' || strings.HasSuffix(marker.File, "/") {
			continue
		}
		j.NoteFile(marker.File)
	}
}

// NoteFile adds a file that a half has read. Locked files never change, and [Compiler.Method] stands for ours.
func (j *Job) NoteFile(file string) {
	if !strings.HasPrefix(j.Portable(file), Toolchains) && !strings.HasPrefix(file, j.OwnHeaders()) {
		j.read[file] = true
	}
}

// WriteDependencies tells Ninja of the files that were noted.
func (j *Job) WriteDependencies(depfile, object string) error {
	if depfile == "" {
		return nil
	}
	return os.WriteFile(depfile, objects.Depfile(object, slices.Sorted(maps.Keys(j.read))), 0o644)
}
