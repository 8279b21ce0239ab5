package fetch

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

// Verifier approves the bytes of an index. It reads any signature through source.
type Verifier = func(ctx context.Context, source Source, index []byte) error

// BareDigest returns a digest in lower case, without its prefix.
func BareDigest(digest string) string {
	return strings.TrimPrefix(strings.ToLower(strings.TrimSpace(digest)), "sha256:")
}

// DigestVerifier accepts only the index with this SHA-256.
func DigestVerifier(digest string) Verifier {
	want := BareDigest(digest)
	return func(_ context.Context, source Source, index []byte) error {
		if raw, err := hex.DecodeString(want); err != nil || len(raw) != 32 {
			return fault.Inputf("the pinned digest %q is not sha256: and 64 hexadecimal digits", digest)
		}
		if got := fsutil.HashBytes(index); got != want {
			return fmt.Errorf("%s %w: its index has the digest sha256:%s, and sha256:%s is pinned",
				source, ErrUntrusted, got, want)
		}
		return nil
	}
}

var errUnsigned = errors.New("a key is pinned, but it has no signature; `ggmlpack sign` signs a release before " +
	"it is published, and bundle archives and installed folders carry none")

// KeyVerifier accepts an index that one of these minisign public keys has signed.
func KeyVerifier(keys []string) Verifier {
	return func(ctx context.Context, source Source, index []byte) error {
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
			err = errUnsigned
		case err != nil:
			return fmt.Errorf("cannot read the signature of %s: %w", source, err)
		default:
			err = signature.Verify(index, signed, pinned...)
		}
		if err != nil {
			return fmt.Errorf("%s %w: %w", source, ErrUntrusted, err)
		}
		return nil
	}
}
