package loader

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
)

// ErrUntrusted is wrapped by the error for a release that is not the pinned one.
var ErrUntrusted = errors.New("is not trusted")

// PinDigest refuses any release but the one whose index has this SHA-256, which `ggmlpack publish` prints.
// The index names every file by its hash, so this pins them all. Where a newer version has taken over a published
// folder, the pinned one is found among those that the folder keeps.
func PinDigest(digest string) Option {
	want := strings.TrimPrefix(strings.ToLower(strings.TrimSpace(digest)), "sha256:")
	verify := VerifyIndex(func(_ context.Context, source Source, index []byte) error {
		if raw, err := hex.DecodeString(want); err != nil || len(raw) != 32 {
			return fault.Inputf("the pinned digest %q is not sha256: and 64 hexadecimal digits", digest)
		}
		if got := fsutil.HashBytes(index); got != want {
			return fmt.Errorf("%s %w: its index has the digest sha256:%s, and sha256:%s is pinned",
				source, ErrUntrusted, got, want)
		}
		return nil
	})
	return func(s *settings) { verify(s); s.digest = want }
}

// PinKey refuses a release unless its index is signed by one of these minisign public keys. Each is a key's one line,
// or the text of its file.
func PinKey(keys ...string) Option {
	return VerifyIndex(func(ctx context.Context, source Source, index []byte) error {
		var pinned []signature.PublicKey
		for _, text := range keys {
			key, err := signature.ParsePublicKey(text)
			if err != nil {
				return err
			}
			pinned = append(pinned, key)
		}
		signed, err := source.ReadFile(ctx, signature.File)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			err = errors.New(
				"a key is pinned, but it has no signature; `ggmlpack sign` signs a release before it is published, and bundle archives and installed folders carry none",
			)
		case err != nil:
			return fmt.Errorf("cannot read the signature of %s: %w", source, err)
		default:
			err = signature.Verify(index, signed, pinned...)
		}
		if err != nil {
			return fmt.Errorf("%s %w: %w", source, ErrUntrusted, err)
		}
		return nil
	})
}
