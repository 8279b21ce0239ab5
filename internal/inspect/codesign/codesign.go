// Package codesign tells whether a file was changed after it was signed. It does not judge who signed it.
package codesign

import (
	"bytes"
	"crypto"
	_ "crypto/sha1" // Older signatures use it.
	_ "crypto/sha256"
	_ "crypto/sha512"
	"encoding/binary"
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
	signature := make([]byte, min(file.Signature.Size, maxSignature))
	if _, err := source.ReadAt(signature, file.Signature.Offset); err != nil {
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

// codeDirectory is the start of Apple's CS_CodeDirectory, which lists a hash for each page of the file.
type codeDirectory struct {
	Magic, _, _, _, Hashes, _, _, Pages, Limit uint32
	HashSize, HashType, _, PageShift           uint8
}

var appleHashes = map[uint8]crypto.Hash{1: crypto.SHA1, 2: crypto.SHA256, 3: crypto.SHA256, 4: crypto.SHA384}

// pagesMatch checks the last code directory of a signature, which has its strongest hash.
func pagesMatch(signed *io.SectionReader, signature []byte) bool {
	const superBlob, directoryMagic = 0xfade0cc0, 0xfade0c02
	word := func(at uint64) uint64 {
		if at+4 > uint64(len(signature)) {
			return 0
		}
		return uint64(binary.BigEndian.Uint32(signature[at:]))
	}
	var blob []byte
	for i := uint64(0); word(0) == superBlob && i < min(word(8), 64); i++ {
		if at := word(16 + 8*i); word(at) == directoryMagic {
			blob = signature[at:]
		}
	}
	var d codeDirectory
	if _, err := binary.Decode(blob, binary.BigEndian,
		&d); err != nil || appleHashes[d.HashType] == 0 || d.HashSize < 20 || d.PageShift < 12 ||
		d.PageShift > 16 {
		return false
	}
	digest := appleHashes[d.HashType].New()
	page := make([]byte, 1<<d.PageShift)
	hashes := blob[min(uint64(d.Hashes), uint64(len(blob))):]
	covered := io.LimitReader(signed, int64(d.Limit))
	for range d.Pages {
		n, _ := io.ReadFull(covered, page)
		digest.Reset()
		digest.Write(page[:n])
		if len(hashes) < int(d.HashSize) || !bytes.HasPrefix(digest.Sum(nil), hashes[:d.HashSize]) {
			return false
		}
		hashes = hashes[d.HashSize:]
	}
	return true
}
