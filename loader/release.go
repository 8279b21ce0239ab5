package loader

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/store"
)

// release is a source whose index has been read and verified.
type release struct {
	source Source
	// settings are the caller's, with the names resolved against this index.
	settings *settings
	index    *bundles.Index
	store    *store.Store
	// indexData has the SHA-256 digest, and companions are the small files that were read with it.
	indexData  []byte
	digest     string
	companions map[string][]byte
	// offline is set where no part may be fetched.
	offline bool
	// installed is set where the parts' files lie unpacked, and subfolders names the parts that lie in a folder of their own.
	installed  *folder
	subfolders map[string]string
	// more is set where some parts come from another release.
	more *onDemand
}

func newRelease(source Source, s *settings) *release {
	own := *s
	return &release{source: source, settings: &own, store: s.openStore(), offline: s.offline && !isLocal(source)}
}

// isLocal holds for the sources that are at hand, of which the store keeps no versions.
func isLocal(source Source) bool {
	switch source.(type) {
	case folder, bundleArchive:
		return true
	}
	return false
}

// readRelease is for those who load nothing here, so what was pinned or rolled back on this machine does not count.
// A stored version stands in only for a source that cannot be reached. It resolves the names in s.
func readRelease(ctx context.Context, source Source, s *settings) (r *release, err error) {
	if isLocal(source) {
		r, err = readLocal(ctx, source, s)
	} else {
		r, err = newShelf(source, s).forInstall(ctx)
	}
	if err != nil {
		return nil, err
	}
	*s = *r.settings
	r.settings = s
	return r, nil
}

func readLocal(ctx context.Context, source Source, s *settings) (*release, error) {
	r := newRelease(source, s)
	local, _ := source.(folder)
	if archive, ok := source.(bundleArchive); ok {
		dir, err := r.store.Archive(ctx, string(archive))
		if err != nil {
			return nil, err
		}
		local = folder{files: os.DirFS(dir), dir: dir}
	}
	if local.fault != nil {
		return nil, local.fault
	}
	if local.kept == "" && local.isInstalled() {
		r.installed = &local
	}
	return r, r.read(ctx, local)
}

// read takes the index from files, which is the source or a copy of its small files, and verifies it.
func (r *release) read(ctx context.Context, files Source) error {
	s := r.settings
	data, kept, err := r.findIndex(ctx, files)
	if errors.Is(err, fs.ErrNotExist) {
		return fault.Mark(
			fault.Inputf("%s is neither a release nor an installed folder (%w); check the address", r.source, err),
			ErrNoRelease,
		)
	} else if err != nil {
		return fmt.Errorf("cannot read the release at %s: %w", r.source, err)
	}
	beside := &recording{Source: files, kept: kept, files: map[string][]byte{}}
	r.indexData = data
	r.digest = fsutil.HashBytes(data)
	r.companions = beside.files
	for _, verify := range s.verifiers {
		if err := verify(ctx, beside, data); err != nil {
			return err
		}
	}
	if r.index, err = r.parseIndex(data, s.loadingOn); err != nil {
		return fmt.Errorf("%s: %w", r.source, err)
	}
	if err := s.resolve(r.index); err != nil {
		return err
	}
	if err := r.narrow(ctx, beside); err != nil {
		return err
	}
	s.warnOfUnmet(r.index)
	if r.installed != nil {
		r.flatten()
	}
	return nil
}

func (r *release) String() string { return strings.TrimSpace(r.index.Name + " " + r.index.Version) }

// flatten gives an installed folder's files the paths that they have in a release.
func (r *release) flatten() {
	r.subfolders = map[string]string{}
	for _, part := range r.index.Parts {
		prefix := part.Folder + "/"
		if part.Folder == "" ||
			slices.ContainsFunc(part.Files, func(f bundles.File) bool { return !strings.HasPrefix(f.Path, prefix) }) {
			continue
		}
		r.subfolders[part.ID] = part.Folder
		for i := range part.Files {
			part.Files[i].Path = strings.TrimPrefix(part.Files[i].Path, prefix)
		}
	}
}
