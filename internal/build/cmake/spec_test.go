package cmake

import (
	"errors"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/budget"
	"github.com/ggmlpack/ggmlpack/internal/build/tools"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// describedTools are never run.
func describedTools(platform matrix.Platform) tools.Tools {
	compiler := &toolchains.Compiler{
		Platform: platform,
		ABI:      toolchains.ABIGNU,
		CC:       []string{"cc"},
		CXX:      []string{"c++"},
		CFlags:   "-tools",
		Options:  map[string]string{"OF_TOOLS": "tools", "OF_RECIPE": "tools"},
	}
	return tools.Tools{Compiler: compiler, SDK: &toolchains.SDK{}}
}

func newSetup(t *testing.T, configuration string) Setup {
	t.Helper()
	dir := testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": configuration})
	cfg, err := config.Load(filepath.Join(dir, "ggmlpack.yaml"))
	if err != nil {
		t.Fatal(err)
	}
	tree, err := source.Get(t.Context(), source.Request{Source: "../testdata/tiny", Cache: dir})
	if err != nil {
		t.Fatal(err)
	}
	return Setup{Config: cfg, Source: tree, Cache: dir}
}

func moduleSpec(t *testing.T, s Setup, platform matrix.Platform, module recipes.Module) *Spec {
	t.Helper()
	spec, err := s.Module(describedTools(platform), matrix.RPC, module, nil)
	if err != nil {
		t.Fatal(err)
	}
	return spec
}

func TestTheUsersOptionsLieOverTheRecipesAndTheTools(t *testing.T) {
	s := newSetup(t, "cmake: {OF_USER: user, CMAKE_C_FLAGS: -user}")
	spec := moduleSpec(t, s, matrix.LinuxX64, recipes.Module{
		Options: map[string]string{"OF_RECIPE": "recipe", "OF_USER": "recipe", "GGML_RPC": "ON", "GGML_NEWER": "ON"},
	})
	for name, want := range map[string]string{
		"OF_TOOLS":      "tools",
		"OF_RECIPE":     "recipe",
		"OF_USER":       "user",
		"CMAKE_C_FLAGS": "-tools -user",
		"GGML_RPC":      "ON",
		"GGML_CPU":      "OFF",
		"GGML_NEWER":    "",
	} {
		if got := spec.variables[name]; got != want {
			t.Errorf("%s is %q, want %q", name, got, want)
		}
	}
}

func TestAUserCannotSetWhatShapesTheParts(t *testing.T) {
	for _, name := range []string{"GGML_NATIVE", "BUILD_SHARED_LIBS", "GGML_VULKAN"} {
		s := newSetup(t, "cmake: {"+name+": ON}")
		_, err := s.Module(describedTools(matrix.LinuxX64), matrix.RPC, recipes.Module{}, nil)
		testkit.WantError(t, err, "sets the CMake option "+name+" itself")
	}
}

func TestTheCoresNames(t *testing.T) {
	for _, c := range []struct {
		configuration string
		platform      matrix.Platform
		library, link string
	}{
		{"", matrix.LinuxX64, "libggml.so.9", "libggml.so"},
		{"", matrix.OSXArm64, "libggml.9.dylib", "libggml.dylib"},
		{"", matrix.WinX64, "ggml.dll", "libggml.dll.a"},
		{"linked: true", matrix.LinuxX64, "libggml.so", "libggml.so"},
		{"library-prefix: acme", matrix.LinuxX64, "libacme-ggml.so.9", "libacme-ggml.so"},
	} {
		spec := moduleSpec(t, newSetup(t, c.configuration), c.platform, recipes.Module{})
		if spec.Library("ggml") != c.library || spec.Link("ggml") != c.link {
			t.Errorf("%s with %q has %s and %s", c.platform, c.configuration, spec.Library("ggml"), spec.Link("ggml"))
		}
	}
}

func TestInputsDoNotDependOnWhereTheCacheLies(t *testing.T) {
	s := newSetup(t, "")
	module := recipes.Module{Runtime: []string{"libvendor.so"}, Stub: &recipes.Stub{File: "libdriver.so", Option: "STUB"}}
	first := moduleSpec(t, s, matrix.LinuxX64, module)
	s.Cache = filepath.Join(s.Cache, "another, é")
	second := moduleSpec(t, s, matrix.LinuxX64, module)
	if changed := first.Inputs.Changed(second.Inputs); len(changed) > 0 || first.Folder == second.Folder {
		t.Errorf("from %s to %s, these changed: %q", first.Folder, second.Folder, changed)
	}
}

func TestMakingOtherSpecsAndPrintingLeaveASpecAlone(t *testing.T) {
	s := newSetup(t, "project: {programs: app, cmake: {OWN: 1}}")
	makeCore := func() *Spec {
		core, err := s.Core(moduleSpec(t, s, matrix.WinX64, recipes.Module{}))
		if err != nil {
			t.Fatal(err)
		}
		return core
	}
	core := makeCore()
	_, linkedErr := s.Linked(core, matrix.RPC)
	_, chooserErr := s.Chooser(core)
	_, projectErr := s.Project(core, source.History{}, nil)
	if err := errors.Join(linkedErr, chooserErr, projectErr); err != nil {
		t.Fatal(err)
	}
	script := core.Script(launch.Run{Budget: budget.Budget{Cores: 1}, UserLauncher: "distcc"}, nil)
	if !strings.Contains(strings.Join(script, "\n"), "-DCMAKE_C_COMPILER_LAUNCHER=distcc") {
		t.Errorf("the script lacks the user's launcher:\n%s", script)
	}
	if !reflect.DeepEqual(core, makeCore()) {
		t.Error("the core's spec has changed")
	}
}
