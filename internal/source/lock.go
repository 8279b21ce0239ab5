package source

import (
	"cmp"
	_ "embed"
	"encoding/json"
	"slices"
	"strings"
	"sync"

	"github.com/Masterminds/semver/v3"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// DefaultVersion is the ggml that is built when none is named.
const DefaultVersion = "1.1.1"

//go:embed lock.json
var lockJSON []byte

type lockFile struct {
	Format int `json:"format"`
	// Versions are in ascending order.
	Versions []Locked `json:"versions"`
}

// Locked is a version of ggml whose content is known.
type Locked struct {
	Version string `json:"version"`
	Commit  string `json:"commit"`
	// SHA256 is the hash of the tree's content, which is the same however the tree was archived.
	SHA256 string `json:"sha256"`
	// Suite is the Debian suite that carries this version's source package.
	Suite  string   `json:"debian_suite"`
	Levels []string `json:"levels"`
	// Backends are under ggml's own names, which matrix.Backend calls families.
	Backends []string `json:"backends"`
}

// HasBackend reports whether the version has the backend of that family, such as "cuda".
func (l Locked) HasBackend(family string) bool { return slices.Contains(l.Backends, family) }

var lockedVersions = sync.OnceValue(func() []Locked {
	var lock lockFile
	if err := json.Unmarshal(lockJSON, &lock); err != nil || lock.Format != 1 {
		panic("the embedded lock of ggml's versions is unreadable")
	}
	return lock.Versions
})

// Versions lists the locked versions, oldest first.
func Versions() []string { return numbers(lockedVersions()) }

// Describe returns the newest locked version that a version or semver range accepts, or the default for "". It does no I/O.
func Describe(versionOrRange string) (Locked, error) { return choose(lockedVersions(), versionOrRange) }

// CheckRange reports whether text is a version or a semver range, locked or not.
func CheckRange(text string) error {
	_, err := parseRange(text)
	return err
}

func choose(versions []Locked, wanted string) (Locked, error) {
	accepts, err := parseRange(cmp.Or(strings.TrimSpace(wanted), DefaultVersion))
	if err != nil {
		return Locked{}, err
	}
	for _, locked := range slices.Backward(versions) {
		if accepts(locked.Version) {
			return locked, nil
		}
	}
	return Locked{}, fault.Inputf("no locked ggml version matches %q; choose from %s, or pass another tree with --source",
		wanted, strings.Join(numbers(versions), ", "))
}

func parseRange(text string) (accepts func(version string) bool, err error) {
	lower := strings.ToLower(strings.TrimSpace(text))
	if lower == "latest" {
		lower = "*"
	}
	constraint, err := semver.NewConstraint(lower)
	if err != nil {
		return nil, fault.Inputf(`ggml version %q is neither a version such as %s nor a range such as ">=0.24 <1"`,
			text, DefaultVersion)
	}
	return func(version string) bool {
		parsed, err := semver.NewVersion(version)
		return err == nil && constraint.Check(parsed)
	}, nil
}

func numbers(versions []Locked) []string {
	list := make([]string, len(versions))
	for i, locked := range versions {
		list[i] = locked.Version
	}
	return list
}
