package toolchains

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// On a machine with no conda client, pixi or Python fetches this one. The lock's hashes still decide what it installs.
const (
	fetchedClient = "micromamba==2.9.0"
	rattler       = "py-rattler==0.28.0"
)

//go:embed fetch_client.py
var fetchClientScript string

// Client returns the path of the first program on this machine that installs conda's packages, or can fetch one
// that does.
func Client() (string, error) {
	// The variables are what shell set-ups leave behind when the client itself is a shell function.
	names := []string{"micromamba", "mamba", "conda", os.Getenv("MAMBA_EXE"), os.Getenv("CONDA_EXE"), "pixi", "uv"}
	for _, name := range names {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	if python := pythonWithPip(); python != "" {
		return python, nil
	}
	return "", errors.New(
		"the locked tools need one of micromamba, mamba, conda, pixi, uv and Python with pip" + installHint(
			func(m packageManager) string { return m.pip },
		),
	)
}

var pythonWithPip = sync.OnceValue(func() string {
	for _, name := range []string{"python3", "python", "py"} {
		path, err := exec.LookPath(name)
		if err == nil && proc.Command(context.Background(), path, "-m", "pip", "--version").Run() == nil {
			return path
		}
	}
	return ""
})

// clientCommand returns how to run a conda client. One that has to be fetched is kept among the toolchains in dir.
func clientCommand(ctx context.Context, dir string) ([]string, error) {
	client, err := Client()
	if err != nil {
		return nil, err
	}
	switch strings.TrimSuffix(filepath.Base(client), ".exe") {
	case "pixi":
		return []string{client, "exec", "--channel", "conda-forge", "--spec", fetchedClient, "--", "micromamba"}, nil
	case "uv":
		return fetchClient(ctx, dir, []string{client, "run", "--no-project", "--with", rattler, "python"}, nil)
	case "python3", "python", "py":
		return fetchClient(ctx, dir, []string{client},
			[]string{client, "-m", "pip", "install", "--no-input", "--only-binary=:all:", rattler, "--target"})
	}
	return []string{client}, nil
}

// fetchClient has py-rattler install micromamba.
// install, given a folder, puts py-rattler there, unless python brings it.
func fetchClient(ctx context.Context, dir string, python, install []string) ([]string, error) {
	set := Set{dir: filepath.Join(dir, "micromamba-"+fsutil.HashBytes([]byte(fetchedClient))[:16])}
	program := filepath.Join(set.Prefix(), "bin", "micromamba")
	if runtime.GOOS == "windows" {
		program = filepath.Join(set.Prefix(), "Library", "bin", "micromamba.exe")
	}
	unlock, err := fsutil.Lock(ctx, set.dir+".lock", nil)
	if err != nil {
		return nil, err
	}
	defer unlock()
	fsutil.MarkUsed(set.dir)
	if set.Installed() && fsutil.Exists(program) {
		return []string{program}, nil
	}
	scratch := set.packagesDir()
	defer os.RemoveAll(scratch)
	if err = os.RemoveAll(set.dir); err == nil && install != nil {
		_, err = proc.Output(ctx, proc.Command(ctx, install[0], append(install[1:], filepath.Join(scratch, "site"))...))
	}
	if err == nil {
		cmd := proc.Command(
			ctx, python[0], append(python[1:], "-c", fetchClientScript, fetchedClient, set.Prefix(), scratch)...,
		)
		cmd.Env = append(cmd.Env, "PYTHONPATH="+filepath.Join(scratch, "site"))
		_, err = proc.Output(ctx, cmd)
	}
	if err != nil {
		return nil, errors.Join(
			fmt.Errorf("%s could not fetch micromamba, which takes Python 3.10 or later; install micromamba or pixi",
				python[0]),
			err,
		)
	}
	return []string{program}, fsutil.WriteFile(set.receipt(), []byte("{}"))
}
