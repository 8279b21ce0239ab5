// Package fetch reads and verifies a release's index, and brings its parts to where they can be loaded.
package fetch

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// Source supplies a release. The loader retries, resumes and checks every archive against the index, and keeps what
// ReadFile gave for use offline. An error that wraps [fs.ErrNotExist] or [fs.ErrPermission] is not retried.
type Source interface {
	// ReadFile returns [bundles.IndexFile], or a small file beside it such as its signature.
	ReadFile(ctx context.Context, name string) ([]byte, error)
	// OpenArchive returns a part's archive from offset on.
	OpenArchive(ctx context.Context, archive bundles.Archive, offset int64) (io.ReadCloser, error)
	// String names the release in messages and in the store. It holds no secret.
	String() string
}

const releaseVariable = "GGMLPACK_RELEASE"

// ErrNoRelease means that the place holds neither a release nor an installed folder.
var ErrNoRelease = errors.New("no release")

// Scheme is one kind of address. Its package sets Open when it is imported, so that a program links only the network
// code that it asks for.
type Scheme struct {
	Open func(address string) (Source, error)

	what        string
	packageName string
}

// The schemes.
var (
	HTTPS = &Scheme{what: "a URL", packageName: "https"}
	OCI   = &Scheme{what: "a registry", packageName: "oci"}
)

func (s *Scheme) open(address string) (Source, error) {
	if s.Open == nil {
		return nil, fault.Inputf(`this program cannot fetch a release from %s; `+
			`add import _ "github.com/ggmlpack/ggmlpack/loader/%s"`, s.what, s.packageName)
	}
	return s.Open(address)
}

// Locate returns the source for a path or an address. For "" it looks in the usual places.
func Locate(from string) (Source, error) {
	if from == "" {
		return locateDefault()
	}
	scheme, _, isURL := strings.Cut(strings.ToLower(strings.TrimSpace(from)), "://")
	switch {
	case !isURL:
		return locatePath(from)
	case scheme == "http" || scheme == "https":
		return HTTPS.open(from)
	case scheme == "oci":
		return OCI.open(from)
	}
	parsed, err := url.Parse(from)
	if err != nil || scheme != "file" {
		return nil, fault.Inputf("a release cannot come from a %s:// URL; "+
			"give a folder, a bundle archive or an https:// URL", scheme)
	}
	path := parsed.Path
	if filepath.VolumeName(strings.TrimPrefix(path, "/")) != "" {
		path = path[1:]
	}
	return locatePath(path)
}

// IsLocal holds for the sources that are at hand, of which the store keeps no versions.
func IsLocal(source Source) bool {
	_, ok := source.(localSource)
	return ok
}

type localSource interface {
	// unpacked returns the folder that holds the index.
	unpacked(ctx context.Context, st *store.Store) (folder, error)
}

// History returns the stored versions of a source that is not local.
func History(st *store.Store, source Source) store.History {
	variant := ""
	// String holds no secret, so it may leave out something that tells two releases apart.
	if s, ok := source.(interface{ StoreVariant() string }); ok {
		variant = s.StoreVariant()
	}
	return st.History(source.String(), variant)
}

func locatePath(from string) (Source, error) {
	path, err := filepath.Abs(from)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch name := filepath.Base(path); {
	case err != nil:
		err = fault.Inputf("there is no release at %s (%w); give a release folder, an installed folder, "+
			"a bundle archive or an https:// URL", from, errors.Unwrap(err))
		return nil, fault.Mark(err, ErrNoRelease)
	case info.IsDir():
	case name == bundles.IndexFile || name == bundles.InstalledFile:
		path = filepath.Dir(path)
	case store.IsKeptIndex(name):
		return folder{files: os.DirFS(filepath.Dir(path)), dir: filepath.Dir(path), kept: name}, nil
	default:
		return bundleArchive(path), nil
	}
	return folder{files: os.DirFS(path), dir: path}, nil
}

func locateDefault() (Source, error) {
	if from := os.Getenv(releaseVariable); from != "" {
		source, err := Locate(from)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", releaseVariable, err)
		}
		return source, nil
	}
	beside, err := ExecutableDir()
	if err != nil {
		return nil, err
	}
	var tried []string
	for _, dir := range []string{beside, filepath.Join(beside, "ggml")} {
		for _, name := range []string{bundles.InstalledFile, bundles.IndexFile} {
			path := filepath.Join(dir, name)
			if _, err := os.Stat(path); err == nil {
				return locatePath(dir)
			}
			tried = append(tried, path)
		}
	}
	return nil, fault.Mark(
		fault.Inputf("no ggml release was found; tried\n  %s\nset %s to a release, or run `ggmlpack install RELEASE %s`",
			strings.Join(tried, "\n  "), releaseVariable, filepath.Join(beside, "ggml")),
		ErrNoRelease,
	)
}

// ExecutableDir returns the folder in which this program really lies.
func ExecutableDir() (string, error) {
	path, err := os.Executable()
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return filepath.Dir(path), err
}

// bundleArchive stands for the installed folder in it, which the loader unpacks before it reads anything.
type bundleArchive string

func (a bundleArchive) unpacked(ctx context.Context, st *store.Store) (folder, error) {
	dir, err := st.Archive(ctx, string(a))
	return folder{files: os.DirFS(dir), dir: dir}, err
}

func (a bundleArchive) ReadFile(context.Context, string) ([]byte, error) {
	return nil, a.notARelease()
}

func (a bundleArchive) OpenArchive(context.Context, bundles.Archive, int64) (io.ReadCloser, error) {
	return nil, a.notARelease()
}

func (a bundleArchive) notARelease() error {
	return fault.Inputf("%s is a bundle archive, not a release (%w)", a, fs.ErrNotExist)
}

func (a bundleArchive) String() string { return string(a) }
