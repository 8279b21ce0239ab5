package yamlfile_test

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/config/yamlfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

type rule struct {
	yamlfile.Position
	Name string `yaml:"name" required:"true"`
	Why  string `yaml:"why"`
}

type sample struct {
	Format  int               `yaml:"format" newest:"1"`
	Text    string            `yaml:"some-text"`
	Mode    string            `yaml:"mode" enum:"locked,system"`
	Strict  bool              `yaml:"strict"`
	Words   []string          `yaml:"words" split:","`
	Options map[string]string `yaml:"options"`
	Rules   []rule            `yaml:"rules"`
}

func read(text string) (s sample, err error) {
	err = yamlfile.Decode("f.yaml", []byte(text), &s)
	return s, err
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	const clean = "some-text: café\noptions:\n  A: 1\nrules:\n  - name: x\n"
	want := sample{
		Text:    "café",
		Options: map[string]string{"A": "1"},
		Rules:   []rule{{Position: yamlfile.Position{File: "f.yaml", Line: 5}, Name: "x"}},
	}
	encoded := func(e encoding.Encoding) string {
		text, _ := e.NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
		return text
	}
	for name, text := range map[string]string{
		"clean": clean, "BOM and CRLF": encoded(unicode.UTF8BOM), "Windows-1252": encoded(charmap.Windows1252),
		"UTF-16":    encoded(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)),
		"UTF-16 BE": encoded(unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)),
		"CR":        strings.ReplaceAll(clean, "\n", "\r"), "tabs": strings.ReplaceAll(clean, "  ", "\t"),
		"no-break spaces": strings.ReplaceAll(clean, " ", "\u00a0"), "fence": clean + "```\n", "end marker": clean + "---\n",
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v, %v", name, got, err)
		}
	}
}

func TestValuesReadAsMeant(t *testing.T) {
	for text, want := range map[string]sample{
		"":                                  {},
		"# nothing\n":                       {},
		"---\n":                             {},
		"words:\noptions: ~\nformat: 1.0":   {Format: 1},
		"some-text: 12.10":                  {Text: "12.10"},
		"SomeText: 0x10":                    {Text: "0x10"},
		"SOME_TEXT: !!str 010":              {Text: "010"},
		"some-text: [1e3]":                  {Text: "1e3"},
		"some-text: >=0.24 <1 # why":        {Text: ">=0.24 <1"},
		"some-text: >1":                     {Text: ">1"},
		"some-text: >\n  a\n  b\n":          {Text: "a b"},
		"some-text: |\n  - *.dll\n  a: >=1": {Text: "- *.dll\na: >=1"},
		"some-text: “x”":                    {Text: "x"},
		"some-text: a#b":                    {Text: "a#b"},
		"mode: System\nstrict: Yes":         {Mode: "system", Strict: true},
		"words: one":                        {Words: []string{"one"}},
		"words: one, two":                   {Words: []string{"one", "two"}},
		"words: [*/cuda*, {file}]":          {Words: []string{"*/cuda*", "{file}"}},
		"words:\n- */cpu\n- *":              {Words: []string{"*/cpu", "*"}},
		"x-w: &w [a, b]\nwords: [*w, c]":    {Words: []string{"a", "b", "c"}},
		"options: {A: ON, B: off, C: True}": {Options: map[string]string{"A": "ON", "B": "off", "C": "True"}},
		"options:\n- A=1\n- B: 2":           {Options: map[string]string{"A": "1", "B": "2"}},
		`{"$schema": "s", "words": ["a"]}`:  {Words: []string{"a"}},
		"%YAML 1.2\n---\nstrict: on":        {Strict: true},
		"x-a: &a {A: 1, B: 1}\noptions:\n  <<: [*a, {C: 3}]\n  B: 2": {Options: map[string]string{"A": "1", "B": "2", "C": "3"}},
	} {
		if got, err := read(text); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q: got %+v, %v; want %+v", text, got, err, want)
		}
	}
}

func TestMistakesNameLineAndRemedy(t *testing.T) {
	bomb := []byte("x-0: &a0 [x, x]\n")
	for i := range 40 {
		bomb = fmt.Appendf(bomb, "x-%d: &a%[1]d [*a%d, *a%[2]d]\n", i+1, i)
	}
	for text, want := range map[string]string{
		"\r\n\r\nwrods: a\r\n":              `f.yaml:3: unknown key "wrods"; did you mean "words"?`,
		"# a\n\nmode: sytem":                `f.yaml:3: unknown mode "sytem"; did you mean "system"?`,
		"rules:\n- name: a\n  wy: b":        `f.yaml:3: unknown key "wy"; did you mean "why"?`,
		"words: a\nWords: b":                "f.yaml:2: words is already set on line 1",
		"options:\n  A: 1\n  A: 2":          "f.yaml:3: A is already set on line 2",
		"rules:\n- name: a\n- why: b":       `f.yaml:3: rules needs the key "name"`,
		"new-key: 1\nformat: 2":             "f.yaml:2: the file has format 2, and this ggmlpack reads up to 1; install a newer",
		"format: one":                       `f.yaml:1: format is "one"; write 1`,
		"strict: maybe":                     "f.yaml:1: strict takes true or false",
		"some-text: [a, b]":                 "f.yaml:1: some-text takes a single value, not a list",
		"options: 3":                        "f.yaml:1: options takes `name: value` lines",
		"- a":                               "f.yaml:1: the file takes `key: value` lines, not a list",
		"words: *nope":                      "f.yaml:1: no anchor &nope",
		"words: &a [*a]":                    "f.yaml:1: no anchor &a",
		"words: a\n---\nwords: b":           "f.yaml:3: a second document",
		"options:\n  A: 1\n\tB: 2":          "indent with spaces",
		"words: a\nsome-text: \"C:\\data\"": "single quotes",
		"words: [a\nmode: locked":           "f.yaml:",
		"\x7fELF\x00\x00":                   "not a text file",
		string(bomb) + "words: *a40":        "use fewer aliases",
	} {
		_, err := read(text)
		if !fault.IsInput(err) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "\n") {
			t.Errorf("%q: got %v, want one input error with %q", text, err, want)
		}
	}
	_, err := read("mod: a\nstrict: b")
	testkit.WantError(t, err, "f.yaml:1:", "f.yaml:2:")
}

func TestFilesThatWouldFillTheMemoryAreRefused(t *testing.T) {
	long := strings.Repeat("a", 100_000)
	for text, want := range map[string]string{
		"x-a: " + strings.Repeat("[", 10_000):                               "nest more than 32 deep",
		"x-a: " + strings.Repeat("{a: ", 10_000):                            "nest more than 32 deep",
		strings.Repeat("- ", 10_000):                                        "nest more than 32 deep",
		strings.Repeat("? ", 10_000):                                        "nest more than 32 deep",
		"x-" + long + ": [a, b]":                                            "longer than 1024 bytes",
		"x-a: [" + strings.Repeat("a,", yamlfile.MaxValues) + "]":           "more than 100000 values",
		"x-a: &a " + long + "\nwords: [" + strings.Repeat("*a,", 200) + "]": "use fewer aliases",
	} {
		_, err := read(text)
		testkit.WantError(t, err, "f.yaml:1:", want)
	}
	_, err := read(strings.Repeat("x-a: 1\n", yamlfile.MaxKeys+1))
	testkit.WantError(t, err, "f.yaml:5001:", "more than 5000 keys")
	if _, err := read("rules:\n" + strings.Repeat("- name: a\n  why: b\n", yamlfile.MaxKeys+1)); err != nil {
		t.Errorf("a long list of small maps: %v", err)
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(
		"x-a: &a {name: 1}\nrules:\n  - <<: *a\n    why: !!str >\n      b\nwords: [a, {file}]\noptions:\n  ? a\n  : b\n",
	)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := read(text); err != nil && (!fault.IsInput(err) || !strings.HasPrefix(err.Error(), "f.yaml:")) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
