package config

import (
	"bytes"
	"encoding/json"
	"flag"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

var update = flag.Bool("update", false, "rewrite schema/ggmlpack.schema.json")

func repositoryFile(t *testing.T, name string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(testkit.Root(), name))
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestPublishedSchemaIsCurrent(t *testing.T) {
	const name = "schema/ggmlpack.schema.json"
	if *update {
		testkit.Write(t, testkit.Root(), map[string]string{name: string(Schema())})
	}
	if repositoryFile(t, name) != string(Schema()) {
		t.Errorf("%s is stale; run `go test ./internal/config -update`", name)
	}
}

func TestSchemaAndReaderAgree(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile(filepath.Join(testkit.Root(), "schema", "ggmlpack.schema.json"))
	if err != nil {
		t.Fatal(err)
	}
	data, err := starterFor(nil)
	if err != nil {
		t.Fatal(err)
	}
	fresh, err := data.text()
	if err != nil {
		t.Fatal(err)
	}
	uncommented := regexp.MustCompile(`(?m)^# (?:yaml-language-server.*)?`).ReplaceAllString(fresh, "")
	samples := map[string]bool{
		repositoryFile(t, "internal/config/testdata/format-1.yaml"): true, fresh: true, uncommented: true,
		"backends: cpu\ndefines: {FLAG: null}\nx-mine: 1": true,
		"backend: cpu": false, "format: 2": false, "toolchain: mine": false, "exclude: [{cells: win-x64}]": false,
		"gpu-targets: {vulkan: 1}": false, "nuget: {prefx: A}": false, "levels: {a: b}": false,
	}
	for _, example := range regexp.MustCompile("(?s)```yaml\n(.*?)```").FindAllStringSubmatch(repositoryFile(t, "docs/configuration.md"), -1) {
		samples[example[1]] = true
	}
	for text, valid := range samples {
		asJSON, err := yaml.YAMLToJSON([]byte(text))
		if err != nil {
			t.Fatal(err)
		}
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(asJSON))
		if err != nil {
			t.Fatal(err)
		}
		_, readerSays := load(t, text)
		if schemaSays := schema.Validate(value); (schemaSays == nil) != valid || (readerSays == nil) != valid {
			t.Errorf("%s\nshould be valid: %t\nschema: %v\nreader: %v", text, valid, schemaSays, readerSays)
		}
	}
}

func TestEveryKeyIsDocumented(t *testing.T) {
	var schema struct {
		Properties map[string]struct{ Properties map[string]any }
	}
	if err := json.Unmarshal(Schema(), &schema); err != nil {
		t.Fatal(err)
	}
	manual := repositoryFile(t, "docs/configuration.md")
	for name, key := range schema.Properties {
		if key.Properties == nil && !strings.Contains(manual, "`"+name+"`") {
			t.Errorf("docs/configuration.md lacks %s", name)
		}
		for inner := range key.Properties {
			if !strings.Contains(manual, "`"+name+"."+inner+"`") {
				t.Errorf("docs/configuration.md lacks %s.%s", name, inner)
			}
		}
	}
}
