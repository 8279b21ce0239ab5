// Package signature signs and verifies an index in minisign's format.
package signature

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"aead.dev/minisign"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// Suffix turns the name of an index into that of its signature.
const Suffix = ".minisig"

// File is the signature's name, beside the index.
const File = bundles.IndexFile + Suffix

// digestMark starts the trusted comment of our own signatures, which shows a stale one to those who have no key.
const digestMark = "sha256:"

// Sign returns the signature of index, which is the same every time. key is the content of a minisign secret key file.
func Sign(index, key []byte, password string) ([]byte, error) {
	key = clean(key)
	var secret minisign.PrivateKey
	var err error
	switch {
	case !minisign.IsEncrypted(key):
		if secret.UnmarshalText(key) != nil {
			return nil, fault.Inputf("this is not a minisign secret key; `minisign -G` makes one")
		}
	case password == "":
		return nil, fault.Input(ErrPassword)
	default:
		if secret, err = minisign.DecryptKey(password, key); err != nil {
			return nil, fault.Input(ErrPassword)
		}
	}
	message := minisign.NewReader(bytes.NewReader(index))
	if _, err := io.Copy(io.Discard, message); err != nil {
		return nil, err
	}
	return message.SignWithComments(secret, digestMark+fsutil.HashBytes(index), "signature of a ggmlpack index"), nil
}

// ErrPassword means that the key is encrypted, and not with the password given.
var ErrPassword = errors.New("the key's password is missing or wrong")

// Current returns an error if signature is damaged, or says that it was made for another index.
func Current(index, signature []byte) error {
	var parsed minisign.Signature
	if parsed.UnmarshalText(clean(signature)) != nil {
		return errors.New("is not a minisign signature")
	}
	if sum, ours := strings.CutPrefix(parsed.TrustedComment, digestMark); ours && sum != fsutil.HashBytes(index) {
		return errors.New("was made before the index last changed")
	}
	return nil
}

// SameKey reports whether two signatures name one key.
func SameKey(a, b []byte) bool {
	var first, second minisign.Signature
	return first.UnmarshalText(clean(a)) == nil && second.UnmarshalText(clean(b)) == nil && first.KeyID == second.KeyID
}

// PublicKey is a minisign public key.
type PublicKey struct{ key minisign.PublicKey }

// ParsePublicKey reads a key's one line, or the whole of its file.
func ParsePublicKey(text string) (PublicKey, error) {
	var key minisign.PublicKey
	if key.UnmarshalText(clean([]byte(text))) != nil {
		// The text is not quoted: it may be a secret key given by mistake.
		return PublicKey{}, fault.Inputf(
			"the pinned key is not a minisign public key, which is one line that starts with RW",
		)
	}
	return PublicKey{key}, nil
}

// Verify returns an error unless one of the keys signed index.
func Verify(index, signature []byte, keys ...PublicKey) error {
	var parsed minisign.Signature
	signature = clean(signature)
	if parsed.UnmarshalText(signature) != nil {
		return fmt.Errorf("%s is not a minisign signature", File)
	}
	for _, pinned := range keys {
		if minisign.Verify(pinned.key, index, signature) {
			return nil
		}
	}
	for _, pinned := range keys {
		if pinned.key.ID() == parsed.KeyID {
			return errors.New("the index has changed since it was signed")
		}
	}
	return fmt.Errorf("the index is signed by key %X, which is not pinned", parsed.KeyID)
}

// clean undoes what editors and CI secrets add to a small text file.
func clean(text []byte) []byte {
	return bytes.TrimSpace(bytes.ReplaceAll(base.Text(text), []byte("\r\n"), []byte("\n")))
}
