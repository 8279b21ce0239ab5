package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAReleaseGoesOutOnlyIfItsCommandWorks(t *testing.T) {
	needLockedTools(t)
	dist := testkit.Release(t)
	dir := t.TempDir()
	site := filepath.Join(dir, "site")
	with := func(smoke string, args ...string) testkit.Result {
		testkit.Write(t, dir, map[string]string{"ggmlpack.yaml": "smoke: " + smoke})
		return run(t, dir, testkit.Binary(t), args...)
	}
	for smoke, says := range map[string]string{
		`{run: echo Lyon, expect: Paris}`:                      `did not print "Paris"`,
		`{run: [sh, -c, "echo Paris; exit 3"], expect: Paris}`: "exit status 3",
		`{run: sleep 600, timeout: 1s}`:                        "did not end within 1s",
		`{run: [yes, "> "]}`:                                   "printed more than 256 MiB",
		`{run: no-such-program}`:                               "cannot run no-such-program",
	} {
		with(smoke, "publish", dist, site).Want(t, 1, "linux-x64/cpu", says)
	}
	with("{run: 'false'}", "pack", dist, "--out", site).Want(t, 1)
	if _, err := os.Stat(site); err == nil {
		t.Error("a release that failed was written")
	}

	const works = `{run: [sh, -c, 'echo $GGML_BACKEND_PATH | tee -a runs'], expect: libggml-cpu-}`
	with(works, "smoke", dist).Want(t, 0, "ok", "on this machine")
	with(works, "publish", dist, site).Want(t, 0, "on this machine", "index.json")
	if runs := string(must(os.ReadFile(filepath.Join(dir, "runs")))(t)); strings.Count(runs, "\n") != 2 {
		t.Errorf("an earlier pass was trusted:\n%s", runs)
	}
}

func TestASmokeCommandNeitherGetsNorShowsSecrets(t *testing.T) {
	needLockedTools(t)
	dist := testkit.Release(t)
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"ggmlpack.yaml": `smoke: {run: [sh, -c, 'echo "[$TWINE_PASSWORD$ACME_TOKEN] [$HF_TOKEN]"; exit 1']}`,
	})
	run(t, dir, "env", "TWINE_PASSWORD=made-up-1", "ACME_TOKEN=made-up-2", "HF_TOKEN=made-up-3",
		"GGMLPACK_KEEP_ENV=HF_TOKEN", testkit.Binary(t), "publish", dist, "site").Want(t, 1, "[] [***]")
}

func TestBundlesThatCannotRunHereAreListed(t *testing.T) {
	dist := standin.Release(t,
		standin.Spec{Platforms: []matrix.Platform{matrix.WinX64}, Backends: []matrix.Backend{matrix.Vulkan}})
	dir := testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": "smoke: {run: 'false', cells: '*/vulkan'}"})
	run(t, dir, testkit.Binary(t), "smoke", dist).Want(t, 1, "win-x64/vulkan", "not-run")
	run(t, dir, testkit.Binary(t), "publish", dist, "site").Want(t, 1, "could run in no bundle", "--no-smoke")
	run(t, dir, testkit.Binary(t), "pack", dist).Want(t, 0, "not-run")
	testkit.Write(t, dir, map[string]string{"ggmlpack.yaml": "smoke: {run: 'false', cells: '*/vulkan', optional: true}"})
	run(t, dir, testkit.Binary(t), "publish", dist, "site").Want(t, 0, "not-run", "on a win-x64 machine")
}
