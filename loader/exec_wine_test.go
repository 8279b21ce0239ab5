package loader_test

import (
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/emulate"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// execUnderWine takes a release with a stand-in for CUDA, and a folder that holds all of its files.
func execUnderWine(t *testing.T, wine *emulate.Machine, from, crowded, cache string) {
	t.Setenv("GOOS", "windows")
	ggmlpack := filepath.Join(t.TempDir(), "ggmlpack.exe")
	goTool(t, testkit.Root(), "build", "-buildvcs=false", "-o", ggmlpack, "./cmd/ggmlpack")
	command := func(backend, program string) *exec.Cmd {
		cmd := wine.Command(t.Context(), "", ggmlpack, "exec", wine.Path(from), "--backend", backend, "--",
			wine.Path(program))
		cmd.Env = append(cmd.Env, "GGMLPACK_CACHE="+wine.Path(cache), "CUDA_STANDIN="+pascal+";"+ada)
		return cmd
	}
	alone := t.TempDir()
	foreign := testkit.Write(t, t.TempDir(), map[string]string{"ggml.dll": "another ggml"})
	for home, runsIn := range map[string]string{alone: wine.Path(alone), crowded: wine.Path(crowded), foreign: `\runs\`} {
		program := testkit.Compile(
			t,
			"x86_64-w64-mingw32-gcc",
			filepath.Join(home, "stock.exe"),
			stockSource+`
#include <stdlib.h>
__attribute__((constructor)) static void where(void) { puts(_pgmptr); }`,
			"-I"+filepath.Join(crowded,
				"include"),
			filepath.Join(crowded, "ggml.dll"),
			filepath.Join(crowded, "ggml-base.dll"),
		)
		testkit.Exec(t, command("cuda", program)).Want(t, 0, runsIn, "best=CUDA0 (Ada) backends=CUDA,CPU, devices=2")
		testkit.Exec(t, command("cpu", program)).Want(t, 0, runsIn, "backends=CPU, devices=1")
	}

	cmd := command("cpu", testkit.Compile(t, "x86_64-w64-mingw32-gcc", filepath.Join(alone, "server.exe"), `
#include <stdio.h>
#include <windows.h>
int main(void) { puts("up"); fflush(stdout); Sleep(100000); }`))
	output, input, err := os.Pipe()
	must(t, err)
	cmd.Stdout = input
	must(t, errors.Join(cmd.Start(), input.Close(), output.SetReadDeadline(time.Now().Add(time.Minute))))
	_, err = output.Read(make([]byte, 4))
	must(t, errors.Join(err, cmd.Process.Kill()))
	if _, err := io.ReadAll(output); err != nil {
		t.Errorf("the server outlived exec: %v", err)
	}
	_, _ = cmd.Wait(), output.Close()
}
