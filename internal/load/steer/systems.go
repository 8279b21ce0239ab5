package steer

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/native/ggml"
	"github.com/ggmlpack/ggmlpack/internal/native/shim"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// steer leads the program's ggml to the modules. The program stays where it lies, so its own files are never touched.
func (t Target) steer(cmd *exec.Cmd, run *store.Run) error {
	folders := []string{run.Dir, t.Dir}
	var paths []string
	for _, m := range t.Modules {
		paths = append(paths, m.Spec.Module.Path)
		folders = append(folders, filepath.Dir(m.Spec.Module.Path))
	}
	switch runtime.GOOS {
	case "darwin":
		putFirst(cmd, "DYLD_LIBRARY_PATH", append(folders, filepath.Dir(cmd.Path))...)
		return steerOnMacOS(cmd, run, paths)
	case "windows":
		putFirst(cmd, "PATH", append(folders, filepath.Dir(cmd.Path))...)
		return t.steerOnWindows(cmd, run, paths)
	}
	putFirst(cmd, "LD_LIBRARY_PATH", folders...)
	return t.steerOnLinux(cmd, run, paths)
}

func putFirst(cmd *exec.Cmd, variable string, entries ...string) {
	if rest := os.Getenv(variable); rest != "" {
		entries = append(entries, rest)
	}
	cmd.Env = append(cmd.Env, variable+"="+strings.Join(slices.Compact(entries), string(filepath.ListSeparator)))
}

func (t Target) steerOnLinux(cmd *exec.Cmd, run *store.Run, paths []string) error {
	libggml := ggml.Registrar(t.Core)
	imports, hasRPath := shim.Imports(cmd.Path)
	for _, name := range imports {
		if strings.HasPrefix(name, "libggml.so") && name != filepath.Base(libggml) {
			return fault.Inputf("it links to %s, and the release has %s; use a release of the ggml that it was built for",
				name, filepath.Base(libggml))
		}
	}
	if hasRPath {
		// Only a preloaded library comes before an RPATH. The list cannot hold a path with a space, so it holds names.
		var names []string
		for i, path := range t.Core {
			names = append(names, fmt.Sprintf("ggmlpack-core-%d.so", i))
			if path == libggml {
				path = filepath.Base(path)
			}
			if err := run.Link(names[i], path); err != nil {
				return err
			}
		}
		putFirst(cmd, "LD_PRELOAD", names...)
	}
	return run.Write(filepath.Base(libggml), shim.ELF(runtime.GOARCH, libggml, paths))
}

func (t Target) steerOnWindows(cmd *exec.Cmd, run *store.Run, paths []string) error {
	if other := ggml.OtherCore(t.Core, filepath.Dir(cmd.Path), "."); other != "" {
		t.Logger.Warn("Windows would load another ggml first, so the program starts in a folder that lacks its own "+
			"files; remove that ggml to run it in place", "ggml", other, "folder", run.Dir)
		if err := startBeside(cmd, run, t.Core); err != nil {
			return err
		}
	}
	for i := range paths {
		paths[i] = ggml.LoadName(paths[i])
	}
	cmd.Env = append(cmd.Env, "GGML_BACKEND_PATH="+ggml.LoadName(filepath.Join(run.Dir, "ggmlpack-choice.dll")))
	return run.Write("ggmlpack-choice.dll", shim.PE(runtime.GOARCH, ggml.Registrar(t.Core), paths))
}

// steerOnMacOS uses a link to the program, which ggml does not resolve when it looks for the executable's folder.
func steerOnMacOS(cmd *exec.Cmd, run *store.Run, paths []string) error {
	// An empty file where ggml looks first ends its search before it reaches a module in the working directory.
	strays, _ := filepath.Glob("libggml-*.so")
	for _, name := range strays {
		if !slices.ContainsFunc(paths, func(path string) bool { return filepath.Base(path) == name }) {
			if err := run.Write(name, nil); err != nil {
				return err
			}
		}
	}
	return startBeside(cmd, run, paths)
}

// startBeside starts the program under a second name, in a folder with the given files.
func startBeside(cmd *exec.Cmd, run *store.Run, files []string) error {
	if !isScript(cmd.Path) {
		files = append(slices.Clone(files), cmd.Path)
		cmd.Path = filepath.Join(run.Dir, filepath.Base(cmd.Path))
	}
	for _, file := range files {
		if err := run.Link(filepath.Base(file), file); err != nil {
			return err
		}
	}
	return nil
}

func isScript(path string) bool {
	var start [2]byte
	if file, err := os.Open(path); err == nil {
		_, _ = file.Read(start[:])
		_ = file.Close()
	}
	return string(start[:]) == "#!" || runtime.GOOS == "windows" && string(start[:]) != "MZ"
}
