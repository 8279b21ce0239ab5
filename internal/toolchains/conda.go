package toolchains

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// condaCreate runs the client with its package cache in packages, so that nothing lands outside our own cache.
func condaCreate(ctx context.Context, prefix, packages, subdir string, args ...string) ([]byte, error) {
	cache, err := fsutil.CacheRoot()
	if err != nil {
		return nil, err
	}
	client, err := clientCommand(ctx, filepath.Join(cache, "toolchains"))
	if err != nil {
		return nil, err
	}
	// With --quiet, micromamba would not say why it failed.
	args = append([]string{"create", "--yes", "--prefix", prefix, "--override-channels", "--channel", "conda-forge"},
		args...)
	cmd := proc.Command(ctx, client[0], append(client[1:], args...)...)
	cmd.Env = append(cmd.Env, "CONDA_PKGS_DIRS="+packages, "CONDA_REGISTER_ENVS=false",
		"CONDA_SUBDIR="+cmp.Or(subdir, condaHost))
	// A client takes only packages that run on the system it finds, so it is told the baseline of another.
	switch system, _, _ := strings.Cut(subdir, "-"); {
	case system == "osx":
		cmd.Env = append(cmd.Env, "CONDA_OVERRIDE_OSX="+platforms.MacOS)
	case system == "linux" && runtime.GOOS != "linux":
		cmd.Env = append(cmd.Env, "CONDA_OVERRIDE_GLIBC="+platforms.Glibc)
	}
	return proc.Output(ctx, cmd)
}

func installConda(ctx context.Context, set Set) error {
	args := []string{"--no-deps"}
	for _, p := range set.Conda {
		args = append(args, fmt.Sprintf(`%s[version="==%s",build=%s,sha256=%s]`, p.Name, p.Version, p.Build, p.SHA256))
	}
	if _, err := condaCreate(ctx, set.Prefix(), set.packagesDir(), set.Subdir, args...); err != nil {
		return err
	}
	// Not every client honours the hash in a specification.
	for _, p := range set.Conda {
		record, err := set.Record(p)
		if err != nil {
			return err
		}
		if record.SHA256 != p.SHA256 {
			return fmt.Errorf("package %s %s has SHA-256 %s, but the lock says %s",
				p.Name, p.Version, record.SHA256, p.SHA256)
		}
	}
	// conda's gcc puts its own prefix into the run path of all it links, through this file alone.
	specs, _ := filepath.Glob(filepath.Join(EscapeGlob(set.Prefix()), "lib", "gcc", "*", "*", "specs"))
	for _, path := range specs {
		if err := os.Remove(path); err != nil {
			return err
		}
	}
	return os.RemoveAll(filepath.Join(set.packagesDir(), "cache"))
}

// Record is what was noted about an installed package.
type Record struct {
	SHA256  string `json:"sha256"`
	License string `json:"license"`
	// Pristine holds the package's own files, before conda wrote the prefix into some. For the other kinds it is the prefix.
	Pristine string `json:"extracted_package_dir"`
	// Files are relative to the prefix.
	Files []string `json:"files"`
	// Licenses are the package's licence texts, relative to Pristine.
	Licenses []string `json:"license_texts"`
}

// Record reads the note on one of the set's installed packages.
func (s Set) Record(p Package) (Record, error) {
	if slices.Contains(s.Wheels, p) {
		return s.unpackedRecord(p, path.Join(wheelNotes(p), "record.json"))
	}
	if slices.Contains(s.Debian, p) {
		return s.unpackedRecord(p, debianNote(p))
	}
	var record Record
	data, err := os.ReadFile(filepath.Join(s.Prefix(), "conda-meta", p.Name+"-"+p.Version+"-"+p.Build+".json"))
	if err != nil {
		return record, fmt.Errorf("package %s %s was not installed: %w", p.Name, p.Version, err)
	}
	if err := json.Unmarshal(data, &record); err != nil {
		return record, err
	}
	// A package without licence texts has no such folder.
	_ = fs.WalkDir(os.DirFS(record.Pristine), "info/licenses", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			record.Licenses = append(record.Licenses, path)
		}
		return err
	})
	return record, nil
}

func solveConda(ctx context.Context, scratch, subdir string, specs []string) ([]Package, error) {
	output, err := condaCreate(
		ctx,
		filepath.Join(scratch, "prefix"),
		filepath.Join(scratch, "packages"),
		subdir,
		append([]string{"--dry-run", "--json", "--quiet"}, specs...)...)
	if err != nil {
		return nil, err
	}
	// With an empty package cache every package is fetched, and conda gives hashes only in this list.
	var plan struct {
		Actions struct {
			Fetch []Package `json:"FETCH"`
		} `json:"actions"`
	}
	if err := json.Unmarshal(output, &plan); err != nil {
		return nil, fmt.Errorf("the package client's answer is not JSON: %w", err)
	}
	packages := plan.Actions.Fetch
	if len(packages) == 0 || slices.ContainsFunc(packages, func(p Package) bool { return p.SHA256 == "" }) {
		return nil, fmt.Errorf("the package client gave no hashes for %s; use micromamba 2 or later",
			strings.Join(specs, " "))
	}
	slices.SortFunc(packages, func(a, b Package) int { return cmp.Compare(a.Name, b.Name) })
	return packages, nil
}

// EscapeGlob makes a folder's name safe to put before a pattern for filepath.Glob.
func EscapeGlob(dir string) string {
	return strings.NewReplacer("[", "[[]", "*", "[*]", "?", "[?]").Replace(dir)
}
