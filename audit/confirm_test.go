package audit_test

import (
	"fmt"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func captures(pattern, text string) []string {
	var found []string
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		if !slices.Contains(found, match[1]) {
			found = append(found, match[1])
		}
	}
	return found
}

// machoHeaders prints the load commands of one architecture, or with "all", of each.
func machoHeaders(t *testing.T, file, arch string) string {
	return testlibs.Command(t, "llvm-objdump", "--macho", "--private-headers", "--arch="+arch, file)
}

// importsByTools returns a binary's imports as readelf or LLVM's tools print them.
// GNU objdump does not list delayed ones.
func importsByTools(t *testing.T, platform, file string) []string {
	switch system, arch, _ := strings.Cut(platform, "-"); system {
	case "win":
		return captures(`(?m)^  Name: (.*)$`, testlibs.Command(t, "llvm-readobj", "--coff-imports", file))
	case "osx":
		return captures(`cmd LC_(?:LOAD|LOAD_WEAK|REEXPORT)_DYLIB\n.*\n *name (\S+)`,
			machoHeaders(t, file, strings.NewReplacer("x64", "x86_64", "x86", "i386").Replace(arch)))
	}
	return captures(`\(NEEDED\).*\[(.*)\]`, testlibs.Command(t, "readelf", "-d", file))
}

func importsByAudit(binary audit.Binary, skip ...string) []string {
	var names []string
	for _, imported := range binary.Imports {
		if imported.When != "run-time" && !slices.Contains(skip, imported.When) && !slices.Contains(names, imported.Name) {
			names = append(names, imported.Name)
		}
	}
	return names
}

func compareImports(t *testing.T, platform, file string, binary audit.Binary) {
	if got, want := importsByAudit(binary), importsByTools(t, platform, file); !slices.Equal(got, want) {
		t.Errorf("%s imports %q, and by other tools %q", binary.Path, got, want)
	}
}

// onTheBaseline has the loader of glibc 2.28 load an x86-64 file, with no library of this machine in reach,
// and returns its complaints.
func onTheBaseline(t *testing.T, file string) string {
	sysroot := published.Conda(t, "linux-64", "sysroot_linux-64=2.28")
	loader := published.Fetched(
		t,
		"glibc 2.28 unpacked",
		"ld-2.28.so",
		func(dir string) { published.Unpack(t, sysroot, dir) },
	)
	cmd := exec.CommandContext(t.Context(), loader, "--inhibit-cache", "--library-path", path.Dir(loader), file)
	cmd.Env = []string{"LD_TRACE_LOADED_OBJECTS=1"}
	result := testkit.Exec(t, cmd)
	return result.Stdout + result.Stderr
}

// mnemonics holds an instruction that only each feature has.
var mnemonics = map[string]string{
	"f16c":    `vcvtp[hs]2p[hs]`,
	"avx2":    `vp\w+\s.*ymm`,
	"avx":     `\sv\w+\s.*[xy]mm`,
	"avx512f": `zmm`,
}

// confirm checks an error by other means. One for which there are none fails the test.
func confirm(t *testing.T, dir string, f audit.Finding) {
	file := join(dir, f.File)
	confirmed := false
	format := testlibs.Command(t, "llvm-readobj", "--file-headers", file)
	isMachO := strings.Contains(format, "Mach-O")
	loadable := strings.Contains(format, "elf64-x86-64") &&
		strings.Contains(testlibs.Command(t, "readelf", "-d", file), "[libc.so.6]")
	has := func(pattern string, command ...string) bool {
		return regexp.MustCompile(pattern).MatchString(testlibs.Command(t, command[0], append(command[1:], file)...))
	}
	switch f.Rule {
	case audit.RuleMissingLibrary, audit.RuleMissingRuntimeFile:
		confirmed = testlibs.Command(t, "find", dir, "-iname", path.Base(f.Name)) == ""
		switch {
		case loadable && f.Rule == audit.RuleMissingLibrary:
			confirmed = strings.Contains(onTheBaseline(t, file), f.Name+" => not found")
		case strings.Contains(format, "COFF"):
			// delvewheel lists the DLLs that Windows comes with.
			confirmed = confirmed &&
				python(
					t,
					"-c",
					"import sys, delvewheel._dll_list as d; print(sys.argv[1].lower() in d.ignore_names_x64, end='')",
					f.Name,
				) == "False"
		}
	case audit.RuleGlibcFloor, audit.RuleLibstdcxxFloor:
		confirmed = has("Name: "+regexp.QuoteMeta(f.Name)+" ", "readelf", "-V")
		if loadable && f.Rule == audit.RuleGlibcFloor && strings.Contains(f.Message, "the baseline has 2.28") {
			confirmed = strings.Contains(onTheBaseline(t, file), "version `"+f.Name+"' not found")
		}
	case audit.RuleMacOSFloor:
		confirmed = regexp.MustCompile(
			`(minos|version) ` + regexp.QuoteMeta(f.Name) + `\n`,
		).MatchString(machoHeaders(t, file, "all"))
	case audit.RuleAndroidFloor:
		level, _ := strconv.Atoi(f.Name)
		confirmed = has(fmt.Sprintf(`Android .*\n +description data: %02x 00`, level), "llvm-readelf", "-n")
	case audit.RuleSearchPath:
		if isMachO {
			confirmed = slices.Contains(captures(`LC_RPATH\n.*\n *path (.*) \(offset`, machoHeaders(t, file, "all")), f.Name)
		} else {
			confirmed = slices.Contains(
				strings.Split(captures(`PATH\).*\[(.*)\]`, testlibs.Command(t, "readelf", "-d", file))[0], ":"), f.Name,
			)
		}
	case audit.RuleMixedArchitecture:
		confirmed = f.Name == "arm64" && strings.Contains(format, "Arch: aarch64") &&
			!strings.Contains(f.Message, "promises arm64")
	case audit.RulePageSize:
		confirmed = has(`(?m)^ +LOAD .* 0x1000$`, "readelf", "-lW")
	case audit.RuleExecutableStack:
		confirmed = !has(`GNU_STACK.* RW  `, "readelf", "-lW")
	case audit.RuleCPULevel:
		address, _ := strconv.ParseUint(captures(`address (0x\w+)`, f.Message)[0], 0, 64)
		confirmed = mnemonics[f.Name] != "" &&
			has(mnemonics[f.Name], "llvm-objdump", "-d", "--start-address="+strconv.FormatUint(address, 10),
				"--stop-address="+strconv.FormatUint(address+15, 10))
	}
	if !confirmed {
		t.Errorf("not confirmed: %s", f.Message)
	}
}
