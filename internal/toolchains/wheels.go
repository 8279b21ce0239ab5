package toolchains

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

var errNoPip = errors.New("none of pip, uv and pixi is on PATH")

// pipCommand returns how this machine runs pip.
func pipCommand() ([]string, error) {
	for _, command := range [][]string{
		{"pip3"},
		{"pip"},
		{"uv", "tool", "run", "pip"},
		{"pixi", "exec", "--channel", "conda-forge", "pip"},
		{"python3", "-m", "pip"},
		{"py", "-m", "pip"},
	} {
		if path, err := exec.LookPath(command[0]); err == nil {
			return append([]string{path}, command[1:]...), nil
		}
	}
	return nil, errNoPip
}

// pipDownload fetches wheels into dir by name, and runs none of their code.
func pipDownload(ctx context.Context, dir string, tags []string, args ...string) error {
	command, err := pipCommand()
	if err != nil {
		return err
	}
	command = append(command, "download", "--quiet", "--no-input", "--disable-pip-version-check", "--no-cache-dir",
		"--no-deps", "--only-binary=:all:", "--ignore-requires-python", "--dest", dir)
	for _, tag := range tags {
		command = append(command, "--platform", tag)
	}
	_, err = proc.Output(ctx, proc.Command(ctx, command[0], append(command[1:], args...)...))
	return err
}

func solveWheels(ctx context.Context, dir string, want toolchains.Set) ([]Package, error) {
	if err := pipDownload(ctx, dir, platforms.Of(want.Platform).Wheels, want.Wheels...); err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	wheels, err := wheelsIn(dir)
	if err != nil {
		return nil, err
	}
	var packages []Package
	for p := range wheels {
		packages = append(packages, p)
	}
	slices.SortFunc(packages, func(a, b Package) int { return cmp.Compare(a.Name, b.Name) })
	return packages, nil
}

var (
	// wheelName is PEP 427's NAME-VERSION[-BUILD]-PYTHON-ABI-PLATFORM.whl.
	wheelName      = regexp.MustCompile(`^([^-]+)-([^-]+)-(?:.+-)?(?:(cp\d+)|[^-]+)-[^-]+-([^-]+)\.whl$`)
	nameSeparators = regexp.MustCompile(`[-_.]+`)
)

// wheelsIn returns the path of each wheel in a folder, by what a lock would say of it.
func wheelsIn(dir string) (map[Package]string, error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	wheels := map[Package]string{}
	for _, entry := range entries {
		match := wheelName.FindStringSubmatch(entry.Name())
		if match == nil {
			continue
		}
		path := filepath.Join(dir, entry.Name())
		sum, _, err := fsutil.HashFile(path)
		if err != nil {
			return nil, err
		}
		name := nameSeparators.ReplaceAllString(strings.ToLower(match[1]), "-")
		wheels[Package{Name: name, Version: match[2], Python: match[3], Build: match[4], SHA256: sum}] = path
	}
	return wheels, nil
}

func installWheels(ctx context.Context, set Set) error {
	downloads := filepath.Join(set.packagesDir(), "downloads")
	defer os.RemoveAll(downloads)
	var requirements strings.Builder
	var tags, python []string
	for _, p := range set.Wheels {
		fmt.Fprintf(&requirements, "%s==%s --hash=sha256:%s\n", p.Name, p.Version, p.SHA256)
		tags = append(tags, strings.Split(p.Build, ".")...)
		if p.Python != "" {
			// pip would take the wheel for this machine's Python, which has another hash.
			python = []string{
				"--implementation",
				"cp",
				"--python-version",
				strings.TrimPrefix(p.Python, "cp"),
				"--abi",
				p.Python,
			}
		}
	}
	list := filepath.Join(downloads, "requirements.txt")
	if err := fsutil.WriteFile(list, []byte(requirements.String())); err != nil {
		return err
	}
	slices.Sort(tags)
	arguments := slices.Concat(python, []string{"--require-hashes", "--requirement", list})
	if err := pipDownload(ctx, downloads, slices.Compact(tags), arguments...); err != nil {
		return err
	}
	wheels, err := wheelsIn(downloads)
	if err != nil {
		return err
	}
	for _, p := range set.Wheels {
		path, ok := wheels[p]
		if !ok {
			return fmt.Errorf("pip brought no wheel of %s %s for %s with SHA-256 %s", p.Name, p.Version, p.Build, p.SHA256)
		}
		if err := set.unpackWheel(ctx, p, path); err != nil {
			return fmt.Errorf("%s: %w", filepath.Base(path), err)
		}
	}
	return nil
}
