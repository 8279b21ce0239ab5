package sbom_test

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release/sbom"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
)

func decode(t *testing.T, data []byte) any {
	t.Helper()
	value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
	if err != nil {
		t.Fatal(err)
	}
	return value
}

// schema compiles CycloneDX's own schema, which its Go module carries.
func schema(t *testing.T) *jsonschema.Schema {
	t.Helper()
	module := testkit.Exec(
		t,
		exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/CycloneDX/cyclonedx-go"),
	).Want(t,
		0).Stdout
	const base = "http://cyclonedx.org/schema/"
	compiler := jsonschema.NewCompiler()
	for _, name := range []string{"bom-1.6.schema", "spdx.schema", "jsf-0.82.schema"} {
		found, _ := filepath.Glob(filepath.Join(strings.TrimSpace(module), "schema", name+"*.json"))
		if len(found) != 1 {
			t.Fatalf("%s is not in %s", name, module)
		}
		data, _ := os.ReadFile(found[0])
		if err := compiler.AddResource(base+name+".json", decode(t, data)); err != nil {
			t.Fatal(err)
		}
	}
	return compiler.MustCompile(base + "bom-1.6.schema.json")
}

func TestTheDocumentIsValidAndTellsHowTheBundleWasMade(t *testing.T) {
	index := standin.Open(t,
		standin.Release(t, standin.Spec{Backends: []matrix.Backend{matrix.Vulkan}, Runtime: 10}), publish.Options{}).Index
	index.Parts[0].Components = []bundles.Component{
		{Name: "libgomp", Version: "15", License: "GPL-3.0-only WITH GCC-exception-3.1"},
		{Name: "nameless"},
		{
			Name:     "yarn",
			License:  "MIT",
			PURL:     "pkg:github/jquesnelle/yarn",
			Embedded: true,
		},
		{Name: "blas", License: "Acme's Simplified License"},
	}
	index.GGML.Commit = strings.Repeat("b", 40)
	index.Project = bundles.Project{Name: "llama.cpp", Version: "0.5.0", Commit: "c0ffee"}
	index.Parts = append(
		index.Parts,
		bundles.Part{ID: "project", Kind: bundles.KindProject, Components: []bundles.Component{
			{Name: "llama.cpp", Version: "0.5.0", License: "MIT", PURL: "pkg:github/ggml-org/llama.cpp@v0.5.0"},
			{Name: "cpp-httplib", Version: "0.58.0", PURL: "pkg:github/yhirose/cpp-httplib@v0.58.0"},
		}},
	)
	index.Bundles[1].Parts = append(index.Bundles[1].Parts, "project")
	built, err := sbom.For(index, index.Bundles[1])
	if err != nil {
		t.Fatal(err)
	}
	for _, fact := range []string{index.GGML.SHA256, index.GGML.Commit, "ggmlpack:toolchain:gcc", "ggmlpack:option:GGML_BACKEND_DL", "vendor-vulkan", "LicenseRef-Vendor", index.Parts[0].Files[0].SHA256,
		`"id": "MIT"`, `"expression": "GPL-3.0-only WITH GCC-exception-3.1"`, `Simplified License"`, `"purl": "pkg:github/jquesnelle/yarn"`, "ggmlpack:linkage",
		"pkg:github/ggml-org/llama.cpp@c0ffee", "cpe:2.3:a:yhirose:cpp-httplib:0.58.0:"} {
		if !bytes.Contains(built, []byte(fact)) {
			t.Errorf("the document lacks %s", fact)
		}
	}
	index.GGML = bundles.Source{Version: "1.1.1"}
	imported, _ := sbom.For(index, index.Bundles[0])
	official := schema(t)
	for _, document := range [][]byte{built, imported} {
		if err := official.Validate(decode(t, document)); err != nil {
			t.Error(err)
		}
	}
	if official.Validate(decode(t, bytes.Replace(built, []byte(`"library"`), []byte(`"no such type"`), 1))) == nil {
		t.Error("the schema accepts a wrong document")
	}
}
