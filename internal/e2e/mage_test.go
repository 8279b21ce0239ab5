package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"aead.dev/minisign"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestMageDoesTheMainJob(t *testing.T) {
	t.Parallel()
	testkit.Release(t)
	work := t.TempDir()
	mage := filepath.Join(t.TempDir(), "mage")
	run(t, testkit.Root(), "go", "tool", "mage", "-compile", mage).Want(t, 0)
	run(t, work, mage, "-l").Want(t, 0, "release:sign", "test:full", "bench")

	// The configuration keeps this test to the two levels that are cached, whatever this machine has.
	testkit.Write(
		t,
		work,
		map[string]string{"ggmlpack.yaml": "platforms: linux-x64\nbackends: cpu\nlevels: [x64, haswell]\n"},
	)
	run(t, work, mage, "build:host").Want(t, 0, "linux-x64/cpu/x64", "CPU", "reference", "ok")
	must(os.Stat(filepath.Join(work, "dist", "ggml-1.1.1-linux-x64-cpu.tar.gz")))(t)
	run(t, work, mage, "audit:all").Want(t, 0)
	run(t, work, mage, "build:host", "-version=2.5.0", "-out=named", "-jobs=1").Want(t, 0, "ggml-2.5.0-linux-x64-cpu")
	run(t, work, mage, "publish:folder", "-dryrun", "site").Want(t, 2, "put flags after the arguments")
	run(t, work, mage, "publish:folder", "site", "-release=named").Want(t, 0)
	run(t, work, mage, "publish:folder", "site", "-takeover").Want(t, 0, "index.json")
	run(t, work, mage, "release:merge", "joined", "dist", "-dryrun").Want(t, 2, "takes no flag")
	public, secret, err := minisign.GenerateKey(nil)
	must(true, err)(t)
	testkit.Write(
		t,
		work,
		map[string]string{
			"release.key": string(must(secret.MarshalText())(t)),
			"other.yaml":  "platforms: linux-x64\nbackends: cpu\nlevels: sse42\n",
		},
	)
	run(t, work, mage, "release:sign", "-key=release.key").Want(t, 0, "index.json.minisig")
	testkit.Ggmlpack(t, "pick", filepath.Join(work, "dist"), "--pin-key", public.String()).Want(t, 0)
	run(t, work, "env", "GGMLPACK_CONFIG=other.yaml", mage, "build:all", "-dryrun").Want(t, 0, "linux-x64/cpu/sse42")
	run(t, work, "env", "GGMLPACK_JOBS=many", mage, "build:all").Want(t, 2, "GGMLPACK_JOBS")
	run(t, work, mage, "build:cells", "linux-x64/vulcan").Want(t, 2, `did you mean "linux-x64/vulkan"?`)
}
