//go:build linux && amd64

package build

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/recipes"
)

// outsideTheKey gives, for each field that changes no key, the reason why it need not.
var outsideTheKey = map[string]string{
	"Config.Path":                   "it is for messages, and for paths that are absolute by now",
	"Config.Name":                   "it names the release",
	"Config.Version":                "it names the release",
	"Config.GGML":                   "it chooses a source, whose content is in the key",
	"Config.Toolchain":              "it chooses tools, whose paths and identity are in the key",
	"Config.Platforms":              "it chooses which parts are built",
	"Config.Backends":               "it chooses which parts are built",
	"Config.Levels":                 "it chooses which parts are built",
	"Config.Exclude":                "it chooses which parts are built",
	"Config.Chooser":                "it adds a compile with a key of its own",
	"Config.Sign":                   "signing comes later, under a key of its own",
	"Config.Project.Headers":        "headers go into an archive, whose key is its content",
	"Config.Project.Data":           "data goes into an archive, whose key is its content",
	"Config.Project.Stated.Name":    "it goes into the index",
	"Config.Project.Stated.Version": "it goes into the index",
	"Config.Project.OpenSSL":        "it adds to the hook, and only under the locked gcc",
	"Config.Include":                "it chooses files of the source, whose content is in the key",
	"Config.Add":                    "it chooses files of the source, whose content is in the key",
	"Config.Smoke":                  "it runs a finished release",
	"Config.Audit":                  "the audit comes later, under a key of its own",
	"Config.Wheel":                  "only packing reads it",
	"Config.NuGet":                  "only packing reads it",
	"Config.NPM":                    "only packing reads it",
	"Config.Binding":                "only packing reads it",
	"Module.Headers.SDK":            "it chooses headers, whose path and identity are in the key",
	"Module.Hints":                  "it words an error",
	"Module.OnDemand":               "it chooses the runtime's files, which have a key of their own",
	"Module.SplitHIP.MachineCXX":    "it lies in the SDK, whose identity is in the key",
	"Module.KernelsFor":             "it chooses the targets for this machine, which are in the key",
	"Module.RuntimeFolders":         "it chooses the runtime's files, which have a key of their own",
	"Module.Variant":                "it names the part",
	"Module.Requires":               "it goes into the index",
	"Module.Degraded":               "it can fail a build, but changes no output",
	"Module.Runtime":                "it decides the forced imports, which findForcedImports checks for each cached module",
	"Module.TargetsOption":          "it decides the forced imports, which findForcedImports checks for each cached module",
}

// settings is all that a user and a recipe say about a build.
type settings struct {
	Config config.Config
	Module recipes.Module
}

type settingsRecipe struct{ of *settings }

func (settingsRecipe) Backend() matrix.Backend                      { return matrix.RPC }
func (settingsRecipe) Needs(matrix.Platform) (recipes.Needs, error) { return recipes.Needs{}, nil }

func (r settingsRecipe) Module(target recipes.Target) (recipes.Module, error) {
	module := r.of.Module
	module.CMake += strings.Join(target.GPUTargets, " ") + target.CuBLAS
	return module, nil
}

func (s *settings) keyOf(t *testing.T, part string) cache.Key {
	t.Helper()
	defer func(before []base.AddedBackend) { base.AddedBackends = before }(base.AddedBackends)
	recipes.Register(settingsRecipe{s})
	b, err := New(&s.Config, nil)
	if err != nil {
		t.Fatal(err)
	}
	p, err := b.plan(t.Context(), []string{"linux-x64/rpc/x64"})
	if err != nil {
		t.Fatal(err)
	}
	for _, state := range partsOf(newTasks(p.Jobs)) {
		if state.id() == part {
			return state.key()
		}
	}
	t.Fatalf("no part %s is planned: %v", part, p.Skipped)
	return ""
}

// change gives a field of a plain type another value, and reports whether it could.
func change(field reflect.Value) bool {
	switch {
	case !field.CanSet():
		return false
	case field.Kind() == reflect.String:
		field.SetString(field.String() + "x")
	case field.Kind() == reflect.Bool:
		field.SetBool(!field.Bool())
	case field.Type() == reflect.TypeFor[[]string]():
		field.Set(reflect.Append(field, reflect.ValueOf("x")))
	case field.Type() == reflect.TypeFor[map[string]string]():
		field.Set(reflect.ValueOf(map[string]string{"X": "x"}))
	default:
		return false
	}
	return true
}

// walk calls visit for each field under value, down to those that are no structures or are listed as outside the key.
func walk(name string, value reflect.Value, visit func(name string, field reflect.Value)) {
	if value.Kind() == reflect.Pointer && value.CanSet() {
		if value.IsNil() {
			value.Set(reflect.New(value.Type().Elem()))
		}
		value = value.Elem()
	}
	if value.Kind() != reflect.Struct || outsideTheKey[name] != "" {
		visit(name, value)
		return
	}
	for i := range value.NumField() {
		walk(strings.TrimPrefix(name+"."+value.Type().Field(i).Name, "."), value.Field(i), visit)
	}
}

func TestEveryFieldChangesTheKeyOrCannotChangeThePart(t *testing.T) {
	testkit.Need(t, "cmake")
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"edited/src/ggml-rpc/new.c": "",
		"add.patch":                 "--- /dev/null\n+++ b/src/new.h\n@@ -0,0 +1 @@\n+int x;\n",
		"ggmlpack.yaml":             "cmake: {X: x}",
	})
	t.Setenv("GGMLPACK_CACHE", filepath.Join(dir, "cache"))
	t.Setenv("HEADERS", t.TempDir())
	withOptions, err := config.Load(filepath.Join(dir, "ggmlpack.yaml"))
	if err != nil || os.CopyFS(filepath.Join(dir, "edited"), os.DirFS("testdata/tiny")) != nil {
		t.Fatal("cannot set up:", err)
	}
	usual := func(cfg config.Config) *settings {
		cfg.Source = "testdata/tiny"
		cfg.Toolchain = "system"
		cfg.LibraryPrefix = "acme"
		cfg.Project.Programs = []string{"app"}
		s := &settings{Config: cfg}
		s.Module.Headers = &recipes.Headers{Option: "ROOT", SDK: recipes.SDK{Name: "headers", Variable: "HEADERS"}}
		walk("", reflect.ValueOf(s).Elem(), func(string, reflect.Value) {})
		return s
	}
	special := map[string]func(*settings){
		"Config.Source":           func(s *settings) { s.Config.Source = filepath.Join(dir, "edited") },
		"Config.Patches":          func(s *settings) { s.Config.Patches = []string{filepath.Join(dir, "add.patch")} },
		"Config.GPUTargets":       func(s *settings) { s.Config.GPUTargets = map[matrix.Backend][]string{matrix.RPC: {"x"}} },
		"Config.Project.Switches": func(s *settings) { s.Config.Project.Switches = map[matrix.Backend]string{matrix.RPC: "X"} },
		"Config.Symbols":          func(s *settings) { s.Config.Symbols = config.LineSymbols },
		"Config.cmake":            func(s *settings) { *s = *usual(*withOptions) },
		"Module.SourceDirs":       func(s *settings) { s.Module.SourceDirs = []string{"ggml-blas"} },
	}
	before := map[string]cache.Key{}
	walk("", reflect.ValueOf(usual(config.Config{})).Elem(), func(name string, _ reflect.Value) {
		if outsideTheKey[name] != "" {
			return
		}
		s := usual(config.Config{})
		part := "linux-x64/rpc"
		if strings.HasPrefix(name, "Config.Project.") && name != "Config.Project.Switches" {
			part = "linux-x64/project"
		}
		if before[part] == "" {
			before[part] = s.keyOf(t, part)
		}
		walk("", reflect.ValueOf(s).Elem(), func(other string, field reflect.Value) {
			if other == name && special[name] != nil {
				special[name](s)
			} else if other == name && !change(field) {
				t.Errorf("this test cannot change %s; add it to special", name)
			}
		})
		if s.keyOf(t, part) == before[part] {
			t.Errorf("%s changes no key; put it in one, or say in outsideTheKey why it cannot change a part", name)
		}
	})
}
