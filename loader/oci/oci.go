// Package oci lets the loader read a release from an OCI registry. It is a package of its own so that programs which
// have no use for it do not link a registry client. Importing it is enough for loader.Open to accept references:
//
//	import _ "github.com/ggmlpack/ggmlpack/loader/oci"
package oci

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"

	"github.com/ggmlpack/ggmlpack/internal/release/recall"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/loader"
)

// heldFile lists the bundles that a reference holds.
const heldFile = "bundles.txt"

func init() {
	fetch.OCI.Open = Source
}

// Source returns the release at oci://HOST/REPO:TAG or oci://HOST/REPO@sha256:DIGEST.
// Credentials come from the Docker keychain. Nothing is fetched until the source is used.
func Source(reference string) (loader.Source, error) {
	ref, err := registry.Parse(reference, name.DefaultTag)
	if err != nil {
		return nil, err
	}
	return &source{ref: ref}, nil
}

type source struct {
	ref name.Reference

	mu     sync.Mutex
	client *registry.Client
	// release is what the reference held when its index was last read. A tag may move between two requests.
	release *registry.Release
}

func (s *source) String() string { return registry.Scheme + s.ref.Name() }

// HeldFile tells the loader that a reference may hold only some of its index's bundles.
func (s *source) HeldFile() string { return heldFile }

func (s *source) ReadFile(ctx context.Context, file string) ([]byte, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	if file == recall.File || file == recall.SignatureFile {
		return s.readNotice(ctx, client, file)
	}
	if strings.HasSuffix(file, patch.ListSuffix) {
		list, err := client.ReadPatchList(ctx, file)
		if list == nil && err == nil {
			return nil, s.absent(file)
		}
		return list, classify(err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.release == nil || file == bundles.IndexFile {
		if s.release, err = client.Read(ctx, s.ref); err != nil {
			return nil, classify(err)
		}
	}
	switch {
	case file == bundles.IndexFile:
		return s.release.Index, nil
	case file == signature.File && s.release.Signature != nil:
		return s.release.Signature, nil
	case file == s.HeldFile():
		return []byte(strings.Join(s.release.Bundles, "\n")), nil
	}
	return nil, s.absent(file)
}

func (s *source) absent(file string) error {
	return fmt.Errorf("%s of %s: %w", file, s, fs.ErrNotExist)
}

// readNotice returns the tag's recall notice, or the signature of that.
func (s *source) readNotice(ctx context.Context, client *registry.Client, file string) ([]byte, error) {
	data, signed, err := client.ReadNotice(ctx, s.ref)
	if err != nil {
		return nil, classify(err)
	}
	if file == recall.SignatureFile {
		data = signed
	}
	if data == nil {
		return nil, s.absent(file)
	}
	return data, nil
}

func (s *source) OpenArchive(ctx context.Context, archive bundles.Archive, offset int64) (io.ReadCloser, error) {
	client, err := s.connect(ctx)
	if err != nil {
		return nil, err
	}
	body, err := client.Fetch(ctx, archive, offset)
	return body, classify(err)
}

func (s *source) connect(ctx context.Context) (_ *registry.Client, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.client == nil {
		s.client, err = registry.Connect(ctx, s.ref.Context(), transport.PullScope, nil)
	}
	return s.client, classify(err)
}

// classify marks the answers that the loader should not retry.
func classify(err error) error { return transfer.Classify(err, registry.Status(err)) }
