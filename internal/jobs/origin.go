package jobs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/download"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/loader"
	ocisource "github.com/ggmlpack/ggmlpack/loader/oci"
	"github.com/ggmlpack/ggmlpack/publish"
)

// locate is [loader.Locate], and also takes an OCI layout as DIR or DIR:TAG.
func locate(from string) (loader.Source, error) {
	if ocisource.IsLayout(from) {
		return ocisource.Layout(from)
	}
	return loader.Locate(from)
}

// localFolder returns the folder in which the release can be read as it lies, or "" if it must be fetched.
func localFolder(from string) string {
	if strings.Contains(from, "://") || strings.HasSuffix(from, release.KeptSuffix) || ocisource.IsLayout(from) {
		return ""
	}
	if filepath.Base(from) == bundles.IndexFile {
		return filepath.Dir(from)
	}
	return from
}

// open returns the release, which it fetches into a scratch folder if need be. done removes that folder.
func (o Outgoing) open(
	ctx context.Context,
	progress *ui.Progress,
	options publish.Options,
) (rel *publish.Release, done func(), err error) {
	verify, err := verifier(o.PinKeys)
	if err != nil {
		return nil, nil, err
	}
	if dir := localFolder(o.Release); dir != "" || o.Release == "" {
		if rel, err = publish.Open(dir, options); err != nil {
			return nil, nil, err
		}
		return rel, func() {}, verify(rel.IndexData, rel.Signature)
	}
	source, err := locate(o.Release)
	if err != nil {
		return nil, nil, err
	}
	scratch, err := os.MkdirTemp("", "ggmlpack-release-")
	if err != nil {
		return nil, nil, err
	}
	done = func() { _ = os.RemoveAll(scratch) }
	if err = download.Release(ctx, source, scratch, verify, progress); err == nil {
		rel, err = publish.Open(scratch, options)
	}
	if err != nil {
		done()
		return nil, nil, err
	}
	return rel, done, nil
}

// verifier returns a check that one of the keys signed an index. Without keys, every index passes.
func verifier(pinned []string) (download.Verify, error) {
	texts, err := readPinKeys(pinned)
	if err != nil {
		return nil, err
	}
	var keys []signature.PublicKey
	for _, text := range texts {
		key, err := signature.ParsePublicKey(text)
		if err != nil {
			return nil, err
		}
		keys = append(keys, key)
	}
	return func(index, signed []byte) error {
		if len(keys) == 0 {
			return nil
		}
		if signed == nil {
			return errors.New("the release is not signed, and --pin-key asks for a signature")
		}
		return signature.Verify(index, signed, keys...)
	}, nil
}
