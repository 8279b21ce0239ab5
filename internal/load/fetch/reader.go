package fetch

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/store"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Reader reads releases as one caller wants them.
type Reader struct {
	// StoreDir is "" for the user's store.
	StoreDir string
	// Recheck has every file hashed again.
	Recheck bool
	// RequireHashes refuses an installed folder whose binaries have been stripped or signed since.
	RequireHashes bool
	Verifiers     []Verifier
	// Digest is the pinned one, if any, as [BareDigest] gives it.
	Digest string
	// Platform is set where only the parts that are loaded there matter.
	Platform matrix.Platform
	Events   Events
}

// Store returns the caller's store, with no holds yet.
func (rd Reader) Store() *store.Store {
	st := store.At(rd.StoreDir)
	st.Rehash = rd.Recheck
	return st
}

func (rd Reader) newRelease(source Source) *Release {
	return &Release{
		Source: source,
		Store:  rd.Store(),
		Events: rd.Events,
		ways:   &ways{byPart: map[string]*patch.Way{}},
		meter:  &meter{expected: map[string]bundles.Part{}, downloads: map[string]*download{}},
	}
}

// Local reads a source for which [IsLocal] holds.
func (rd Reader) Local(ctx context.Context, source Source) (*Release, error) {
	r := rd.newRelease(source)
	files, err := source.(localSource).unpacked(ctx, r.Store)
	if err != nil {
		return nil, err
	}
	if files.kept == "" && files.isInstalled() {
		_, isArchive := source.(bundleArchive)
		isPinned := len(rd.Verifiers) > 0 || rd.Digest != ""
		r.installed = &installedFolder{folder: files, mayBeChanged: !isArchive && !isPinned && !rd.RequireHashes}
	}
	return r, rd.read(ctx, r, files)
}

// Offered reads what a remote source offers now. With a zero deadline it retries, and waits as long as any download.
func (rd Reader) Offered(ctx context.Context, source Source, deadline time.Time) (*Release, error) {
	rd.Events.Enter(PhaseIndex, source.String())
	r := rd.newRelease(source)
	return r, rd.read(ctx, r, asking{source, rd.Events.Logger, deadline})
}

// Stored reads an index of a remote source from the store, with one of the sets of files that were kept beside it.
func (rd Reader) Stored(ctx context.Context, source Source, index []byte, sets []map[string][]byte) (*Release, error) {
	if len(sets) == 0 {
		sets = []map[string][]byte{nil}
	}
	var err error
	for _, files := range sets {
		r := rd.newRelease(source)
		if err = rd.read(ctx, r, replaying{source, index, files}); err == nil {
			return r, nil
		}
	}
	return nil, err
}

// read takes the index from files, which is the source or a copy of its small files, and verifies it.
func (rd Reader) read(ctx context.Context, r *Release, files Source) error {
	var kept string
	var err error
	if r.installed != nil {
		r.IndexData, err = files.ReadFile(ctx, bundles.InstalledFile)
	} else {
		r.IndexData, kept, err = findIndex(ctx, files, rd.Digest)
	}
	if errors.Is(err, fs.ErrNotExist) {
		err = fault.Inputf("%s is neither a release nor an installed folder (%w); check the address", r.Source, err)
		return fault.Mark(err, ErrNoRelease)
	} else if err != nil {
		return fmt.Errorf("cannot read the release at %s: %w", r.Source, err)
	}
	r.Digest = fsutil.HashBytes(r.IndexData)
	r.Companions = map[string][]byte{}
	beside := &recording{Source: files, kept: kept, files: r.Companions}
	if err := rd.verify(ctx, beside, r.IndexData); err != nil {
		return err
	}
	if r.Index, err = r.parseIndex(r.IndexData, rd.Platform); err != nil {
		return fmt.Errorf("%s: %w", r.Source, err)
	}
	if source, ok := r.Source.(partial); ok {
		list, err := beside.ReadFile(ctx, source.HeldFile())
		if err != nil {
			return fmt.Errorf("cannot read the release at %s: %w", r.Source, err)
		}
		r.Index = narrow(r.Index, string(list))
	}
	if r.installed != nil {
		r.Index, r.installed.subfolders = flatten(r.Index)
	}
	return nil
}

func (rd Reader) verify(ctx context.Context, source Source, data []byte) error {
	for _, verify := range rd.Verifiers {
		if err := verify(ctx, source, data); err != nil {
			return err
		}
	}
	return nil
}

// OfferedNotice reads a remote source's recall notice, and verifies it as it would an index. It also returns the files
// from which [Reader.StoredNotice] can do that again.
func (rd Reader) OfferedNotice(
	ctx context.Context,
	source Source,
	deadline time.Time,
) (*recall.Notice, map[string][]byte, error) {
	files := &recording{Source: asking{source, rd.Events.Logger, deadline}, files: map[string][]byte{}}
	notice, err := rd.readNotice(ctx, files)
	return notice, files.files, err
}

// StoredNotice reads a recall notice from the store.
func (rd Reader) StoredNotice(ctx context.Context, source Source, files map[string][]byte) (*recall.Notice, error) {
	return rd.readNotice(ctx, replaying{Source: source, files: files})
}

func (rd Reader) readNotice(ctx context.Context, files Source) (*recall.Notice, error) {
	data, err := files.ReadFile(ctx, recall.File)
	if err != nil {
		return nil, err
	}
	if err := rd.verify(ctx, asNotice{files}, data); err != nil {
		return nil, err
	}
	notice, err := recall.Parse(data)
	if err != nil {
		return nil, err
	}
	return &notice, nil
}
