package loader_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

// withChooser builds the cells with the chooser into a release, which may hold stand-in backends already.
func withChooser(t testing.TB, release string, args ...string) string {
	t.Helper()
	config := filepath.Join(testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": "chooser: true\n"}),
		"ggmlpack.yaml")
	testkit.Release(t, append(args, "--config", config, "--out", release)...)
	return release
}

var chooserKit struct {
	sync.Once
	done bool
}

// app is an application that lies apart from its folder of ggml, which has the chooser and every stand-in backend.
type app struct {
	machine
	release, dir string
}

func newApp(t testing.TB, cuda, vulkan string) app {
	t.Helper()
	m := newMachine(t, cuda, vulkan)
	a := app{m, m.path("chooser"), m.path("app", "ggml")}
	chooserKit.Do(func() {
		must(t, os.CopyFS(a.release, os.DirFS(m.gpuRelease())))
		withChooser(t, a.release, "linux-x64/cpu/x64", "linux-x64/cpu/haswell")
		testkit.Ggmlpack(t, "install", a.release, a.dir, "--all").Want(t, 0)
		stockProgram(t, m.path("programs", "stock"), a.dir)
		steps, err := os.ReadFile(filepath.Join("testdata", "steps.c"))
		must(t, err)
		testkit.Compile(t, "gcc", m.path("programs", "steps"), string(steps), "-pthread",
			"-I"+filepath.Join(a.dir, "include"), "-L"+a.dir, "-Wl,-rpath-link,"+a.dir, "-lggml", "-lggml-base")
		chooserKit.done = true
	})
	testkit.Only(t, chooserKit.done, "the first test that needed the chooser says why there is none")
	return a
}

// reinstalled returns the application with a folder of its own, which the test may change.
func (a app) reinstalled(flags ...string) app {
	a.dir = filepath.Join(a.t.TempDir(), `my "ggml" <é😀>`)
	testkit.Ggmlpack(a.t, append([]string{"install", a.release, a.dir, "--all"}, flags...)...).Want(a.t, 0)
	return a
}

func (a app) command(program string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(a.t.Context(), a.path("programs", program), args...)
	cmd.Env = append(os.Environ(), "LD_LIBRARY_PATH="+a.dir+":"+os.Getenv("LD_LIBRARY_PATH"))
	return cmd
}

// stock runs the program that knows nothing of ggmlpack.
func (a app) stock(env ...string) testkit.Result {
	a.t.Helper()
	cmd := a.command("stock")
	cmd.Env = append(cmd.Env, env...)
	return testkit.Exec(a.t, cmd)
}

// steps runs testdata/steps.c.
func (a app) steps(steps ...string) testkit.Result {
	a.t.Helper()
	return testkit.Exec(a.t, a.command("steps", steps...))
}

type planReply struct {
	loader.Plan
	Error string
}

func decodePlan(t testing.TB, text string) (plan planReply) {
	t.Helper()
	if err := json.Unmarshal([]byte(text), &plan); err != nil {
		t.Fatalf("%v in %s", err, text)
	}
	return plan
}
