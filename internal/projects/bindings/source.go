package bindings

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack/heavy"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

const (
	llamaRepository   = "https://github.com/ggml-org/llama.cpp.git"
	whisperRepository = "https://github.com/ggml-org/whisper.cpp.git"
)

// Source is the tree that one version of a binding was made for. It has either a URL or a folder.
type Source struct {
	// Version is the binding's.
	Version string
	// URL is a git URL with its #ref.
	URL string
	// Dir holds the tree that the binding's package carries, and Commit is the project's, if the package tells it.
	Dir, Commit string
	// Unused are those of the binding's libraries that this version does not open.
	Unused []string
}

// Locate asks the binding's own package or repository. scratch is an empty folder, in which a [Source.Dir] lies.
func (r Release) Locate(ctx context.Context, scratch string) (Source, error) {
	scratch, err := filepath.Abs(scratch)
	if err != nil {
		return Source{}, err
	}
	found, err := r.locate(ctx, r.Version, scratch)
	if err != nil && ctx.Err() == nil {
		return Source{}, fmt.Errorf("cannot tell which %s %s was made for: %w", r.Project, r, redact.Error(err))
	}
	return found, err
}

// client returns the first of an ecosystem's commands that is installed. The user's settings tell it which registry to use.
func client(ctx context.Context, dir string, choices [][]string, args ...string) (*exec.Cmd, error) {
	for _, words := range choices {
		if _, err := exec.LookPath(words[0]); err == nil {
			cmd := proc.Command(ctx, words[0], slices.Concat(words[1:], args)...)
			cmd.Dir = dir
			return cmd, nil
		}
	}
	return nil, fault.Inputf("its package comes through %s, which is not on PATH; install that", choices[0][0])
}

// download runs a client that leaves one archive in its folder, and returns that archive.
func download(ctx context.Context, cmd *exec.Cmd) (string, error) {
	if _, err := proc.Output(ctx, cmd); err != nil {
		return "", err
	}
	archives, err := fs.Glob(os.DirFS(cmd.Dir), "*gz")
	if err != nil || len(archives) != 1 {
		return "", fmt.Errorf("%s left no archive", filepath.Base(cmd.Path))
	}
	return filepath.Join(cmd.Dir, archives[0]), nil
}

// readMembers returns the archive's files of these names, which are taken from below its top folder.
func readMembers(archive string, names ...string) (map[string][]byte, error) {
	found := map[string][]byte{}
	walker := unpack.Walker{Formats: heavy.Formats, Visit: func(entry unpack.Entry, content io.Reader) (err error) {
		if _, name, _ := strings.Cut(entry.Name, "/"); entry.Mode.IsRegular() && slices.Contains(names, name) {
			found[name], err = limits.Index.ReadAll(content)
		}
		return err
	}}
	return found, walker.Path(archive)
}
