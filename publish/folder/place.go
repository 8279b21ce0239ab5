package folder

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/succession"
)

// file is copied from a folder unless it has data.
type file struct {
	publish.Artifact
	from string
	data []byte
}

func inMemory(name string, data []byte) file {
	return file{
		Artifact: publish.Artifact{Name: name, Size: int64(len(data)), SHA256: fsutil.HashBytes(data)},
		data:     data,
	}
}

func place(
	ctx context.Context,
	rel *publish.Release,
	dir string,
	files []file,
	notice succession.Signed,
) ([]publish.Artifact, error) {
	sums, err := release.ReadSums(dir, rel.Index.Name)
	if err != nil {
		return nil, err
	}
	// A client that sees an older index must find the notice at once.
	files = append(files, noticeFiles(notice)...)
	files = append(files, inMemory(release.KeptIndex(rel.Index), rel.IndexData))
	if rel.Signature != nil {
		files = append(files, inMemory(release.KeptIndex(rel.Index)+signature.Suffix, rel.Signature),
			inMemory(signature.File, rel.Signature))
	}
	files = append(files, inMemory(bundles.IndexFile, rel.IndexData))
	var artifacts []publish.Artifact
	for i := range files {
		if err := cmp.Or(ctx.Err(), files[i].compare(rel, dir, sums)); err != nil {
			return nil, err
		}
		artifacts = append(artifacts, files[i].Artifact)
		// A notice comes and goes while the index stays, so it is not among the checksums.
		if !strings.HasPrefix(files[i].Name, recall.File) {
			sums.Ours[files[i].Name] = files[i].SHA256
		}
	}
	if rel.DryRun {
		return artifacts, nil
	}
	for _, f := range files {
		if f.Status == publish.Written && f.data == nil {
			if err := cmp.Or(fsutil.Copy(filepath.Join(dir, f.Name), filepath.Join(f.from, f.Name)), ctx.Err()); err != nil {
				return nil, fmt.Errorf("cannot publish %s to %s: %w", f.Name, dir, err)
			}
		}
	}
	if err := writeIndex(rel, dir, sums, files); err != nil {
		return nil, fmt.Errorf("cannot publish the index to %s: %w", dir, err)
	}
	return artifacts, removeOldNotice(dir, notice)
}

// compare sets the file's status by what dir holds under its name.
func (f *file) compare(rel *publish.Release, dir string, sums *release.Sums) error {
	path := filepath.Join(dir, f.Name)
	sum, size, err := fsutil.HashFile(path)
	_, unpublished := os.Stat(filepath.Join(dir, release.KeptIndex(rel.Index)))
	switch listed := sums.Ours[f.Name]; {
	case sum == f.SHA256:
		f.Status = publish.Present
	case patch.IsFile(f.Name):
		f.Status = rel.Sent()
	case err == nil && listed == "" && strings.HasSuffix(f.Name, patch.ListSuffix):
		return release.InTheWay(path, publish.ErrTaken)
	case err == nil && f.data == nil && sum == listed && unpublished == nil:
		// An archive that is published and whole stays, even if a later ggmlpack would compress it differently.
		f.Size = size
		f.SHA256 = sum
		f.Status = publish.Present
	case err == nil && sum == listed && release.IsPartArchive(f.Name):
		return fault.Mark(fmt.Errorf("%s has other bytes, and belongs to a published version", path), publish.ErrTaken)
	case err == nil && f.data == nil && listed == "" && !release.IsPartArchive(f.Name):
		return release.InTheWay(path, publish.ErrTaken)
	default:
		f.Status = rel.Sent()
	}
	return nil
}

// writeIndex writes the files that make the release the folder's current one. It does not stop when a context ends.
func writeIndex(rel *publish.Release, dir string, sums *release.Sums, files []file) error {
	files = slices.DeleteFunc(files, func(f file) bool { return f.data == nil || f.Status != publish.Written })
	newIndex := slices.ContainsFunc(files, func(f file) bool { return f.Name == bundles.IndexFile })
	old, _ := limits.Key.ReadFile(filepath.Join(dir, signature.File))
	stale := old != nil && !bytes.Equal(old, rel.Signature) && (newIndex || signature.Current(rel.IndexData, old) != nil)
	if stale && rel.Signature == nil {
		sums.Drop(signature.File)
	}
	if err := sums.Write(); err != nil {
		return err
	}
	_, noIndex := os.Stat(filepath.Join(dir, bundles.IndexFile))
	for _, f := range files {
		if f.Name == signature.File && stale && newIndex && noIndex == nil {
			return replacePair(dir, rel.IndexData, rel.Signature)
		}
		if err := fsutil.WriteFile(filepath.Join(dir, f.Name), f.data); err != nil {
			return err
		}
	}
	if stale && rel.Signature == nil {
		return os.Remove(filepath.Join(dir, signature.File))
	}
	return nil
}
