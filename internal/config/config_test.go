package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func load(t *testing.T, text string) (*Config, error) {
	dir := testkit.Write(t, t.TempDir(),
		map[string]string{FileName: text, "p/2.patch": "", "p/1.patch": "", "p/README": ""})
	return Load(filepath.Join(dir, FileName))
}

func TestFormat1(t *testing.T) {
	c, err := Load("testdata/format-1.yaml")
	if err != nil {
		t.Fatal(err)
	}
	beside := func(name string) string {
		path, _ := filepath.Abs(filepath.Join("testdata", name))
		return path
	}
	want := &Config{
		Path:       c.Path,
		Name:       "acme-ggml",
		Version:    "12.10",
		GGML:       ">=0.24 <2",
		Source:     beside("third_party/ggml"),
		Toolchain:  "system",
		Platforms:  []matrix.Platform{"linux-x64", "win-x64"},
		Backends:   []matrix.Backend{"cpu", "cuda12", "cuda13", "hip", "vulkan"},
		Levels:     []string{"x64", "haswell", "zen4"},
		GPUTargets: map[matrix.Backend][]string{"cuda12": {"86", "90-real"}, "cuda13": {"120a-real"}, "hip": {"gfx1100"}},
		Defines:    map[string]string{"GGML_MAX_NAME": "128"},
		Patches:    []string{beside("patches/0001-names.patch")},
		Sign:       []string{beside("sign.sh"), "--in-place", "{file}"},
		Audit:      Audit{beside("audit-policy.yaml")},
		NuGet:      NuGet{"Acme.Ggml", []string{"Acme Café"}, "ggml for Acme's products", 200 << 20, ""},
		Exclude:    c.Exclude,
		cmake:      c.cmake,
	}
	if !reflect.DeepEqual(c, want) {
		t.Errorf("got\n%+v, want\n%+v", c, want)
	}
	for backend, want := range map[matrix.Backend]string{
		"cpu":    "map[GGML_CUDA_GRAPHS:off GGML_LTO:ON]",
		"cuda13": "map[GGML_CUDA_FA_QUANTS:f16-f16;q8_0-q8_0 GGML_CUDA_GRAPHS:ON GGML_LTO:ON]",
	} {
		if got := fmt.Sprint(c.CMakeOptions("linux-x64", backend)); got != want {
			t.Errorf("options of %s: %s, want %s", backend, got, want)
		}
	}
	for backend, want := range map[matrix.Backend]string{"hip": "No customer has asked for it", "cuda12": "No customer has asked for it", "cuda13": ""} {
		if reason, excluded := c.Excluded(
			matrix.Cell{Platform: "win-x64", Backend: backend, Level: "x64"},
		); reason != want ||
			excluded != (want != "") {
			t.Errorf("%s: excluded %t for %q", backend, excluded, reason)
		}
	}
	warnings := c.UnknownOptions([]string{"GGML_LTO", "GGML_CUDA_GRAPHS", "GGML_CUDA_FA_ALL_QUANTS"})
	if len(warnings) != 1 ||
		!strings.HasSuffix(
			warnings[0],
			`:29: this ggml declares no option GGML_CUDA_FA_QUANTS; did you mean "GGML_CUDA_FA_ALL_QUANTS"?`,
		) {
		t.Errorf("warnings %q", warnings)
	}
}

func TestUsualSpellings(t *testing.T) {
	for _, test := range []struct {
		text, want string
		field      func(*Config) any
	}{
		{"Platforms: Windows-AMD64, macos linux/aarch64", "[linux-arm64 win-x64 osx-arm64 osx-x64]", func(c *Config) any { return c.Platforms }},
		{"backends: [ROCm, CUDA, cu12]", "[cuda12 cuda13 hip]", func(c *Config) any { return c.Backends }},
		{"levels: [AVX2, apple*, '*bridge']", "[sandybridge ivybridge haswell apple_m1 apple_m2_m3 apple_m4]", func(c *Config) any { return c.Levels }},
		{"gpuTargets:\n  CUDA-12: 8.6;sm_90;compute_75;12.0\n  rocm: [GFX90A, 1100]", "map[cuda12:[86 90-real 75-virtual 120] hip:[gfx90a gfx1100]]", func(c *Config) any { return c.GPUTargets }},
		{"gpu-targets: {cuda13: [Native, 75], hip: native}", "map[cuda13:[native 75] hip:[native]]", func(c *Config) any { return c.GPUTargets }},
		{"defines:\n  ggml_max_name: 0128\n  Flag:", "map[Flag:1 GGML_MAX_NAME:0128]", func(c *Config) any { return c.Defines }},
		{"cmake: [-DGGML_LTO:BOOL=ON, Vulkan_LIBRARY=x]", "map[GGML_LTO:ON Vulkan_LIBRARY:x]", func(c *Config) any { return c.CMakeOptions("win-x64", "cpu") }},
		{"overrides: {cells: win/cpu/*, cmake: {A: ''}}", "map[A:]", func(c *Config) any { return c.CMakeOptions("win-x64", "cpu") }},
		{`sign: tool /f "C:\My Keys\k.pfx" '' {file}`, `["tool" "/f" "C:\\My Keys\\k.pfx" "" "{file}"]`, func(c *Config) any { return fmt.Sprintf("%q", c.Sign) }},
		{"exclude:\n  cells: */cuda*\n  reason: No", "[{[*/cuda*] No}]", func(c *Config) any { return c.Exclude }},
		{"ggml: 2.0\nsource: git@example.com:me/ggml.git#v2", "git@example.com:me/ggml.git#v2", func(c *Config) any { return c.Source }},
		{"nuget: {max_package_size: 1.5 GB}", "1500000000", func(c *Config) any { return c.NuGet.MaxPackageSize }},
		{`patches: p\*.patch`, "[/p/1.patch /p/2.patch]", func(c *Config) any {
			return filepath.ToSlash(strings.ReplaceAll(fmt.Sprint(c.Patches), filepath.Dir(c.Path), ""))
		}},
	} {
		c, err := load(t, test.text)
		if err != nil {
			t.Errorf("%q: %v", test.text, err)
		} else if got := fmt.Sprint(test.field(c)); got != test.want {
			t.Errorf("%q: got %s, want %s", test.text, got, test.want)
		}
	}
}

func TestMistakes(t *testing.T) {
	for text, want := range map[string]string{
		"backend: cpu":                         `:1: unknown key "backend"; did you mean "backends"?`,
		"backends:\n  - cpu\n  - vulcan":       `:3: unknown backend "vulcan"; did you mean "vulkan"?`,
		"platforms: linux-x46":                 `:1: unknown platform "linux-x46"; did you mean "linux-x64"?`,
		"levels: haswel":                       `:1: unknown CPU level "haswel"; did you mean "haswell"?`,
		"exclude: win-x64":                     ":1: exclude takes `key: value` lines, not \"win-x64\"; its keys are cells, reason",
		"exclude:\n- cells: win-x64":           `:2: exclude needs the key "reason"`,
		"exclude:\n- cells: '*/metl'":          `:2: selector "*/metl" matches nothing; did you mean "*/metal"?`,
		"overrides:\n- cells: win-x64/cpu/x64": `:2: selector "win-x64/cpu/x64" names a level`,
		"gpu-targets:\n  vulkan: 86":           ":2: vulkan takes no GPU targets",
		"gpu-targets:\n  hip: 86":              `:2: "86" is no GPU target of hip`,
		"gpu-targets:\n  cuda: ampere":         `:2: "ampere" is no GPU target of cuda`,
		"\nggml: 1.1.2":                        `:2: no locked ggml version matches "1.1.2"; choose from 0.17.0`,
		"ggml: master":                         ":1: ggml version \"master\" is neither",
		"cmake:\n  GGML_LTO:":                  ":2: GGML_LTO has no value",
		"cmake:\n  GGML_LTO: 1\n  ggml_lto: 0": ":3: ggml_lto is already set on line 2",
		"defines:\n  A B: 1":                   ":2: \"A B\" is not the name of a C macro",
		"name: ../x":                           ":1: \"../x\" is not a name",
		"sign: tool":                           ":1: the command does not say where",
		"sign: tool 'a {file}":                 ":1: the command has an unclosed '",
		"patches: q/*.patch":                   ":1: no file matches q/*.patch",
		"wheel:\n  repository: me:pw@host/x":   ":2: this is not a URL that packages can show",
		"nuget:\n  max-package-size: 250":      ":2: \"250\" is not a package size",
		"format: 2\nvariants: []":              ":1: the file has format 2",
	} {
		if _, err := load(t, text); !fault.IsInput(err) || !strings.Contains(err.Error(), FileName+want) {
			t.Errorf("%q: got %v, want an input error with %q", text, err, want)
		}
	}
}

func TestLoadLooksInTheWorkingFolder(t *testing.T) {
	t.Chdir(t.TempDir())
	wantName := func(want string) {
		t.Helper()
		if c, err := Load(""); err != nil || c.Name != want {
			t.Fatalf("got %+v, %v; want the name %s", c, err, want)
		}
	}
	wantName("ggml")
	_, err := Load("other.yaml")
	testkit.WantError(t, err, "other.yaml")
	testkit.Write(t, ".", map[string]string{"ggmlpack.yml": "name: mine"})
	wantName("mine")
	testkit.Write(t, ".", map[string]string{FileName: ""})
	_, err = Load("")
	testkit.WantError(t, err, "keep one")
	if err := os.Remove("ggmlpack.yml"); err != nil {
		t.Fatal(err)
	}
	wantName("ggml")
}
