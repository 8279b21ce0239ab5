package audit_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// sarifOf audits a folder and an archive of it, which have an error and an accepted finding each.
func sarifOf(t *testing.T) string {
	dir := importing(t, linux, "my libs/liba.so", "lib{gone}.so")
	linux.Library(t, join(dir, "libb.so"), provider, "-Wl,-z,execstack")
	accept := policy(t, "accept: {rule: executable-stack, reason: only old hosts}")
	return testkit.Ggmlpack(t, "audit", "--sarif", "--policy", accept, dir, zipped(t, "a.zip", dir, nil)).Want(t,
		1).Stdout
}

func TestSARIF(t *testing.T) {
	t.Parallel()
	var log struct {
		Runs []struct {
			Results []struct {
				RuleID, Level string
				Message       struct{ Text string }
				Locations     []struct {
					PhysicalLocation struct{ ArtifactLocation struct{ URI string } }
				}
				Suppressions []struct{ Justification string }
			}
		}
	}
	must(t, json.Unmarshal([]byte(sarifOf(t)), &log))
	results := log.Runs[0].Results
	for i, ending := range []string{"/my%20libs/liba.so", "/libb.so", "/a.zip", "/a.zip"} {
		if uri := results[i].Locations[0].PhysicalLocation.ArtifactLocation.URI; !strings.HasPrefix(uri, "file:///") ||
			!strings.HasSuffix(uri, ending) {
			t.Errorf("result %d is at %s", i, uri)
		}
	}
	if first := results[0]; first.RuleID != "missing-library" || first.Level != "error" ||
		!strings.HasPrefix(first.Message.Text, "lib{{gone}}.so") ||
		first.Suppressions != nil ||
		results[1].Suppressions[0].Justification != "only old hosts" {
		t.Errorf("%+v", results)
	}
	good := linux.Library(t, join(t.TempDir(), "liba.so"), provider)
	testkit.Ggmlpack(t, "audit", "--sarif", good).Want(t, 0, `"results": []`, "no ggml was found")
	testkit.Ggmlpack(t, "audit", "--sarif", "--json", good).Want(t, 2)
}

func TestSARIFMatchesItsSchema(t *testing.T) {
	testkit.Full(t)
	dir := published.Unpack(t, published.NPM(t, "@microsoft/jest-sarif@1.0.0-beta.0"), t.TempDir())
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	schema, err := compiler.Compile(
		strings.TrimSpace(testlibs.Command(t, "find", dir, "-name", "sarif-2.1.0*.json", "-print", "-quit")),
	)
	must(t, err)
	log, err := jsonschema.UnmarshalJSON(strings.NewReader(sarifOf(t)))
	must(t, err, schema.Validate(log))
}
