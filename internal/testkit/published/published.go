// Package published gets real packages for tests, by name and through each registry's own client. It keeps them in the cache.
package published

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

// Fetched runs get once to fill a folder of the cache, and returns the first file there that matches.
func Fetched(t testing.TB, name, pattern string, get func(dir string)) string {
	t.Helper()
	root, err := fsutil.CacheRoot()
	testlibs.Must(t, err)
	dir := filepath.Join(root, "test", "packages", regexp.MustCompile(`\W+`).ReplaceAllString(name, "-"))
	if _, err := os.Stat(filepath.Join(dir, ".done")); err != nil {
		testlibs.Must(t, os.MkdirAll(dir, 0o755))
		get(dir)
		testlibs.Write(t, filepath.Join(dir, ".done"), nil)
	}
	found := strings.TrimSpace(testlibs.Command(t, "find", dir, "-name", pattern, "-print", "-quit"))
	if found == "" {
		t.Fatalf("%s holds no %s", dir, pattern)
	}
	return found
}

// Wheel returns the wheel for Python 3.12 that has one of the platform tags.
func Wheel(t testing.TB, platforms, spec string) string {
	return Fetched(t, spec+" "+strings.Fields(platforms)[0], "*.whl", func(dir string) {
		args := []string{"download", "-q", "--no-deps", "--only-binary=:all:", "--python-version=3.12", "-d", dir, spec}
		for platform := range strings.FieldsSeq(platforms) {
			args = append(args, "--platform="+platform)
		}
		testlibs.Command(t, "pip", args...)
	})
}

// Conda returns a package of conda-forge. platform is a name such as "linux-64".
func Conda(t testing.TB, platform, spec string) string {
	return Fetched(t, spec+" "+platform, "*.conda", func(dir string) {
		testlibs.Command(
			t,
			"env",
			"CONDA_PKGS_DIRS="+dir,
			"CONDA_OVERRIDE_CUDA=13.0",
			"CONDA_OVERRIDE_OSX=15.0",
			"CONDA_OVERRIDE_GLIBC=2.39",
			testkit.Need(t, "micromamba"),
			"create",
			"-q",
			"-y",
			"-r",
			dir,
			"-n",
			"none",
			"--platform",
			platform,
			"-c",
			"conda-forge",
			"--override-channels",
			"--no-deps",
			"--download-only",
			spec,
		)
		// The channel's index is far larger than most packages.
		testlibs.Must(t, os.RemoveAll(filepath.Join(dir, "cache")))
	})
}

// NPM returns an npm package's archive.
func NPM(t testing.TB, spec string) string {
	return Fetched(
		t,
		spec,
		"*.tgz",
		func(dir string) { testlibs.Command(t, "npm", "pack", "--silent", "--pack-destination", dir, spec) },
	)
}

// Maven returns the artifact at GROUP:NAME:VERSION:TYPE.
func Maven(t testing.TB, coordinates string) string {
	return Fetched(t, coordinates, "*.?ar", func(dir string) {
		testlibs.Command(t, "mvn", "-q", "-B", "dependency:copy", "-Dartifact="+coordinates, "-DoutputDirectory="+dir)
	})
}

// privateApt runs apt-get in the current folder with lists of its own, for one suite and architecture of the host's Debian mirror.
const privateApt = `apt() { apt-get -qq -oDir::Etc::SourceList="$0/sources" -oDir::Etc::SourceParts=/dev/null -oDir::State::Lists="$0/lists" -oDir::Cache="$0" \
	-oDir::State::status=/dev/null -oAPT::Architectures="$2" -oAPT::Architecture="$2" -oAcquire::Languages=none $1; }; `

// Debian returns a package of a suite such as "trixie", in whatever version that has now.
func Debian(t testing.TB, suite, arch, name string) string {
	lists := filepath.Dir(Fetched(t, "apt "+suite+" "+arch, ".done", func(dir string) {
		testlibs.Command(t, "sh", "-ec", privateApt+`mkdir -p "$0/lists/partial"
			mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' | head -n 1)
			echo "deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $1 main" > "$0/sources"
			apt update "$2"`, dir, suite, arch)
	}))
	return Fetched(t, name+" "+suite+" "+arch, "*.deb", func(dir string) {
		testlibs.Command(t, "sh", "-ec", privateApt+`cd "$1"; apt "download $3" "$2"`, lists, dir, arch, name)
	})
}

// Unpack unpacks a package into dir as its installer would, with other programs than ours, and returns dir.
func Unpack(t testing.TB, file, dir string) string {
	script := `unzip -qo "$1" && for d in *.data/data *.data/platlib; do [ ! -d "$d" ] || cp -al "$d"/. .; done && rm -rf ./*.data`
	switch filepath.Ext(file) {
	case ".conda":
		script = `unzip -p "$1" 'pkg-*' | zstd -d | tar -x`
	case ".tgz":
		script = `tar -xzf "$1"`
	case ".deb":
		script = `dpkg-deb -x "$1" .`
	}
	testlibs.Command(t, "sh", "-c", `cd "$0" && `+script, dir, file)
	return dir
}
