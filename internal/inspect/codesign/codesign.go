// Package codesign tells whether a file was changed after it was signed. It verifies no certificate.
package codesign

import (
	"bytes"
	"crypto"
	_ "crypto/sha1" // Older signatures use it.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"io"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// maxSignature is enough for the page hashes of an 8 GB file.
const maxSignature = 128 << 20

// Stale reports whether a file has a signature that does not match its content.
func Stale(source io.ReaderAt, file *binfile.File) bool {
	if file.Signature.Size == 0 {
		return false
	}
	signature, err := readSignature(source, file)
	if err != nil {
		return true
	}
	if file.Format == binfile.PE {
		return !holdsImageDigest(source, file, signature)
	}
	return !pagesMatch(io.NewSectionReader(source, file.Start, file.Signature.Offset-file.Start), signature)
}

// holdsImageDigest follows Authenticode, whose digest covers all of a file but its checksum and its signature.
// The digest stands in the signature as it is, so the PKCS #7 structure around it need not be parsed.
func holdsImageDigest(source io.ReaderAt, file *binfile.File, signature []byte) bool {
	between := func(start, end int64) io.Reader { return io.NewSectionReader(source, start, max(end-start, 0)) }
	for _, algorithm := range []crypto.Hash{crypto.SHA256, crypto.SHA1, crypto.SHA384, crypto.SHA512} {
		digest := algorithm.New()
		_, err := io.Copy(
			digest,
			io.MultiReader(between(0, file.Checksum), between(file.Checksum+4, file.SignatureEntry),
				between(file.SignatureEntry+8, file.Signature.Offset)),
		)
		if err == nil && bytes.Contains(signature, digest.Sum(nil)) {
			return true
		}
	}
	return false
}

func readSignature(source io.ReaderAt, file *binfile.File) ([]byte, error) {
	signature := make([]byte, min(file.Signature.Size, maxSignature))
	_, err := source.ReadAt(signature, file.Signature.Offset)
	return signature, err
}
