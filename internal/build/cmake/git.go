package cmake

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/launch/gitfacts"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// tellHistory lets the tree's build ask git about the project. No other tree can, so a new commit leaves ggml's parts
// cached.
func (d *draft) tellHistory(history source.History) {
	facts, _ := json.Marshal(history)
	d.answersGit = true
	d.Module.Env = map[string]string{gitfacts.Variable: string(facts)}
	d.Module.CMake += "unset(GIT_EXE CACHE)\n"
}

// linkGit puts this program into dir under the name git.
func linkGit(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	if err := errors.Join(os.RemoveAll(dir), os.MkdirAll(dir, 0o755)); err != nil {
		return err
	}
	if runtime.GOOS == "windows" {
		return fsutil.Copy(filepath.Join(dir, "git.exe"), self)
	}
	return os.Symlink(self, filepath.Join(dir, "git"))
}

// withGit hides whichever repository the cache happens to lie in, and gives a project its stand-in.
func (s *Spec) withGit(env []string) []string {
	for _, variable := range slices.Backward(env) {
		name, value, _ := strings.Cut(variable, "=")
		if s.answersGit && strings.EqualFold(name, "PATH") {
			env = append(env, name+"="+s.Folder.gitDir()+string(filepath.ListSeparator)+value)
			break
		}
	}
	return append(env, "GIT_CEILING_DIRECTORIES="+filepath.Dir(string(s.Folder)))
}
