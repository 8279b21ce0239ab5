//go:build linux && amd64

package cli_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// inFolderWithRelease makes the working folder one that holds a real release in dist, and a library that cannot load.
func inFolderWithRelease(t *testing.T) {
	t.Helper()
	dist := testkit.Release(t)
	t.Chdir(filepath.Dir(dist))
	gone := testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), "libgone.so"), "void f(void) {}", "-shared",
		"-Wl,-soname,libgone.so")
	testkit.Compile(t, "gcc", "broken/libbroken.so", "void f(void); void g(void) { f(); }", "-shared", "-fPIC", gone)
}

func typed(t *testing.T, line string) testkit.Result {
	t.Helper()
	return testkit.Ggmlpack(t, strings.Fields(line)...)
}

func TestOutputThatCannotBeWrittenIsAFailure(t *testing.T) {
	inFolderWithRelease(t)
	for _, line := range []string{
		"--help", "--version", "completion bash", "host", "host --json", "audit dist", "audit broken", "why /bin/sh", "matrix linux-x64/cpu/x64",
		"matrix linux-x64/cpu/x64 --github", "doctor linux-x64/cpu", "build linux-x64/cpu/x64 --dry-run", "init new", "pick dist", "devices dist",
		"install dist lib", "pack dist", "publish dist site", "merge joined dist", "cache prune --dry-run",
	} {
		cmd := exec.CommandContext(t.Context(), "sh", "-c", `exec "$0" `+line+" >/dev/full", testkit.Binary(t))
		t.Run(line, func(t *testing.T) { testkit.Exec(t, cmd).Want(t, 1, "no space left") })
	}
}

func TestEveryFailureUnderJSONIsOneDocumentWithAnError(t *testing.T) {
	inFolderWithRelease(t)
	for line, want := range map[string]struct {
		status     int
		says, also string
	}{
		"nosuch --json":                          {2, "unknown command", ""},
		"build --nosuch --json":                  {2, "unknown flag", ""},
		"build -j many --json=true":              {2, "invalid argument", ""},
		"--json audit":                           {2, "at least 1", ""},
		"cache --json":                           {2, "cache prune", ""},
		"audit a --diff --tree --json":           {2, "diff", ""},
		"build linux-x64/vulcan --json":          {2, "did you mean", ""},
		"matrix --github nosuch --json":          {2, "nosuch", ""},
		"publish nosuch site --json":             {2, "nosuch", ""},
		"exec dist --json --device nosuch -- sh": {2, "nosuch", ""},
		"audit broken --json":                    {1, "error", "findings"},
		"why broken/libbroken.so --json":         {1, "error", "findings"},
		"check dist --require-gpu --json":        {1, "GPU", "rejected"},
	} {
		t.Run(line, func(t *testing.T) {
			stdout := typed(t, line).Want(t, want.status).Stdout
			var keys map[string]any
			err := json.Unmarshal([]byte(stdout), &keys)
			message, _ := keys["error"].(string)
			if _, kept := keys[want.also]; err != nil || !strings.Contains(message, want.says) || want.also != "" && !kept {
				t.Errorf("%v in %q", err, stdout)
			}
		})
	}
	if stdout := typed(t, "exec --nosuch dist -- sh --json").Want(t, 2).Stdout; stdout != "" {
		t.Errorf("the program's --json was taken for ours: %s", stdout)
	}
}

func TestNoFlagIsIgnoredInSilence(t *testing.T) {
	inFolderWithRelease(t)
	const build = "build linux-x64/cpu/x64 --dry-run "
	for line, want := range map[string]struct {
		status int
		says   string
	}{
		build + "-j -1":                                    {2, "--jobs is -1"},
		build + "--cache-from foo":                         {2, "shared cache"},
		build + "--cache-to foo":                           {2, "shared cache"},
		build + "--out=":                                   {2, "--out is empty"},
		build + "--explain":                                {0, "nothing to compile"},
		build + "--verify --explain":                       {0, "--explain has no effect"},
		"import broken --cell linux-x64/cpu --out=":        {2, "--out is empty"},
		"doctor linux-x64/cpu --ggml nosuch":               {0, "--ggml has no effect"},
		"cache prune --dry-run --unused -1h":               {2, "--unused is -1h"},
		"check dist --runner nosuch":                       {2, "--runner has no effect"},
		"check dist --sysroot nosuch":                      {2, "--sysroot has no effect"},
		"check dist --platform win-x64 --require-gpu":      {2, "--require-gpu has no effect"},
		"install dist lib --all --require-gpu":             {2, "--require-gpu has no effect"},
		"install dist lib --all --prefer cpu":              {0, "--prefer has no effect"},
		"install dist lib --layout llamasharp --variant a": {2, "--variant has no effect"},
		"install dist lib --platform linux-x64":            {0, "x64, haswell"},
		"help nosuch":                                      {2, "unknown command"},
		"completion nosuch":                                {2, "unknown command"},
	} {
		t.Run(line, func(t *testing.T) { typed(t, line).Want(t, want.status, want.says) })
	}
	t.Setenv("GGMLPACK_JOBS", "many")
	typed(t, build).Want(t, 2, "GGMLPACK_JOBS")
}

func TestSomebodyElsesFileIsNotReplaced(t *testing.T) {
	inFolderWithRelease(t)
	// No package client can be reached, so a lock that goes ahead fails with another message.
	t.Setenv("PATH", "")
	const text = `{"format": 1, "mine": true}`
	for line, want := range map[string]struct{ file, says string }{
		"lock cmake --out a.json": {"a.json", "not a lock file"},
		"init b":                  {"b/ggmlpack.yaml", "already exists"},
		"init c":                  {"c", "not a directory"},
		"merge d dist":            {"d/index.json", "index.json"},
	} {
		t.Run(line, func(t *testing.T) {
			testkit.Write(t, ".", map[string]string{want.file: text})
			typed(t, line).Want(t, 2, want.says)
			if data, err := os.ReadFile(want.file); string(data) != text {
				t.Errorf("%s now holds %q (%v)", want.file, data, err)
			}
		})
	}
}
