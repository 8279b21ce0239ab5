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

// compiled is a kernel's code, and what a thread of it takes.
type compiled struct {
	code             []byte
	registers, stack int
}

// compareKernels fails if a kernel has other instructions than in plain nvcc's module, with two exceptions for the targets
// that share a front end. ggml puts the target's number in a message. And cicc chooses by target which values to compute
// again rather than keep, which must cost no further registers or stack.
func compareKernels(b *testing.B, module, plainModule string) {
	b.Helper()
	ours := kernelsOf(b, module)
	theirs := kernelsOf(b, plainModule)
	if len(ours) != len(theirs) || len(ours) == 0 {
		b.Errorf("the module has %d kernels, and plain nvcc's %d", len(ours), len(theirs))
	}
	counts := map[string]int{}
	for k, plain := range theirs {
		own, found := ours[k]
		shared := found && sharingTarget.MatchString(k.target)
		switch {
		case bytes.Equal(own.code, plain.code):
			counts[k.target+" same"]++
		case shared && differsInNumber(own.code, plain.code):
			counts[k.target+" same but for the number in a message"]++
		case shared && allotted(own.registers) <= allotted(plain.registers) && own.stack <= plain.stack:
			counts[k.target+" other instructions in no more registers"]++
		default:
			b.Errorf("%s: %s has %d bytes, %d registers and a stack of %d, to nvcc's %d, %d and %d", k.target, k.name,
				len(own.code), own.registers, own.stack, len(plain.code), plain.registers, plain.stack)
		}
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(counts)) {
		lines = append(lines, name+": "+strconv.Itoa(counts[name]))
	}
	b.Log(strings.Join(lines, "; "))
}

// allotted is how many registers a card sets aside for a thread, which it does in eights.
func allotted(registers int) int { return (registers + 7) / 8 * 8 }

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
	sharingTarget = regexp.MustCompile(`^sm_8[1-9]$`)
	cubinName     = regexp.MustCompile(`\.(sm_\w+)\.cubin$`)
	resourceUsage = regexp.MustCompile(`Function (\S+):\s+REG:(\d+) STACK:(\d+)`)
	// nvcc names these namespaces after the file's path.
	fileNamespace = regexp.MustCompile(`_INTERNAL_\w+::`)
)

func kernelsOf(b *testing.B, module string) map[kernel]compiled {
	b.Helper()
	tools := published.Unpack(b, published.Conda(b, "linux-64", "cuda-cuobjdump=13.2.51"), b.TempDir())
	dir := b.TempDir()
	cuobjdump := func(args ...string) string {
		cmd := exec.CommandContext(b.Context(), filepath.Join(tools, "bin", "cuobjdump"), args...)
		cmd.Dir = dir
		return testkit.Exec(b, cmd).Want(b, 0).Stdout
	}
	cuobjdump("-xelf", "all", module)
	cubins, err := filepath.Glob(filepath.Join(dir, "*.cubin"))
	check(b, err)
	kernels := map[kernel]compiled{}
	for _, cubin := range cubins {
		target := cubinName.FindStringSubmatch(cubin)[1]
		file, err := elf.Open(cubin)
		check(b, err)
		for _, usage := range resourceUsage.FindAllStringSubmatch(cuobjdump("-res-usage", cubin), -1) {
			code, codeErr := file.Section(".text." + usage[1]).Data()
			registers, registersErr := strconv.Atoi(usage[2])
			stack, stackErr := strconv.Atoi(usage[3])
			check(b, codeErr, registersErr, stackErr)
			name := fileNamespace.ReplaceAllString(demangle.Filter(usage[1]), "")
			kernels[kernel{target, name}] = compiled{code, registers, stack}
		}
		check(b, file.Close())
	}
	return kernels
}
