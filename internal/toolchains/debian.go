package toolchains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/apt"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// MirrorVariable names the variable that holds the address of a mirror of Debian's archive.
const MirrorVariable = "GGMLPACK_DEBIAN_MIRROR"

// aptMirrors keeps apt's answer by PATH, which decides the apt that is asked.
// apt reads all its lists for each question, and a plan asks for every locked set of every cell.
var aptMirrors sync.Map

// debianMirror returns the user's mirror, or else the one that this machine's apt uses.
func debianMirror() (string, error) {
	if named := os.Getenv(MirrorVariable); named != "" {
		return named, nil
	}
	ask := sync.OnceValue(func() []string { return apt.DebianMirrors(context.Background()) })
	kept, _ := aptMirrors.LoadOrStore(os.Getenv("PATH"), ask)
	if mirrors := kept.(func() []string)(); len(mirrors) > 0 {
		return mirrors[0], nil
	}
	return "", errors.New(
		"its locked packages come from Debian's archive, which this machine does not use; set " + MirrorVariable +
			" to the address of a mirror",
	)
}

// installDebian needs no package lists and no keys, as the lock has each file's path and hash.
func installDebian(ctx context.Context, set Set) error {
	mirror, err := debianMirror()
	if err != nil {
		return err
	}
	if err := os.MkdirAll(set.packagesDir(), 0o755); err != nil {
		return err
	}
	defer os.RemoveAll(set.packagesDir())
	// All are fetched first, so that one that is gone shows before the long unpacking.
	file := func(p Package) string { return filepath.Join(set.packagesDir(), path.Base(p.Path)) }
	for _, p := range set.Debian {
		if err := downloadDebian(ctx, mirror, p, file(p)); err != nil {
			return fmt.Errorf("package %s %s: %w\nDebian's mirrors keep only the current version of a package. "+
				"To keep this one, set %s to a snapshot of the archive that has it",
				p.Name, p.Version, redact.Error(err), MirrorVariable)
		}
	}
	for _, p := range set.Debian {
		if err := set.unpackDebian(ctx, p, file(p)); err != nil {
			return fmt.Errorf("%s: %w", path.Base(p.Path), err)
		}
	}
	return nil
}

func downloadDebian(ctx context.Context, mirror string, p Package, file string) error {
	// Some servers read a plus in a path as a space.
	address := strings.TrimSuffix(mirror, "/") + "/" + strings.ReplaceAll(p.Path, "+", "%2B")
	var err error
	if apt.CanDownload() {
		err = apt.Download(ctx, address, file)
	} else {
		err = transfer.ToFile(ctx, address, file, limits.Source, nil, func(int64, int64) {})
	}
	if err != nil {
		return err
	}
	sum, _, err := fsutil.HashFile(file)
	if err == nil && sum != p.SHA256 {
		return fmt.Errorf("the mirror's file has SHA-256 %s, but the lock says %s", sum, p.SHA256)
	}
	return err
}

// solveDebian reads the signed lists of each suite that it needs, and keeps them in dir for further sets.
func solveDebian(ctx context.Context, dir string, want toolchains.Set) ([]Package, error) {
	mirror, err := debianMirror()
	if err != nil {
		return nil, err
	}
	archive := apt.Lists{Dir: dir, Mirror: mirror, Keyring: apt.DebianKeyring, Arch: want.Platform.Arch()}
	var packages []Package
	for _, spec := range want.Debian {
		p, err := findDebian(ctx, archive, spec)
		if err != nil {
			return nil, redact.Error(err)
		}
		packages = append(packages, p)
	}
	slices.SortFunc(packages, func(a, b Package) int { return cmp.Compare(a.Name, b.Name) })
	return packages, nil
}

// findDebian returns the newest version that meets the specification, from the first suite that has one.
func findDebian(ctx context.Context, archive apt.Lists, spec string) (Package, error) {
	wanted, suites, _ := strings.Cut(spec, " ")
	name, versions, _ := strings.Cut(wanted, "=")
	for suite := range strings.FieldsSeq(suites) {
		lists := archive
		lists.Suite = suite
		lists.Dir = filepath.Join(archive.Dir, suite+"-"+archive.Arch)
		if !fsutil.Exists(lists.Dir) {
			if err := lists.Update(ctx); err != nil {
				return Package{}, fmt.Errorf("apt could not read Debian's lists, for which it needs the package "+
					"debian-archive-keyring: %w", err)
			}
		}
		for _, found := range lists.Binaries(ctx, name) {
			if meets, _ := path.Match(cmp.Or(versions, "*"), found.Version); meets {
				return Package{Name: name, Version: found.Version, Path: found.Path, SHA256: found.SHA256}, nil
			}
		}
	}
	return Package{}, fmt.Errorf("there is no %s in Debian's suites %q; upgrade ggmlpack, or use the machine's own SDK",
		wanted, suites)
}
