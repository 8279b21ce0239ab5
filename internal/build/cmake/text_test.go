package cmake

import (
	"strings"
	"testing"
)

func TestTextIsQuotedWithABracketThatItLacks(t *testing.T) {
	for text, want := range map[string]string{
		"":            "[=[]=]",
		`${HOME};"a"`: `[=[${HOME};"a"]=]`,
		"a]=]b":       "[==[a]=]b]==]",
		"a]=":         "[==[a]=]==]",
		"]=] ]==]":    "[===[]=] ]==]]===]",
	} {
		if got := cmakeText(text); got != want {
			t.Errorf("%q is quoted as %q, want %q", text, got, want)
		}
	}
}

func TestAVariableArrivesWhole(t *testing.T) {
	for _, c := range []struct{ name, value, want string }{
		{"LIST", "a;b", "a;b"},
		{"QUOTED", "'a'", "''a''"},
		{"CMAKE_C_FLAGS", "-O1;-g\n", "-O1 -g"},
		{"CMAKE_C_FLAGS_RELEASE", `-DA="a;b" -DB='c;d' -DC=e\;f`, `-DA="a;b" -DB='c;d' -DC=e\;f`},
		{"CMAKE_CXX_FLAGS", "-DA=$HOME -DB=$$HOME", "-DA=$$HOME -DB=$$HOME"},
		{"CMAKE_MODULE_LINKER_FLAGS", "-Wl,-rpath,$ORIGIN", "-Wl,-rpath,$ORIGIN"},
	} {
		if got := variableText(c.name, c.value); got != c.want {
			t.Errorf("%s=%q is spelled %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestACompilerWithArgumentsIsQuotedOnlyForASpace(t *testing.T) {
	for want, words := range map[string][]string{
		"/my tools/gcc":      {"/my tools/gcc"},
		"/tools/zig cc":      {"/tools/zig", "cc"},
		`"/my tools/zig" cc`: {"/my tools/zig", "cc"},
	} {
		if got := commandLine(words); got != want {
			t.Errorf("%q is joined as %q, want %q", words, got, want)
		}
	}
}

func TestOnlyDefinitionsThatCMakeWouldChangeGoIntoAHeader(t *testing.T) {
	for value, inHeader := range map[string]bool{
		"128": false, `"two words"`: false, "$HOME": false,
		`"a#b"`: true, "a;b": true, "a,b": true, "a[0]": true, `a\`: true, "$<CONFIG>": true, "$(date)": true,
	} {
		want := "add_compile_definitions([=[X=" + value + "]=])"
		if inHeader {
			want = "#define X " + value + " /**/"
		}
		if code := definesCode(map[string]string{"X": value}); !strings.Contains(code, want) {
			t.Errorf("the code for %s lacks %s:\n%s", value, want, code)
		}
	}
}

func TestAFolderIsHiddenFromAHostCompilerOnlyIfItsPathSurvives(t *testing.T) {
	driven := map[string]string{"CMAKE_CUDA_COMPILER": "nvcc"}
	for _, c := range []struct {
		dir, spelled string
		options      map[string]string
		lines        int
	}{
		{"/cache", "/cache", nil, 1},
		{"/cache", "/cache", driven, 2},
		{"/my cache", "/my cache", driven, 1},
		{"/a,b>c", "/a$<COMMA>b$<ANGLE-R>c", driven, 1},
	} {
		if code := hideFolder(c.dir, c.options); strings.Count(code, "-ffile-prefix-map="+c.spelled+"/=") != c.lines {
			t.Errorf("%s with %v gives:\n%s", c.dir, c.options, code)
		}
	}
}
