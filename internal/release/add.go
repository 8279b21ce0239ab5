package release

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// Add puts parts into the release in dir, in place of those with the same IDs, and creates it if there is none.
// head gives the name, version and source. Archives land before the index names them, so a kill leaves the old release
// or the new.
func Add(ctx context.Context, dir string, head bundles.Index, staged []Staged) (*Release, error) {
	return update(ctx, dir, head, staged, false)
}

// Replace is [Add], except that a release of another source is dropped whole where Add would refuse to mix the two.
func Replace(ctx context.Context, dir string, head bundles.Index, staged []Staged) (*Release, error) {
	return update(ctx, dir, head, staged, true)
}

func update(ctx context.Context, dir string, head bundles.Index, staged []Staged, replace bool) (*Release, error) {
	unlock, err := fsutil.LockFolder(ctx, dir, SymbolsDir)
	if err != nil {
		return nil, fmt.Errorf("cannot write the release in %s: %w", dir, err)
	}
	defer unlock()
	var parts, before []bundles.Part
	for _, part := range staged {
		parts = append(parts, part.Part)
	}
	old, err := Open(dir)
	if err == nil {
		before = old.Index.Parts
		kept, err := old.survivors(head.GGML, parts)
		if err != nil && !replace {
			return nil, err
		}
		parts = append(parts, kept...)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	index, err := Assemble(head, parts)
	if err != nil {
		return nil, err
	}
	// A version that gives way to another may have been published by any means.
	if old != nil && (old.Index.Name != index.Name || old.Index.Version != index.Version) {
		if err := old.KeepSymbols(); err != nil {
			return nil, err
		}
	}
	updated := &Release{Dir: dir, Index: index}
	if err := updated.write(staged); err != nil {
		return nil, fmt.Errorf("cannot write the release in %s: %w", dir, err)
	}
	updated.dropPackedSymbols()
	if !IsServed(dir) {
		updated.removeUnused(before)
	}
	return updated, nil
}

// removeUnused removes the archives of the earlier parts that the index no longer names.
func (r *Release) removeUnused(earlier []bundles.Part) {
	named := r.archivesOf(r.Index.Parts)
	for _, path := range r.archivesOf(earlier) {
		if IsPartArchive(filepath.Base(path)) && !slices.Contains(named, path) {
			_ = os.Remove(path)
		}
	}
}

func (r *Release) archivesOf(parts []bundles.Part) (paths []string) {
	for _, part := range parts {
		staged := r.Staged(part)
		paths = append(paths, staged.ArchivePath, staged.SymbolsPath)
	}
	return paths
}

// Accepts tells, before any work is done, whether Add would take parts with these IDs into dir.
func Accepts(dir string, source bundles.Source, parts []bundles.Part) error {
	old, err := Writable(dir)
	if old != nil {
		_, err = old.survivors(source, parts)
	}
	return err
}

// Writable tells, before any work is done, whether Replace would work in dir. It returns the release there, if there is
// one.
func Writable(dir string) (*Release, error) {
	probe := ""
	err := os.MkdirAll(dir, 0o755)
	if err == nil {
		probe, err = os.MkdirTemp(dir, fsutil.TempPrefix)
	}
	if err != nil {
		return nil, fault.Inputf("cannot write the release in %s (%w); choose another --out", dir, err)
	}
	_ = os.Remove(probe)
	old, err := Open(dir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return old, err
}

// survivors returns the parts that stay when the incoming ones are added.
func (r *Release) survivors(source bundles.Source, incoming []bundles.Part) ([]bundles.Part, error) {
	const remedy = "choose another --out, or start afresh with `ggmlpack build --replace`"
	if r.Index.GGML.Version != source.Version {
		return nil, fault.Inputf("%s holds ggml %s, which cannot be mixed with ggml %s; %s",
			r.Dir, r.Index.GGML.Version, source.Version, remedy)
	}
	kept := base.Filter(r.Index.Parts, func(old bundles.Part) bool { return !replaced(old, r.Index.Parts, incoming) })
	if len(kept) > 0 && r.Index.GGML.SHA256 != "" && source.SHA256 != "" && r.Index.GGML.SHA256 != source.SHA256 {
		return nil, fault.Inputf("%s in %s comes from another source tree (%.12s, now %.12s); build it again too, %s",
			kept[0].ID, r.Dir, r.Index.GGML.SHA256, source.SHA256, remedy)
	}
	return kept, nil
}

func (r *Release) write(staged []Staged) error {
	data, err := r.Index.Marshal()
	if err != nil {
		return err
	}
	for _, part := range staged {
		placed := r.Staged(part.Part)
		if !placed.Intact() {
			if err := fsutil.Copy(placed.ArchivePath, part.ArchivePath); err != nil {
				return err
			}
		}
		symbols, named := part.StagedSymbols()
		if kept, _ := placed.StagedSymbols(); named && !kept.Intact() && symbols.Intact() {
			if err := fsutil.Copy(kept.ArchivePath, symbols.ArchivePath); err != nil {
				return err
			}
		}
	}
	return fsutil.WriteFile(filepath.Join(r.Dir, bundles.IndexFile), data)
}
