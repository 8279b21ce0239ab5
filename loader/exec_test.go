package loader_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestExecGivesStockGGMLExactlyTheChoice(t *testing.T) {
	m := newMachine(t, hopper+";"+ada, ada+";"+hopper)
	crowded := installAll(t, m.gpuRelease(), "cuda13", "vulkan")
	for place, program := range map[string]string{
		"alone":             stockProgram(t, filepath.Join(t.TempDir(), "stock"), m.installed()),
		"beside everything": stockProgram(t, filepath.Join(crowded, "stock"), crowded, "-Wl,-rpath,$ORIGIN"),
		"with an RPATH":     stockProgram(t, filepath.Join(crowded, "old"), crowded, "-Wl,--disable-new-dtags,-rpath,$ORIGIN"),
	} {
		t.Run(place, func(t *testing.T) {
			t.Chdir(crowded)
			for flag, want := range map[string]string{
				"--backend=auto":        "best=CUDA0 (Hopper) backends=CUDA,CPU, devices=3",
				"--backend=vulkan":      "best=Vulkan0 (Ada) backends=Vulkan,CPU, devices=3",
				"--backend=cpu":         "backends=CPU, devices=1",
				"--device=Vulkan1":      "best=Vulkan0 (Hopper) backends=Vulkan,CPU, devices=2",
				"--device=0000:02:00.0": "best=CUDA0 (Ada) backends=CUDA,CPU, devices=2",
			} {
				testkit.Ggmlpack(t, "exec", m.gpuRelease(), flag, "--", program).Want(t, 0, want)
			}
		})
	}
}

func TestExecPassesOnStatusAndRefusesWhatItCannotGive(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	program := stockProgram(t, filepath.Join(t.TempDir(), "stock"), m.installed())
	testkit.Ggmlpack(t, "exec", m.gpuRelease(), "--", program, "a", "--b", "c d", "e", "f").Want(t, 5)
	testkit.Ggmlpack(
		t,
		"exec",
		m.gpuRelease(),
		"--backend",
		"vulkan",
		"--",
		"sh",
		"-c",
		program+"; kill $$",
	).Want(t, 143,
		"best=Vulkan0")
	testkit.Ggmlpack(t, "exec", m.gpuRelease(), "--device", "cuda:4", "--", program).Want(t, 2, "1 cuda device was found")
	testkit.Ggmlpack(t, "exec", m.gpuRelease(), "--backend", "hip", "--", program).Want(t, 1, "no such bundle")
	other := testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), "libggml.so.99"), "int f(void) { return 0; }",
		"-shared", "-Wl,-soname,libggml.so.99")
	older := testkit.Compile(t, "gcc", other+".app", "int f(void); int main(void) { return f(); }", other,
		"-Wl,-rpath,$ORIGIN")
	testkit.Ggmlpack(t, "exec", m.gpuRelease(), "--", older).Want(t, 2, "links to libggml.so.99")
	testkit.Ggmlpack(t, "exec", m.gpuRelease(), "--", "no-such-program").Want(t, 2, "no-such-program")
	testkit.Ggmlpack(t, "exec", m.gpuRelease(), program).Want(t, 2, "then --")
}

func TestExecKeepsTheProgramsOwnFilesWithinReach(t *testing.T) {
	m := newMachine(t, "", "")
	root := testkit.Write(t, t.TempDir(),
		map[string]string{"bin/settings": "old", "bin/chat.json": "first", "bin/stale": "", "share/model": "weights"})
	program := testkit.Compile(t, "gcc", filepath.Join(root, "bin", "app"), `
#include <libgen.h>
#include <stdlib.h>
#include <unistd.h>
int main(void) {
    char self[4096] = {0};
    return readlink("/proc/self/exe", self, 4095) < 0 || chdir(dirname(self)) ||
        system("cat settings ../share/model && printf result >out && printf new >next && mv next settings &&"
            "mv chat.json chat.json.bak && printf second >chat.json && rm stale");
}`)
	testkit.Ggmlpack(t, "exec", m.cpuRelease(), "--", program).Want(t, 0, "oldweights")
	if _, err := os.Stat(filepath.Join(root, "bin", "stale")); err == nil {
		t.Error("a file that the program deleted is back")
	}
	equal(t, "left in the store", stored(t, "runs/*"), "[]")
	for name, want := range map[string]string{"bin/chat.json.bak": "first", "bin/chat.json": "second", "bin/out": "result", "bin/settings": "new", "share/model": "weights"} {
		got, err := os.ReadFile(filepath.Join(root, name))
		must(t, err)
		equal(t, name, string(got), want)
	}
}

func TestStockGGMLFindsExactlyWhatWasInstalled(t *testing.T) {
	m := newMachine(t, hopper, hopper)
	dir := filepath.Join(t.TempDir(), "my äpp")
	install := func(flags ...string) {
		testkit.Ggmlpack(t, append([]string{"install", m.gpuRelease(), dir}, flags...)...).Want(t, 0)
	}
	install()
	program := stockProgram(t, filepath.Join(dir, "stock"), dir, "-Wl,-rpath,$ORIGIN")
	stock := func() testkit.Result { return testkit.Exec(t, exec.CommandContext(t.Context(), program)) }
	stock().Want(t, 0, "backends=CUDA,CPU, ")
	install("--backend", "vulkan", "--level", "x64")
	stock().Want(t, 0, "backends=Vulkan,CPU, ")
	left, _ := filepath.Glob(filepath.Join(dir, "lib*c[pu][ud]*"))
	equal(t, "levels and CUDA files", left, []string{filepath.Join(dir, "libggml-cpu-x64.so")})
}

func TestNoServerOutlivesExec(t *testing.T) {
	m := newMachine(t, "", "")
	// Under nohup, exec would inherit an ignored SIGHUP and rightly keep it. A signal that is caught is not inherited.
	hangUps := make(chan os.Signal, 1)
	signal.Notify(hangUps, syscall.SIGHUP)
	defer signal.Stop(hangUps)
	for _, sent := range []syscall.Signal{syscall.SIGHUP, syscall.SIGTERM, syscall.SIGKILL} {
		for _, script := range []string{"echo up; exec sleep 100", "(echo up; exec sleep 100); echo a script started it"} {
			cmd := exec.CommandContext(t.Context(), testkit.Binary(t), "exec", m.cpuRelease(), "--", "sh", "-c", script)
			output, input, err := os.Pipe()
			must(t, err)
			cmd.Stdout = input
			must(t, errors.Join(cmd.Start(), input.Close(), output.SetReadDeadline(time.Now().Add(time.Minute))))
			_, err = output.Read(make([]byte, 3))
			must(t, errors.Join(err, cmd.Process.Signal(sent)))
			// The pipe ends when the last process that holds it has.
			if _, err := io.ReadAll(output); err != nil {
				t.Errorf("after %v, %q still runs: %v", sent, script, err)
			}
			_, _ = cmd.Wait(), output.Close()
		}
	}
}
