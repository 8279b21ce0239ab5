package cmake

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// prepare lays out what the configure step reads. Files whose content is right keep their times, so Ninja resumes.
func (w *Workdir) prepare(ctx context.Context, steps stepRunner, run Run, request Request) error {
	spec := w.spec
	folder := spec.Folder
	if err := spec.Source.Mirror(folder.Source()); err != nil {
		return err
	}
	fsutil.MarkUsed(string(folder))
	// A tree that builds twice in one run keeps what its first build said.
	if !w.logStarted {
		_ = os.Remove(folder.log())
		w.logStarted = true
	}
	files := map[string][]byte{folder.hook(): []byte(spec.hookText(run.Launch))}
	if spec.LinksCore {
		library, err := os.ReadFile(request.CoreLibrary)
		if err != nil {
			return err
		}
		files[folder.core(spec.Compiler)] = library
	}
	if len(spec.Module.Runtime) > 0 {
		files[folder.forcedImports()] = []byte(forceImports(request.ForcedImports))
	}
	if spec.stub != nil {
		text, err := spec.stub.source()
		if err != nil {
			return err
		}
		files[spec.stub.sourcePath()] = text
	}
	for name, data := range files {
		if err := writeIfChanged(name, data); err != nil {
			return err
		}
	}
	if StepsUseSelf {
		if err := linkSelf(folder.self()); err != nil {
			return err
		}
	}
	if spec.answersGit {
		if err := linkGit(folder.gitDir()); err != nil {
			return err
		}
	}
	if spec.stub == nil {
		return nil
	}
	return steps.run(ctx, spec.stub.command(), func(string) {})
}

func writeIfChanged(name string, data []byte) error {
	if old, err := os.ReadFile(name); err == nil && bytes.Equal(old, data) {
		return nil
	}
	return fsutil.WriteFile(name, data)
}

func linkSelf(link string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	_ = os.Remove(link)
	return os.Symlink(self, link)
}

// forceImports returns the code that makes ${target} import these libraries, whether it calls them or not.
func forceImports(libraries []string) string {
	if len(libraries) == 0 {
		return ""
	}
	words := slices.Concat([]string{"-Wl,--push-state,--no-as-needed"}, libraries, []string{"-Wl,--pop-state"})
	for i, word := range words {
		words[i] = cmakeText(word)
	}
	// Unlike link libraries, options are never turned into -lNAME, which could find another file.
	return fmt.Sprintf("set_property(TARGET ${target} APPEND PROPERTY LINK_OPTIONS %s)\n", strings.Join(words, " "))
}
