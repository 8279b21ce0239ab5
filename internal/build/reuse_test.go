//go:build linux && amd64

package build_test

import (
	"bytes"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/locked"
)

const baseline = "linux-x64/cpu/x64"

// marked is a base.c that puts TEXT into the core, and the start of which defines that.
func marked(start string) string {
	return start + "\nconst char *text = TEXT;\nint base(void) { return 1; }\n"
}

func defines(mark string) string { return `#define TEXT "MARK_` + mark + `"` + "\n" }

var anyMark = regexp.MustCompile(`MARK_[a-z]{3}`)

// wantMark builds a new release, and looks for the mark in its core.
func (w *workshop) wantMark(statuses, want string, args ...string) {
	w.Helper()
	w.must(os.RemoveAll(w.path("marked")))
	w.wantStatuses(0, statuses, append([]string{baseline, "--out", "marked"}, args...)...)
	rel := w.release("marked")
	var all bytes.Buffer
	for _, part := range rel.Index.Parts {
		if part.Kind == bundles.KindCore {
			w.must(rel.Staged(part).Walk(func(_ bundles.File, content io.Reader) error {
				if content == nil {
					return nil
				}
				_, err := all.ReadFrom(content)
				return err
			}))
		}
	}
	if got := anyMark.FindString(all.String()); got != "MARK_"+want {
		w.Fatalf("the core holds %q, want MARK_%s", got, want)
	}
}

// put writes files, with DIR/ standing for the workshop, and removes those without content.
// Each gets the same old time, so that only content can tell.
func (w *workshop) put(files map[string]string) {
	w.Helper()
	old := time.Date(2020, 1, 1, 0, 0, 0, 0, time.UTC)
	for name, content := range files {
		if content == "" {
			w.must(os.Remove(w.path(name)))
			continue
		}
		file := name
		if strings.HasSuffix(name, ".a") {
			file += ".c"
		}
		w.write(file, strings.ReplaceAll(content, "DIR/", w.dir+"/"))
		if file != name {
			archive := exec.CommandContext(w.Context(), "sh", "-c", `gcc -fPIC -c "$0.c" -o "$0.o" && ar rc "$0" "$0.o"`)
			archive.Args = append(archive.Args, w.path(name))
			testkit.Exec(w, archive).Want(w, 0)
		}
		w.must(os.Chtimes(w.path(name), old, old))
	}
}

type files = map[string]string

const (
	baseFile = "source/src/base.c"
	asksFix  = "#if __has_include(\"fix.h\")\n#include \"fix.h\"\n#else\n#define TEXT \"MARK_old\"\n#endif"
	callsLib = "const char *site(void);\nint base(void) { return *site(); }\n"
)

func library(mark string) string { return `const char *site(void) { return "MARK_` + mark + `"; }` }

// staleCases each start with MARK_old in the core, and have a change that must bring MARK_new.
var staleCases = []struct {
	name         string
	start, later files
	// cmake is in the configuration, and variable in the environment.
	cmake, variable string
	// sparesLevel is set where the change means nothing to the CPU level.
	sparesLevel bool
}{
	{
		name:  "a header that __has_include asks for",
		start: files{baseFile: marked(asksFix)},
		later: files{"source/include/fix.h": defines("new")},
	},
	{
		name: "a header that is asked for through a macro, never read, and removed",
		start: files{"site/flag.h": "\n", baseFile: marked("#define FLAG <flag.h>\n#if __has_include(FLAG)\n" +
			defines("old") + "#else\n" + defines("new") + "#endif")},
		later: files{"site/flag.h": ""},
		cmake: "CMAKE_C_FLAGS: -IDIR/site", sparesLevel: true,
	},
	{
		name:  "a header that hides the system's",
		start: files{baseFile: marked("#include <sys/types.h>\n#ifndef TEXT\n" + defines("old") + "#endif")},
		later: files{"source/include/sys/types.h": defines("new")},
	},
	{
		name:  "a header behind -I",
		start: files{"site/site.h": defines("old"), baseFile: marked("#include <site.h>")},
		later: files{"site/site.h": defines("new")},
		cmake: "CMAKE_C_FLAGS: -IDIR/site", sparesLevel: true,
	},
	{
		name:  "a folder that appears earlier on the search path",
		start: files{"second/site.h": defines("old"), baseFile: marked("#include <site.h>")},
		later: files{"first/site.h": defines("new")},
		cmake: "CMAKE_C_FLAGS: -isystem DIR/first -isystem DIR/second", sparesLevel: true,
	},
	{
		name:     "a header behind CPATH",
		start:    files{baseFile: marked(asksFix)},
		later:    files{"site/fix.h": defines("new")},
		variable: "CPATH=DIR/site", sparesLevel: true,
	},
	{
		name:  "a response file",
		start: files{"flags": "@DIR/inner", "inner": `-DTEXT='"MARK_old"'`, baseFile: marked("")},
		later: files{"inner": `-DTEXT='"MARK_new"'`},
		cmake: `CMAKE_C_FLAGS: "@DIR/flags"`,
	},
	{
		name:  "a library behind -L",
		start: files{"lib/libsite.a": library("old"), baseFile: callsLib},
		later: files{"lib/libsite.a": library("new")},
		cmake: "CMAKE_C_STANDARD_LIBRARIES: -LDIR/lib -lsite",
	},
	{
		name: "a file that a toolchain file reads",
		start: files{
			"tools.cmake":     `file(READ ${CMAKE_CURRENT_LIST_FILE}.txt mark)` + "\n" + `add_compile_definitions(TEXT="${mark}")`,
			"tools.cmake.txt": "MARK_old",
			baseFile:          marked(""),
		},
		later: files{"tools.cmake.txt": "MARK_new"},
		cmake: "CMAKE_TOOLCHAIN_FILE: DIR/tools.cmake",
	},
	{
		name: "a file that CMake tests for",
		start: files{
			"own.cmake": "if(EXISTS DIR/switch)\nadd_compile_definitions(NEW)\nendif()",
			baseFile:    marked("#ifdef NEW\n" + defines("new") + "#else\n" + defines("old") + "#endif"),
		},
		later: files{"switch": "on"},
		cmake: "CMAKE_PROJECT_INCLUDE: DIR/own.cmake",
	},
	{
		name: "a header that CMake no longer generates",
		start: files{
			"own.cmake": "include_directories(${CMAKE_BINARY_DIR})\nconfigure_file(DIR/made.in ${CMAKE_BINARY_DIR}/site.h)",
			"made.in":   defines("old"), "source/include/site.h": defines("new"), baseFile: marked("#include <site.h>"),
		},
		later: files{"own.cmake": "include_directories(${CMAKE_BINARY_DIR})"},
		cmake: "CMAKE_PROJECT_INCLUDE: DIR/own.cmake",
	},
	{
		name: "a file that the assembler embeds",
		start: files{
			"blob":   "MARK_old",
			baseFile: `__asm__(".data\n.incbin \"DIR/blob\"\n.text");` + "\nint base(void) { return 1; }\n",
		},
		later: files{"blob": "MARK_new"}, sparesLevel: true,
	},
	{
		name: "a script in the source that only the link's flags name",
		start: files{
			"own.cmake":            "add_link_options(LINKER:--version-script=${CMAKE_SOURCE_DIR}/scripts/names)",
			"source/scripts/names": "MARK_old { global: *; };",
		},
		later: files{"source/scripts/names": "MARK_new { global: *; };"},
		cmake: "CMAKE_PROJECT_INCLUDE: DIR/own.cmake",
	},
}

func TestAChangeOutsideTheKeyReachesTheNextBuild(t *testing.T) {
	t.Parallel()
	for _, c := range staleCases {
		t.Run(c.name, func(t *testing.T) {
			w := newWorkshop(t).withCcache()
			w.put(files{"ggmlpack.yaml": "cmake: {" + c.cmake + "}\n"})
			if c.variable != "" {
				w.env = append(w.env, strings.ReplaceAll(c.variable, "DIR", w.dir))
			}
			w.put(c.start)
			w.wantMark("core=built cpu/x64=built", "old")
			w.put(c.later)
			if c.sparesLevel {
				w.wantMark("core=built cpu/x64=cached", "new")
			} else {
				w.wantMark("core=built cpu/x64=built", "new")
			}
			w.wantMark("core=cached cpu/x64=cached", "new")
		})
	}
}

func TestASharedResultServesOnlyMachinesWithTheSameFiles(t *testing.T) {
	w := newWorkshop(t).withCcache()
	shared := newSharedCache(t, quietRegistry())
	w.put(files{"ggmlpack.yaml": "cmake: {CMAKE_C_FLAGS: -IDIR/site}\n", baseFile: marked(asksFix)})
	w.wantMark("core=built cpu/x64=built", "old", "--cache-to", shared)

	w.moveTo("second machine")
	w.put(files{"site/fix.h": defines("new")})
	w.build(baseline, "--cache-from", shared, "--dry-run", "--explain").Want(t, 0, w.path("site/fix.h"))
	w.wantMark("core=built cpu/x64=cached", "new", "--cache-to", shared)

	w.moveTo("third machine")
	w.wantMark("core=cached cpu/x64=cached", "new", "--cache-from", shared)
	w.put(files{"site/fix.h": ""})
	w.wantMark("core=cached cpu/x64=cached", "old", "--cache-from", shared)
}

func TestAPartWithoutAProofIsBuiltAgainOnce(t *testing.T) {
	w := newWorkshop(t)
	w.wantStatuses(0, "core=built cpu/x64=built", baseline)
	entries, _ := filepath.Glob(w.path("cache/parts/*/entry.json"))
	proofEntry := regexp.MustCompile(`"ggmlpack-proof.json":"\w+",`)
	for _, entry := range entries {
		text, err := os.ReadFile(entry)
		w.must(err)
		w.must(os.WriteFile(entry, proofEntry.ReplaceAll(text, nil), 0o644))
	}
	w.wantStatuses(0, "core=built cpu/x64=built", baseline)
	w.wantStatuses(0, "core=cached cpu/x64=cached", baseline)
}

func TestAnEditedCompilerOrVariableCompilesAgain(t *testing.T) {
	w := newWorkshop(t).withCcache()
	w.put(files{baseFile: marked("#ifndef TEXT\n" + defines("old") + "#endif")})
	w.edit("source/CMakeLists.txt", "add_subdirectory", "add_compile_options($ENV{SITE_FLAGS})\nadd_subdirectory")
	w.wantMark("core=built cpu/x64=built", "old")
	w.edit("cc", "exec gcc", `exec gcc -DTEXT='"MARK_new"'`)
	w.must(os.Chmod(w.path("cc"), 0o755))
	w.wantMark("core=built cpu/x64=built", "new")
	w.env = append(w.env, "SITE_FLAGS=-UTEXT")
	w.wantMark("core=built cpu/x64=built", "old")
}

func TestAUnityFileIsReusedFromAnotherCachePath(t *testing.T) {
	w := newProject(t, paintTargets).withCcache()
	w.must(os.Symlink(locked.Set(w, "cmake").Program("cmake"), w.path("bin/cmake")))
	w.edit("source/CMakeLists.txt", "add_library(paint", "set(CMAKE_UNITY_BUILD ON)\nadd_library(paint")
	shared := newSharedCache(t, quietRegistry())
	w.build(baseline, "--cache-to", shared, "--explain").Want(t, 0, "unity_0_c.c")
	w.moveTo("second")
	w.write("source/unread.txt", "new")
	result := w.build(baseline, "--cache-from", shared, "--explain", "--out", "other").Want(t, 0)
	if !regexp.MustCompile(`project: objects: \d+ reused, 0 compiled`).MatchString(result.Stderr) {
		t.Errorf("the project's objects were not all reused:\n%s", result.Stderr)
	}
}
