package harvest

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestLinkName(t *testing.T) {
	for file, want := range map[string]string{
		"libllama.so.0":          "llama",
		"libstable-diffusion.so": "stable-diffusion",
		"libmtmd.0.dylib":        "mtmd",
		"whisper.dll":            "whisper",
		"arm64-v8a/libllama.so":  "llama",
	} {
		if got := linkName(file); got != want {
			t.Errorf("%s gives %q", file, got)
		}
	}
}

func TestAProjectsFileBringsGGMLAndKeepsItsDefinitions(t *testing.T) {
	dir := t.TempDir()
	for _, pc := range []pkgConfig{
		{name: "ggml", version: "1.1.1", definitions: []string{`NOTE="a #1"`}, libraries: []string{"acme-ggml"}},
		{name: "llama", version: "0.5.0", requires: "ggml", libraries: []string{"llama"}},
	} {
		file := pc.file(matrix.LinuxX64)
		testkit.Write(t, dir, map[string]string{file.Path: string(file.Data)})
	}
	testkit.Need(t, "pkg-config")
	cmd := exec.CommandContext(t.Context(), "sh", "-c", `eval "printf '%s|' $(pkg-config --cflags --libs llama)"`)
	cmd.Env = append(os.Environ(), "PKG_CONFIG_PATH="+filepath.Join(dir, "lib", "pkgconfig"))
	testkit.Exec(t, cmd).Want(t, 0, `|-DNOTE="a #1"|`, "|-lllama|", "|-lacme-ggml|")
}
