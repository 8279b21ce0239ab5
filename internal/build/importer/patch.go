package importer

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/collect"
	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
	"github.com/ggmlpack/ggmlpack/internal/inspect/resolve"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// patched returns the path of the library, or of a copy that finds what it needs in a flat bundle.
// The user's file stays as it is.
// unreachable holds the paths of vendor libraries that their own users would not find there.
func (im *importing) patched(ctx context.Context, l library, unreachable ...string) (string, error) {
	if l.File.Format != binfile.ELF || im.bundle.Platform.OS() == "android" {
		return l.Path, nil
	}
	var options, changes []string
	if im.needsRunPath(l) {
		old := l.File.SearchPaths()
		options = []string{"--set-rpath", "$ORIGIN"}
		changes = []string{fmt.Sprintf("has the run path $ORIGIN in place of %q", strings.Join(old, ":"))}
	}
	if names := im.renamed[l.Path]; names != nil {
		options = append(options, "--replace-needed", names[0], names[1])
		changes = append(changes, "imports "+names[1]+" in place of "+names[0])
	}
	for _, path := range unreachable {
		if name := filepath.Base(path); !slices.Contains(l.File.ImportNames(), name) {
			options = append(options, "--add-needed", name)
			changes = append(changes, "imports "+name)
		}
	}
	if len(options) == 0 {
		return l.Path, nil
	}
	sum, _, err := fsutil.HashFile(l.Path)
	if err != nil {
		return "", err
	}
	const name = "mended"
	_, entry, err := cache.Remember(
		im.Packer.Parts,
		cache.Inputs{"mended copy of": sum, "options": proc.Quote(options...)},
		func(dir string) (bool, error) {
			patchelf, err := im.patchelf(ctx)
			if err != nil {
				return true, err
			}
			copied := filepath.Join(dir, name)
			if err := errors.Join(fsutil.Copy(copied, l.Path), os.Chmod(copied, 0o644)); err != nil {
				return true, err
			}
			_, err = proc.Output(ctx, proc.Command(ctx, patchelf, append(options, copied)...))
			return true, err
		},
	)
	if err != nil {
		return "", fmt.Errorf("%s would not load from a bundle, and could not be patched (%w); run `%s` and import again",
			l.Path, err, proc.Quote(slices.Concat([]string{"patchelf"}, options, []string{l.Path})...))
	}
	im.Say("the release's copy of %s %s", filepath.Base(l.Path), strings.Join(changes, ", and "))
	return entry.Path(name), nil
}

// needsRunPath holds for a run path that can lead out of the bundle, and for one that does not lead to the
// library's neighbours.
func (im *importing) needsRunPath(l library) bool {
	besideItself := false
	for _, entry := range l.File.SearchPaths() {
		anchor, rest := resolve.Anchor(entry)
		if anchor == "" {
			return true
		}
		besideItself = besideItself || filepath.Clean("."+rest) == "."
	}
	return !besideItself && len(collect.Wanted(im.bundle.Platform, l.File.ImportNames(), nil)) > 0
}

// patchelf prefers the locked program, with which every machine makes the same bytes.
func (im *importing) patchelf(ctx context.Context) (string, error) {
	set, err := im.Lock.Set(im.Cache, "patchelf")
	if err == nil {
		err = set.Installable()
	}
	if err != nil {
		return exec.LookPath("patchelf")
	}
	return filepath.Join(set.Prefix(), "bin", "patchelf"), set.Install(ctx, im.Packer.Progress)
}
