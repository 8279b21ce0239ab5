package toolchains

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// Set is a locked set of packages and its place in the cache, which depends only on the packages.
type Set struct {
	LockedSet
	Name string
	dir  string
}

// onMachine joins a set's name to a kind of machine, in the name of the set that serves in its place there:
// cmake-on-osx-arm64.
const onMachine = "-on-"

// Set returns the named set for this kind of machine. It installs nothing.
func (l *Lock) Set(cache, name string) (Set, error) {
	host := condaName(l.Machine)
	locked, ok := l.Hosts[host][name]
	if !ok {
		locked, ok = l.Hosts[anyHost][name]
	}
	if other, has := l.Hosts[anyHost][name+onMachine+string(l.Machine)]; !ok && has {
		locked = other
		ok = true
		name = name + onMachine + string(l.Machine)
	}
	if !ok {
		return Set{}, fmt.Errorf("the lock has no set %q for %s machines; `ggmlpack lock %[1]s` adds it", name, host)
	}
	data, err := json.Marshal(locked)
	return Set{
		LockedSet: locked,
		Name:      name,
		dir:       filepath.Join(cache, "toolchains", name+"-"+fsutil.HashBytes(data)[:16]),
	}, err
}

// Prefix is the folder that holds the set's bin, lib and include.
func (s Set) Prefix() string { return filepath.Join(s.dir, "prefix") }

// wheelFolders are where wheels keep the programs that they do not put in bin.
var wheelFolders = map[string]string{"cmake": "cmake/data/bin", "zig": "ziglang"}

// Program returns the path of one of the set's programs.
func (s Set) Program(name string) string {
	if len(s.Wheels) == 0 {
		return filepath.Join(s.Prefix(), "bin", name)
	}
	path := filepath.Join(s.Prefix(), cmp.Or(wheelFolders[name], "bin"), name)
	if strings.HasPrefix(s.Wheels[0].Build, "win") {
		path += ".exe"
	}
	return path
}

func (s Set) packagesDir() string { return filepath.Join(s.dir, "packages") }

// receipt lists the size of every installed file. It is written last, so it also marks a finished install.
func (s Set) receipt() string { return filepath.Join(s.dir, "receipt.json") }

// Installed reports whether an install of the set has finished.
func (s Set) Installed() bool {
	_, err := os.Stat(s.receipt())
	return err == nil
}

// Installable returns nil if the set is installed or its package client is at hand.
func (s Set) Installable() (err error) {
	switch {
	case s.Installed():
	case len(s.Wheels) > 0:
		_, err = pipCommand()
	case len(s.Debian) > 0:
		_, err = debianMirror()
	default:
		_, err = Client()
	}
	return err
}

// Components lists the packages that the set was asked for, without those that came along.
func (s Set) Components() []bundles.Component {
	var components []bundles.Component
	asked := declaredSets()[s.Name].Conda
	for _, p := range s.Packages() {
		if len(s.Conda) == 0 || slices.ContainsFunc(asked, func(spec string) bool { return specName(spec) == p.Name }) {
			components = append(components, bundles.Component{Name: p.Name, Version: p.Version})
		}
	}
	return components
}

// Install makes the set usable. One that has lost or truncated a file is installed again.
func (s Set) Install(ctx context.Context, progress *ui.Progress) error {
	unlock, err := fsutil.Lock(
		ctx,
		s.dir+".lock",
		func() { progress.Printf("waiting for another process that installs %s", s.Name) },
	)
	if err != nil {
		return err
	}
	defer unlock()
	if s.Installed() {
		damage := s.damage()
		if damage == nil {
			now := time.Now()
			_ = os.Chtimes(s.dir, now, now)
			return nil
		}
		progress.Printf("toolchain %s is damaged (%v); installing it again", s.Name, damage)
	}
	defer progress.Start("install " + s.Name).End()
	if err := os.RemoveAll(s.dir); err != nil {
		return err
	}
	install := installConda
	switch {
	case len(s.Wheels) > 0:
		install = installWheels
	case len(s.Debian) > 0:
		install = installDebian
	}
	if err := install(ctx, s); err != nil {
		return fmt.Errorf(
			"cannot install the locked set %q: %w\nIf a package is no longer served, renew the lock with `ggmlpack lock %[1]s`; --toolchain system needs no network",
			s.Name,
			err,
		)
	}
	sizes, err := s.sizes()
	if err != nil {
		return err
	}
	data, err := json.Marshal(sizes)
	if err != nil {
		return err
	}
	return fsutil.WriteFile(s.receipt(), data)
}

func (s Set) sizes() (map[string]int64, error) {
	sizes := map[string]int64{}
	return sizes, fs.WalkDir(os.DirFS(s.Prefix()), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		info, err := entry.Info()
		if err == nil {
			sizes[path] = info.Size()
		}
		return err
	})
}

func (s Set) damage() error {
	data, err := os.ReadFile(s.receipt())
	if err != nil {
		return err
	}
	var sizes map[string]int64
	if err := json.Unmarshal(data, &sizes); err != nil {
		return err
	}
	for path, size := range sizes {
		// Python rewrites these as it runs.
		if filepath.Ext(path) == ".pyc" {
			continue
		}
		if info, err := os.Lstat(filepath.Join(s.Prefix(), path)); err != nil || info.Size() != size {
			return fmt.Errorf("%s is missing or changed", path)
		}
	}
	return nil
}

// Renew solves the named sets again for this kind of machine, or all of them, and returns the names of those that
// changed.
func (l *Lock) Renew(ctx context.Context, names []string, progress *ui.Progress) (changed []string, err error) {
	declared := declaredSets()
	known := slices.Sorted(maps.Keys(declared))
	for _, name := range names {
		if !slices.Contains(known, name) {
			return nil, fault.Inputf("unknown set %q; did you mean %q?", name, base.Nearest(name, known))
		}
	}
	if len(names) == 0 {
		names = known
	}
	scratch, err := os.MkdirTemp("", "ggmlpack-lock-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	for _, name := range names {
		task := progress.Start("solve " + name)
		host, solved, err := solve(ctx, scratch, declared[name])
		task.End()
		if err != nil {
			return nil, fmt.Errorf("cannot solve the set %q: %w", name, err)
		}
		sets := l.setsOf(host)
		if !slices.Equal(solved.Packages(), sets[name].Packages()) {
			changed = append(changed, name)
		}
		sets[name] = solved
	}
	return changed, nil
}

// solve returns the packages that meet a declaration, and the kind of machine that they are for.
func solve(ctx context.Context, scratch string, want toolchains.Set) (host string, set LockedSet, err error) {
	row := platforms.Of(want.Platform)
	if len(want.Wheels) > 0 && row.Wheels == nil || len(want.Conda) > 0 && want.Platform != "" && row.Conda == "" {
		return "", set, fmt.Errorf("no packages of its kind are known for the platform %q", want.Platform)
	}
	if len(want.Debian) > 0 {
		set.Debian, err = solveDebian(ctx, filepath.Join(scratch, "debian"), want)
		return anyHost, set, err
	}
	if len(want.Wheels) > 0 {
		set.Wheels, err = solveWheels(ctx, filepath.Join(scratch, "wheels"), want)
		return anyHost, set, err
	}
	host = condaHost
	if want.Platform != "" {
		host = anyHost
		set.Subdir = row.Conda
	}
	set.Conda, err = solveConda(ctx, scratch, set.Subdir, want.Conda)
	return host, set, err
}
