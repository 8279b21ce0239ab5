//go:build linux && amd64

package bench

import (
	"bytes"
	"debug/elf"
	"encoding/binary"
	"maps"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ianlancetaylor/demangle"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
)

// kernel names a function's machine code for one GPU target.
type kernel struct{ target, name string }

// compareKernels fails if a kernel has other instructions than in plain nvcc's module. The same instructions name the
// same registers. Only the target's number may differ, which ggml puts in a message.
func compareKernels(b *testing.B, module, plainModule string) {
	b.Helper()
	ours := kernelsOf(b, module)
	theirs := kernelsOf(b, plainModule)
	if len(ours) != len(theirs) || len(ours) == 0 {
		b.Errorf("the module has %d kernels, and plain nvcc's %d", len(ours), len(theirs))
	}
	counts := map[string]int{}
	for k, code := range theirs {
		switch {
		case bytes.Equal(ours[k], code):
			counts[k.target+" same"]++
		case differsInNumber(ours[k], code):
			counts[k.target+" same but for the number in a message"]++
		default:
			b.Errorf("%s: %s differs, with %d bytes to nvcc's %d", k.target, k.name, len(ours[k]), len(code))
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, name+": "+strconv.Itoa(counts[name]))
	}
	b.Log(strings.Join(lines, "; "))
}

// differsInNumber reports whether two kernels differ only in 32-bit operands that are 800 in ours.
func differsInNumber(ours, theirs []byte) bool {
	if len(ours) != len(theirs) {
		return false
	}
	for at := 0; at+4 <= len(ours); at += 4 {
		own := binary.LittleEndian.Uint32(ours[at:])
		other := binary.LittleEndian.Uint32(theirs[at:])
		if own != other && (own != 800 || other/100 != 8) {
			return false
		}
	}
	return true
}

var (
	cubinName = regexp.MustCompile(`\.(sm_\w+)\.cubin$`)
	// nvcc names these namespaces after the file's path.
	fileNamespace = regexp.MustCompile(`_INTERNAL_\w+::`)
)

func kernelsOf(b *testing.B, module string) map[kernel][]byte {
	b.Helper()
	tools := published.Unpack(b, published.Conda(b, "linux-64", "cuda-cuobjdump=13.2.51"), b.TempDir())
	extract := exec.CommandContext(b.Context(), filepath.Join(tools, "bin", "cuobjdump"), "-xelf", "all", module)
	extract.Dir = b.TempDir()
	testkit.Exec(b, extract).Want(b, 0)
	cubins, err := filepath.Glob(filepath.Join(extract.Dir, "*.cubin"))
	check(b, err)
	kernels := map[kernel][]byte{}
	for _, cubin := range cubins {
		file, err := elf.Open(cubin)
		check(b, err)
		for _, section := range file.Sections {
			if name, isCode := strings.CutPrefix(section.Name, ".text."); isCode {
				k := kernel{cubinName.FindStringSubmatch(cubin)[1], fileNamespace.ReplaceAllString(demangle.Filter(name), "")}
				kernels[k], err = section.Data()
				check(b, err)
			}
		}
		check(b, file.Close())
	}
	return kernels
}
