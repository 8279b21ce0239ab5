package bundles_test

import (
	"os"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// The sample holds every key of format 1. It must never be edited.
func sample(t *testing.T) string {
	t.Helper()
	data, err := os.ReadFile("testdata/index-format-1.json")
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

func TestFormat1OpensWhole(t *testing.T) {
	text := sample(t)
	for name, saved := range map[string]string{
		"as written":     text,
		"from Notepad":   "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"with more keys": strings.ReplaceAll(text, `"platform":`, `"later": {"a": [1]}, "platform":`),
	} {
		index, err := bundles.Parse([]byte(saved))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if written, err := index.Marshal(); string(written) != text {
			t.Errorf("%s: something was lost (%v):\n%s", name, err, written)
		}
	}
}

func TestBadIndexesAreRefused(t *testing.T) {
	text := sample(t)
	for _, c := range []struct{ old, new, want string }{
		{`"format": 1`, `"format": 2, "parts": "another shape"`, "format 2, which is newer than this ggmlpack reads (1); upgrade"},
		{`"format": 1`, `"schemaVersion": 2`, "not a ggmlpack index"},
		{text[len(text)/2:], "", "damaged"},
		{`"path": "libggml.so.1"`, `"path": "../libggml.so.1"`, "outside the bundle"},
		{`"path": "libggml.so.1"`, `"path": "C:libggml.so.1"`, "outside the bundle"},
		{`"link": "libggml.so.1"`, `"link": "/etc/passwd"`, "outside its folder"},
		{`"name": "part-`, `"name": "../part-`, "plain file name"},
		{`"id": "linux-x64/core"`, `"id": "other"`, "which is not listed"},
		{`"compiler": "gnu"`, `"compiler": "msvc"`, "has ABI"},
	} {
		_, err := bundles.Parse([]byte(strings.Replace(text, c.old, c.new, 1)))
		testkit.WantError(t, err, c.want)
	}
}
