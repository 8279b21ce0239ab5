package loader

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

// Locate returns the source for a release folder, an installed folder, a bundle archive or an HTTPS URL.
// In a published folder, NAME-VERSION.index.json stands for that version.
// A program that takes URLs imports loader/https, and one that takes oci:// references loader/oci.
// For "" it looks where GGMLPACK_RELEASE says, or else beside the executable and in the folder "ggml" there.
func Locate(from string) (Source, error) {
	if from == "" {
		return locateDefault()
	}
	switch prefix, _, isURL := strings.Cut(strings.ToLower(strings.TrimSpace(from)), "://"); {
	case !isURL:
	case prefix == "http" || prefix == "https":
		if store.OpenHTTPS == nil {
			return nil, fault.Inputf(
				`this program cannot fetch a release from a URL; add import _ "github.com/ggmlpack/ggmlpack/loader/https"`,
			)
		}
		return store.OpenHTTPS(from)
	case prefix == "oci":
		if store.OpenOCI == nil {
			return nil, fault.Inputf(
				`this program cannot fetch a release from a registry; add import _ "github.com/ggmlpack/ggmlpack/loader/oci"`,
			)
		}
		return store.OpenOCI(from)
	default:
		parsed, err := url.Parse(from)
		if err != nil || prefix != "file" {
			return nil, fault.Inputf(
				"a release cannot come from a %s:// URL; give a folder, a bundle archive or an https:// URL", prefix,
			)
		}
		from = parsed.Path
		if filepath.VolumeName(strings.TrimPrefix(from, "/")) != "" {
			from = from[1:]
		}
	}
	return locatePath(from)
}

func locatePath(from string) (Source, error) {
	path, err := filepath.Abs(from)
	if err != nil {
		return nil, err
	}
	info, err := os.Stat(path)
	switch name := filepath.Base(path); {
	case err != nil:
		return nil, fault.Mark(
			fault.Inputf(
				"there is no release at %s (%w); give a release folder, an installed folder, a bundle archive or an https:// URL",
				from,
				errors.Unwrap(err),
			),
			ErrNoRelease,
		)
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
	beside, err := executableDir()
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

func executableDir() (string, error) {
	path, err := os.Executable()
	if err == nil {
		path, err = filepath.EvalSymlinks(path)
	}
	return filepath.Dir(path), err
}

// bundleArchive stands for the installed folder in it, which the loader unpacks before it reads anything.
type bundleArchive string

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
