package config

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestAModelNamedAsTheConfigurationOrItsPolicyIsRefused(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		FileName:     "audit: {policy: model.gguf}",
		"model.gguf": strings.Repeat("a", int(limits.YAML.Bytes)+1),
	})
	for _, name := range []string{FileName, "model.gguf"} {
		_, err := Load(filepath.Join(dir, name))
		testkit.WantError(t, err, "model.gguf", "larger than 1 MiB")
	}
}
