// Package testkit holds what the tests of several packages share.
package testkit

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// Write creates the named files under dir, and returns dir.
func Write(t testing.TB, dir string, files map[string]string) string {
	t.Helper()
	for name, content := range files {
		path := filepath.Join(dir, filepath.FromSlash(name))
		err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(content), 0o644))
		if err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

// Compile builds C source into out with the given compiler, such as "gcc" or "x86_64-w64-mingw32-gcc", and returns out.
// A compiler whose name holds "++" reads the source as C++.
func Compile(t testing.TB, compiler, out, source string, flags ...string) string {
	t.Helper()
	language := "c"
	if strings.Contains(compiler, "++") {
		language = "c++"
	}
	if err := os.MkdirAll(filepath.Dir(out), 0o755); err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(
		t.Context(), Need(t, compiler), append([]string{"-o", out, "-x", language, "-", "-x", "none"}, flags...)...,
	)
	cmd.Stdin = strings.NewReader(source)
	Exec(t, cmd).Want(t, 0)
	return out
}

// Result is how a program ended.
type Result struct {
	Args           []string
	Stdout, Stderr string
	Status         int
}

// Exec runs cmd to its end.
func Exec(t testing.TB, cmd *exec.Cmd) Result {
	t.Helper()
	var stdout, stderr bytes.Buffer
	cmd.Stdout = &stdout
	cmd.Stderr = &stderr
	if err := cmd.Run(); err != nil && cmd.ProcessState == nil {
		t.Fatal(err)
	}
	return Result{Args: cmd.Args, Stdout: stdout.String(), Stderr: stderr.String(), Status: cmd.ProcessState.ExitCode()}
}

// Want fails the test unless the program ended with status and printed each of the texts, on either stream.
func (r Result) Want(t testing.TB, status int, texts ...string) Result {
	t.Helper()
	if r.Status != status {
		t.Fatalf("%q: exit status %d, want %d\n%s%s", r.Args, r.Status, status, r.Stdout, r.Stderr)
	}
	for _, text := range texts {
		if !strings.Contains(r.Stdout+r.Stderr, text) {
			t.Fatalf("%q did not print %q:\n%s%s", r.Args, text, r.Stdout, r.Stderr)
		}
	}
	return r
}

// WantError fails the test unless err's message holds each of the texts.
func WantError(t testing.TB, err error, texts ...string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one that says %q", texts)
	}
	for _, text := range texts {
		if !strings.Contains(err.Error(), text) {
			t.Fatalf("the error does not say %q: %v", text, err)
		}
	}
}
