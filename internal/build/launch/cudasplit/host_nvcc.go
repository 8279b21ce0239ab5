package cudasplit

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/launch/split"
)

// embedFatbin stands for the file that fatbinary would write, which spells out each byte.
const embedFatbin = `#include "fatbinary_section.h"
asm(".pushsection .nv_fatbin, \"a\"\n.balign 8\nfatbinData:\n.incbin \"` + fatbinFile + `\"\n.popsection\n");
extern "C" const unsigned long long fatbinData[] __attribute__((visibility("hidden")));
static const __fatBinC_Wrapper_t __fatDeviceText __attribute__((aligned(8), section(".nvFatBinSegment"))) =
	{FATBINC_MAGIC, FATBINC_VERSION, fatbinData, 0};
`

// hostHalfByNVCC runs nvcc's own steps for the host, with the platform's gcc.
func (j *job) hostHalfByNVCC(ctx context.Context, nvcc split.Command, s *steps, images []*image) error {
	// Like nvcc, take the stub of the last target.
	last := images[0]
	for _, im := range images {
		if im.target == s.targets[len(s.targets)-1] {
			last = im
		}
	}
	stub, registered, err := readStub(string(last.stub), last.symbols, j.Name)
	if err != nil {
		return err
	}
	if _, err := split.FindPartners(registered, codeOf(images)); err != nil {
		return err
	}
	if j.CrossCXX != "" {
		// The toolkit's headers are alike for each Linux, so those for this machine serve.
		headers := filepath.Base(split.Command(j.Env).After("TOP="))
		cross := nvcc.Replacing("-ccbin="+nvcc.After("-ccbin="), "-ccbin="+j.CrossCXX).Plus("--target-directory", headers)
		if s, err = j.askNVCC(ctx, cross); err != nil {
			return err
		}
	}
	text, err := j.Command(ctx, j.Dir, s.hostPreprocess.Without("-o").Plus(j.PortableMacros()...)).Output()
	if err != nil {
		return err
	}
	j.NoteIncludes(text)
	object, err := filepath.Abs(s.hostCompile.Value("-o"))
	err = errors.Join(err,
		os.WriteFile(j.Temp(s.hostPreprocess.Value("-o")), text, 0o644),
		os.WriteFile(j.Temp(stubFile), []byte(stub), 0o644),
		os.WriteFile(j.Temp(embedFile), []byte(embedFatbin), 0o644))
	if err != nil {
		return err
	}
	return j.Run(ctx, j.Scratch,
		j.withPortableNames(s.hostFrontEnd).Dropping("--gen_module_id_file"),
		s.hostCompile.With("-o", object).Plus(j.PortableMacros()...).Plus("-ffile-prefix-map="+j.Scratch+"=."))
}

var (
	// A launcher's name ends in the kernel's, as C++ would mangle it.
	stubLauncher = regexp.MustCompile(`void __device_stub_(\w+)\([^{;]*\{\s*__cudaLaunchPrologue\(\d+\);`)
	stubVariable = regexp.MustCompile(`^(?:Managed)?Variable\(\w+, (?:__shadow_var\((\w+),)?.*, (\d+)UL, \d+, \d+\);`)
)

// readStub returns what nvcc's stub registers, with the layout that its device code has.
// It also returns the stub with assertions, by which the host's compiler confirms each size.
func readStub(
	stub string,
	symbols map[string]split.Symbol,
	source string,
) (checked string, registered []split.Registration, err error) {
	for _, call := range strings.Split(stub, " __cudaRegister")[1:] {
		if arguments, isKernel := strings.CutPrefix(call, "Entry("); isKernel {
			name := thirdOf(arguments)
			registered = append(
				registered,
				split.Registration{Name: name, Symbol: split.Symbol{Kernel: true, Fields: symbols[name].Fields}},
			)
		} else if match := stubVariable.FindStringSubmatch(call); match != nil && match[1] != "" {
			registered = append(
				registered,
				split.Registration{Name: match[1], Symbol: split.Symbol{Fields: []split.Field{{Size: split.Number(match[2])}}}},
			)
		} else if match == nil && !strings.HasPrefix(call, "Binary(") {
			return "", nil, fmt.Errorf("nvcc registers something of an unknown kind: __cudaRegister%.200s", call)
		}
	}
	checked = stubLauncher.ReplaceAllStringFunc(stub, func(opening string) string {
		name := stubLauncher.FindStringSubmatch(opening)[1]
		kernel, ok := symbols[name]
		if !ok {
			kernel = symbols[split.Readable(name)] // extern "C"
		}
		var sizes []string
		for i, parameter := range kernel.Fields {
			sizes = append(sizes, fmt.Sprintf("sizeof(__par%d) == %d", i, parameter.Size))
		}
		complaint := fmt.Sprintf("%s: a parameter has another size on the host than on the device, in kernel %s. %s",
			source, split.Readable(name), split.LayoutAdvice)
		return fmt.Sprintf("%s static_assert(%s, %s);",
			opening, strings.Join(append(sizes, "true"), " && "), strconv.Quote(complaint))
	})
	return checked, registered, nil
}

// thirdOf returns the third of a macro's arguments.
func thirdOf(arguments string) string {
	depth := 0
	commas := []int{}
	for i, r := range arguments {
		switch {
		case r == '(':
			depth++
		case r == ')':
			depth--
		case r == ',' && depth == 0:
			commas = append(commas, i)
			if len(commas) == 3 {
				return strings.TrimSpace(arguments[commas[1]+1 : i])
			}
		}
	}
	return ""
}
