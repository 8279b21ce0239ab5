package cli

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// bindingRepository is a local repository that git takes for the one at a URL.
type bindingRepository struct {
	t   *testing.T
	dir string
}

func newBindingRepository(t *testing.T, url string) bindingRepository {
	r := bindingRepository{t, t.TempDir()}
	r.git("init", "--quiet")
	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "url."+r.dir+".insteadOf")
	t.Setenv("GIT_CONFIG_VALUE_0", url)
	return r
}

func (r bindingRepository) git(args ...string) {
	identity := []string{"-C", r.dir, "-c", "user.name=test", "-c", "user.email=test@example.com"}
	testkit.Exec(
		r.t,
		exec.CommandContext(r.t.Context(), testkit.Need(r.t, "git"), append(identity, args...)...),
	).Want(
		r.t,
		0,
	)
}

func (r bindingRepository) release(tag, submodule, commit string, files map[string]string) {
	testkit.Write(r.t, r.dir, files)
	r.git("add", ".")
	r.git("update-index", "--add", "--cacheinfo", "160000,"+commit+","+submodule)
	r.git("commit", "--quiet", "-m", tag)
	r.git("tag", tag)
}

// wantInitFor runs init and compares the configuration's binding, source, libraries and library prefix.
func wantInitFor(t *testing.T, binding, want string) *config.Config {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "my app")
	runInit(t, dir, "--for", binding).Want(t, 0)
	c, err := config.Load(filepath.Join(dir, config.FileName))
	if err != nil {
		t.Fatal(err)
	}
	got := fmt.Sprintf("%s %s %v %s", c.Binding, filepath.Base(c.Source), c.Project.Targets(), c.LibraryPrefix)
	if strings.TrimSpace(got) != want || !c.Chooser || c.Project.OpenSSL || c.Version != c.Binding.Version {
		t.Errorf("%s: got %q, want %q, in %+v", binding, got, want, c)
	}
	return c
}

func TestInitForLLamaSharpGoesByItsBinaries(t *testing.T) {
	older := strings.Repeat("a", 40)
	newer := strings.Repeat("b", 40)
	r := newBindingRepository(t, "https://github.com/SciSharp/LLamaSharp.git")
	r.release("0.9.1", "llama.cpp", older, map[string]string{
		"LLama/LLamaSharp.csproj": "<BinaryReleaseId>aaaaaaaaaaaaa_v2</BinaryReleaseId>",
	})
	r.release("v0.27.0", "llama.cpp", older, map[string]string{
		"LLama/LLamaSharp.csproj":          "<BinaryReleaseId>bbbbbbbbbb</BinaryReleaseId>",
		"LLama/LLamaSharp.Runtime.targets": "libmtmd.so",
		"README.md":                        "| " + older + " |\n| " + newer + " |",
	})
	r.git("tag", "v0.28.0-preview")
	wantInitFor(t, "llamasharp", "LLamaSharp@0.27.0 llama.cpp.git#"+newer+" [llama mtmd]")
	wantInitFor(t, "LLamaSharp@v0.9.1", "LLamaSharp@0.9.1 llama.cpp.git#"+older+" [llama]")

	dir := t.TempDir()
	runInit(t, dir, "--for", "LLamaSharp@0.30.0").Want(t, 2, "no tag for that version; the newest are 0.27.0, 0.9.1")
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("a failure left %v", entries)
	}
}

func TestInitForWhisperNetPassesOverTheTagsOfWhisperCpp(t *testing.T) {
	commit := strings.Repeat("c", 40)
	r := newBindingRepository(t, "https://github.com/sandrohanea/whisper.net.git")
	r.release("1.9.1", "whisper.cpp", commit, map[string]string{"readme.md": ""})
	r.git("tag", "v2.0.0")
	wantInitFor(t, "Whisper.NET", "Whisper.net@1.9.1 whisper.cpp.git#"+commit+" [whisper] whisper")
}

func TestInitForRefusesWhatItCannotLookUp(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	for binding, says := range map[string]string{
		"":                          "--for is empty",
		"llama-cpp-pyton":           "did you mean llama-cpp-python",
		"yzma@^1.2":                 "is not one version",
		"node-llama-cpp@../a":       "is not one version",
		"llama_cpp_python == 0.3.1": "comes through pip",
	} {
		runInit(t, t.TempDir(), "--for", binding).Want(t, 2, says)
	}
}

func TestInitForTheRealPackages(t *testing.T) {
	testkit.Full(t)
	for _, client := range []string{"pip", "npm", "go"} {
		testkit.Need(t, client)
	}
	wantInitFor(t, "github.com/hybridgroup/yzma@v1.28.0", "yzma@1.28.0 llama.cpp.git#v0.5.0 [llama mtmd]")
	wantInitFor(t, "node-llama-cpp@3.22.3", "node-llama-cpp@3.22.3 llama.cpp-for-3.22.3 []")
	c := wantInitFor(t, "llama-cpp-python==0.3.36", "llama-cpp-python@0.3.36 llama.cpp-for-0.3.36 [llama mtmd]")
	if commit := c.Project.Stated.Commit; commit != "0c1e57098bba43ac29e6e3b677cdceebdd22334f" {
		t.Errorf("the commit is %q", commit)
	}
}
