package toolchains

import (
	"bytes"
	"encoding/json"
	"errors"
	"io/fs"
	"maps"
	"runtime"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/platforms"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/toolchains"
)

// LockFile is the name of a project's own lock file, whose sets replace the built-in ones.
const LockFile = "ggmlpack.lock"

const lockFormat = 1

// Lock pins every package of every set. It names no server: the package client knows where to look.
type Lock struct {
	Format int `json:"format"`
	// Hosts maps a build machine's kind, under conda's name for it, to its sets.
	Hosts map[string]map[string]LockedSet `json:"hosts"`
	// Machine is the platform of the machine that the tools must run on.
	Machine matrix.Platform `json:"-"`
}

// LockedSet is the packages of one set, which are all of one kind.
type LockedSet struct {
	Conda []Package `json:"conda,omitempty"`
	// Subdir is conda's name for the platform of packages that are not for the machine that installs them.
	Subdir string `json:"subdir,omitempty"`
	// Wheels have their platform tag for a build.
	Wheels []Package `json:"wheels,omitempty"`
	Debian []Package `json:"debian,omitempty"`
}

// Packages returns the set's packages, of whichever kind.
func (s LockedSet) Packages() []Package { return slices.Concat(s.Conda, s.Wheels, s.Debian) }

// Package is one pinned package.
type Package struct {
	Name    string `json:"name"`
	Version string `json:"version"`
	Build   string `json:"build,omitempty"`
	// Python is the interpreter tag, such as "cp311", of a wheel that is made for one release of CPython.
	Python string `json:"python,omitempty"`
	// Path is where any mirror of Debian's archive has the file.
	Path   string `json:"path,omitempty"`
	SHA256 string `json:"sha256"`
}

// LoadLock returns the built-in lock, overlaid with the recipes' own locks and then with the file at path if there is
// one.
func LoadLock(path string) (*Lock, error) {
	lock, err := parseLock(toolchains.Base().Lock, "the built-in lock")
	if err != nil {
		return nil, err
	}
	for _, catalog := range slices.Backward(catalogs()) {
		if catalog.Lock == nil || bytes.Equal(catalog.Lock, toolchains.Base().Lock) {
			continue
		}
		own, err := parseLock(catalog.Lock, "a recipe's lock")
		if err != nil {
			return nil, err
		}
		for host, sets := range own.Hosts {
			for name := range catalog.Sets {
				if set, ok := sets[name]; ok {
					lock.setsOf(host)[name] = set
				}
			}
		}
	}
	data, err := limits.Lock.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return lock, nil
	}
	if err != nil {
		return nil, fault.Input(err)
	}
	own, err := parseLock(data, path)
	if err != nil {
		return nil, err
	}
	for host, sets := range own.Hosts {
		maps.Copy(lock.setsOf(host), sets)
	}
	return lock, nil
}

func parseLock(data []byte, name string) (*Lock, error) {
	const remedy = "restore it, or delete it and run `ggmlpack lock`"
	lock := Lock{Machine: thisMachine}
	err := json.Unmarshal(base.Text(data), &lock)
	switch {
	case lock.Format > lockFormat:
		return nil, fault.Inputf("%s has format %d, which is newer than this ggmlpack reads (%d); upgrade ggmlpack",
			name, lock.Format, lockFormat)
	case err != nil:
		return nil, fault.Inputf("%s is damaged (%w); %s", name, err, remedy)
	case lock.Format < 1:
		return nil, fault.Inputf(`%s has no "format" number; %s`, name, remedy)
	}
	return &lock, nil
}

func (l *Lock) setsOf(host string) map[string]LockedSet {
	if l.Hosts == nil {
		l.Hosts = map[string]map[string]LockedSet{}
	}
	if l.Hosts[host] == nil {
		l.Hosts[host] = map[string]LockedSet{}
	}
	return l.Hosts[host]
}

// Marshal returns the lock as it is stored.
func (l *Lock) Marshal() ([]byte, error) {
	data, err := json.MarshalIndent(l, "", "  ")
	return append(data, '\n'), err
}

// anyHost holds the sets of wheels and of Debian's packages. They are only unpacked, so every kind of machine can use them.
const anyHost = "noarch"

var (
	thisMachine, _ = matrix.ParsePlatform(runtime.GOOS + "-" + runtime.GOARCH)
	condaHost      = condaName(thisMachine)
)

// condaName is conda's name for a kind of machine.
func condaName(machine matrix.Platform) string {
	return platforms.Of(strings.Replace(string(machine), "-musl", "", 1)).Conda
}
