package importer

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

var compilerFamilies = []string{
	toolchains.ABIGNU,
	toolchains.ABIMSVC,
	toolchains.ABILLVM,
	toolchains.ABIApple,
	toolchains.ABINDK,
}

// abi returns the libraries' ABI, if it is that of the release's parts which they will meet.
func (im *importing) abi() (bundles.ABI, error) {
	abi := bundles.ABI{
		Compiler: cmp.Or(strings.ToLower(im.request.Compiler), im.folder.Compiler(im.bundle.Platform)),
		Defines:  map[string]string{},
	}
	if !slices.Contains(compilerFamilies, abi.Compiler) {
		return abi, fault.Inputf("--abi %q is none of %s", im.request.Compiler, strings.Join(compilerFamilies, ", "))
	}
	for _, definition := range im.request.Defines {
		match := harvest.StructDefine.FindStringSubmatch("-D" + strings.TrimPrefix(strings.TrimSpace(definition), "-D"))
		if match == nil {
			return abi, fault.Inputf(
				"--define %q is not one that sizes ggml's structures; write one like GGML_MAX_NAME=128", definition)
		}
		abi.Defines[match[1]] = match[2]
	}
	const maxName = "GGML_MAX_NAME"
	read := im.folder.MaxName()
	// A tensor's size is rounded up to a multiple of 8.
	stated, err := strconv.Atoi(abi.Defines[maxName])
	if err == nil && read != 0 && (stated+7)/8*8 != read {
		return abi, fault.Inputf("--define says %s=%d, but the libraries are built with %d; leave the flag out",
			maxName, stated, read)
	}
	if err != nil && read != 0 && read != defaultMaxName {
		abi.Defines[maxName] = strconv.Itoa(read)
	}
	if len(abi.Defines) == 0 {
		abi.Defines = nil
	}
	// Which of the release's parts the libraries meet depends on their compiler.
	im.bundle.ABI = abi
	abi.Naming = im.naming()
	for _, part := range im.existing(bundles.KindCore, bundles.KindLevel, bundles.KindBackend) {
		if !part.ABI.Equal(abi) {
			return abi, fault.Inputf(
				"the libraries have the ABI %s and %s in %s has %s, which must never meet; "+
					"choose another --out, or state the true ABI with --abi and --define",
				describeABI(abi), part.ID, im.request.Out, describeABI(part.ABI))
		}
	}
	return abi, cmp.Or(im.checkOtherCore(), im.adoptCoreNames())
}

// meets reports whether a part of the release rests on the core that the libraries will rest on.
func (im *importing) meets(part bundles.Part) bool {
	i := slices.IndexFunc(im.old.Index.Bundles, func(b bundles.Bundle) bool { return slices.Contains(b.Parts, part.ID) })
	return i < 0 || release.SameCore(im.old.Index.Bundles[i].ABI, im.bundle.ABI)
}

// checkOtherCore refuses libraries that cannot stand beside the platform's core of the other compiler.
func (im *importing) checkOtherCore() error {
	if im.old == nil {
		return nil
	}
	for _, part := range im.old.Index.Parts {
		switch {
		case part.Platform != im.bundle.Platform || im.meets(part):
		case part.Kind == bundles.KindCore && len(im.folder.Core)+len(im.existing(bundles.KindCore)) == 0:
			return fault.Inputf(
				"the libraries have the ABI %s and %s in %s has %s, which must never meet; "+
					"put their own ggml, ggml-base and ggml-cpu libraries in %s, or state the true ABI with --abi",
				describeABI(im.bundle.ABI), part.ID, im.request.Out, describeABI(part.ABI), im.input.name)
		case part.Kind == bundles.KindProject && len(im.folder.Project)+len(im.existing(bundles.KindProject)) == 0:
			return fault.Inputf(
				"the libraries need a core of their own, and the project's libraries in %s run only on the %s core; "+
					"build %s/cpu with the %s compiler and merge it in first",
				im.request.Out, part.ABI.Compiler, im.bundle.Platform, im.bundle.ABI.Compiler)
		}
	}
	return nil
}

func describeABI(abi bundles.ABI) string {
	words := []string{abi.Compiler}
	for _, name := range slices.Sorted(maps.Keys(abi.Defines)) {
		words = append(words, name+"="+abi.Defines[name])
	}
	if abi.Naming != "" {
		words = append(words, abi.Naming+" names")
	}
	return strconv.Quote(strings.Join(words, " "))
}
