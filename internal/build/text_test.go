//go:build linux && amd64

package build_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

// wantInLevel checks that the one compiled level holds each text, whole, as a C string.
func (w *workshop) wantInLevel(texts ...string) {
	w.Helper()
	paths, _ := filepath.Glob(w.path("cache/work/*/build/bin/libggml-cpu-*.so"))
	module, err := os.ReadFile(paths[0])
	w.must(err)
	for _, text := range texts {
		if !strings.Contains(string(module), text+"\x00") {
			w.Errorf("the module lacks %q", text)
		}
	}
}

func TestDefinitionsReachTheCompilerAsTyped(t *testing.T) {
	w := newWorkshop(t)
	values := []string{
		`"a#b"`,
		`a;b`,
		`"a;b"`,
		`a,b`,
		`"[a"`,
		`"b]"`,
		`"]=]"`,
		`"$<CONFIG>"`,
		`"$(false)"`,
		`"${HOME} $HOME @CMAKE_C_COMPILER@"`,
		`a==`,
		`"C:\\dir\\"`,
		`"it's  two"`,
		"\"`false` & | < > * ? ~ ! %PATH%\"",
		`'x'`,
		`(1 << 4)`,
		`"é 字"`,
	}
	var config, source strings.Builder
	config.WriteString("defines:\n  GGML_MAX_NAME: 64+64\n")
	source.WriteString("#define QUOTE(...) #__VA_ARGS__\n#define TEXT(...) QUOTE(__VA_ARGS__)\n")
	for i, value := range values {
		fmt.Fprintf(&config, "  D%d: %s\n", i, strconv.Quote(value))
		fmt.Fprintf(&source, "const char d%d[] = \"=>\" TEXT(D%[1]d);\n", i)
		values[i] = "=>" + value
	}
	w.write("ggmlpack.yaml", config.String())
	w.write("source/src/ggml-cpu/kernel.c", source.String())
	w.build("linux-x64/cpu/haswell").Want(t, 0)
	w.wantInLevel(values...)
	if got := w.release("dist").Index.Parts[0].ABI.Defines["GGML_MAX_NAME"]; got != "64+64" {
		t.Errorf("the index says that GGML_MAX_NAME is %q", got)
	}

	w.write("ggmlpack.yaml", strings.Replace(config.String(), "a#b", "c#d", 1))
	w.build("linux-x64/cpu/haswell").Want(t, 0)
	w.wantInLevel(`=>"c#d"`)
}

func TestFlagsAndOptionsReachCMakeAsTyped(t *testing.T) {
	w := newWorkshop(t)
	w.write("own.cmake", `file(WRITE "${CMAKE_BINARY_DIR}/own.h" "#define OPTIONS \"<${QUOTED}|${LIST}>\"")
include_directories("${CMAKE_BINARY_DIR}")`)
	w.write("ggmlpack.yaml", `defines: {KEPT: '"kept"'}
cmake:
  CMAKE_C_FLAGS: |
    '-DA="$HOME;#"'
    '-DB="second line"'
  CMAKE_C_FLAGS_RELEASE: [-O1, "-DC='\"listed\"'"]
  CMAKE_MODULE_LINKER_FLAGS: -Wl,-rpath,'$ORIGIN/more'
  CMAKE_C_COMPILER_LAUNCHER: ccache
  CMAKE_PROJECT_INCLUDE: `+w.path("own.cmake")+`
  QUOTED: "'a'"
  LIST: [c, d]
`)
	w.write("source/src/ggml-cpu/kernel.c",
		"#include \"own.h\"\nconst char a[] = A, b[] = B, c[] = C, kept[] = KEPT, options[] = OPTIONS;\n")
	w.build("linux-x64/cpu/x64").Want(t, 0, "CMAKE_C_COMPILER_LAUNCHER is not used")
	w.wantInLevel("$HOME;#", "second line", "listed", "kept", "<'a'|c;d>", "$ORIGIN/more:$ORIGIN")
}
