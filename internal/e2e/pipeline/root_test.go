//go:build linux && amd64

package pipeline

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func output(t *testing.T, program string, args ...string) string {
	t.Helper()
	return strings.TrimSpace(
		testkit.Exec(t, exec.CommandContext(t.Context(), testkit.Need(t, program), args...)).Want(t, 0).Stdout,
	)
}

// root is bubblewrap's description of a machine that has glibc, a shell, a few of its tools and this one's network.
type root struct {
	*testing.T
	arguments, env []string
	// work is the folder that commands run in, and cache is ggmlpack's.
	work, temp, cache string
	bound             map[string]bool
}

// newRoot links the named areas of the user's cache into the machine's own.
func newRoot(t *testing.T, areas ...string) *root {
	t.Helper()
	testkit.Unshare(t)
	dir := t.TempDir()
	r := &root{T: t, work: filepath.Join(dir, "work"), temp: filepath.Join(dir, "temp"), bound: map[string]bool{}}
	r.cache = filepath.Join(r.temp, "ggmlpack")
	testkit.Write(t, dir, map[string]string{"work/.keep": "", "home/.keep": "", "temp/ggmlpack/.keep": ""})
	r.arguments = append(
		strings.Fields("--die-with-parent --dev /dev --proc /proc --tmpfs /tmp --ro-bind /sys /sys --symlink usr/bin /bin"),
		"--chdir",
		r.work,
	)
	r.share(dir)
	// The other variables stay, as they say how to reach the package servers.
	r.env = append(os.Environ(), "PATH=/usr/bin", "HOME="+dir+"/home", "TMPDIR=/tmp",
		fsutil.CacheVariable+"="+r.cache, "MAMBA_EXE=", "CONDA_EXE=", "CC=", "CXX=")
	for path := range strings.FieldsSeq("/etc/hosts /etc/resolv.conf /etc/passwd /etc/ssl /etc/pip.conf /usr/share/ca-certificates /usr/local/share/ca-certificates") {
		r.add(path, path)
	}
	for name := range strings.FieldsSeq("libdl.so.2 libm.so.6 libpthread.so.0 libresolv.so.2 librt.so.1 libutil.so.1 libgcc_s.so.1") {
		r.add("/lib/x86_64-linux-gnu/"+name, "/lib/x86_64-linux-gnu/"+name)
	}
	r.install("sh", "bash", "env", "cat", "cp", "cut", "ln", "mkdir", "rm", "uname")
	usual, err := fsutil.CacheRoot()
	check(t, err)
	for _, area := range areas {
		r.share(filepath.Join(usual, area))
		check(t, os.Symlink(filepath.Join(usual, area), filepath.Join(r.cache, area)))
	}
	return r
}

func (r *root) share(dir string) {
	check(r.T, os.MkdirAll(dir, 0o755))
	r.arguments = append(r.arguments, "--bind", dir, dir)
}

func (r *root) add(from, to string) {
	if !r.bound[to] {
		r.bound[to], r.arguments = true, append(r.arguments, "--ro-bind-try", from, to)
	}
}

var libraryPath = regexp.MustCompile(`(/\S+) \(0x`)

func (r *root) addLibrariesOf(files ...string) {
	listed := testkit.Exec(r, exec.CommandContext(r.Context(), testkit.Need(r, "ldd"), files...))
	for _, match := range libraryPath.FindAllStringSubmatch(listed.Stdout, -1) {
		r.add(match[1], match[1])
	}
}

// install puts programs of this machine on the root's PATH.
func (r *root) install(programs ...string) {
	var paths []string
	for _, program := range programs {
		paths = append(paths, testkit.Need(r, program))
		r.add(paths[len(paths)-1], "/usr/bin/"+filepath.Base(program))
	}
	r.addLibrariesOf(paths...)
}

func (r *root) link(target, name string) {
	r.arguments = append(r.arguments, "--symlink", target, "/usr/bin/"+name)
}

// installPython brings the interpreter, its library and pip.
func (r *root) installPython() {
	const where = `import sys, sysconfig, pip, os
print(os.path.realpath(sys.executable), sysconfig.get_path("stdlib"), os.path.dirname(pip.__file__), sep="\n")`
	paths := strings.Split(output(r.T, "python3", "-c", where), "\n")
	for _, path := range paths {
		r.add(path, path)
	}
	modules, _ := filepath.Glob(filepath.Join(paths[1], "lib-dynload", "*.so"))
	r.addLibrariesOf(append(modules, paths[0])...)
	r.link(paths[0], "python3")
}

// run runs a script as GitHub's `shell: bash` does.
func (r *root) run(script string, variables ...string) testkit.Result {
	r.Helper()
	cmd := exec.CommandContext(
		r.Context(),
		testkit.Need(r, "bwrap"),
		append(slices.Clone(r.arguments), "/bin/bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", script)...)
	cmd.Env = slices.Concat(r.env, variables)
	result := testkit.Exec(r, cmd)
	result.Args = []string{script}
	return result
}
