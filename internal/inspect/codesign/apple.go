package codesign

import (
	"bytes"
	"crypto"
	"encoding/binary"
	"io"
	"regexp"

	"github.com/ggmlpack/ggmlpack/internal/inspect/binfile"
)

// Signer is what a Mach-O file's signature says about who may load what.
type Signer struct {
	// Team is empty for an ad-hoc signature.
	Team string
	// OwnTeamOnly says that library validation is on: the program loads only Apple's libraries and its own team's.
	OwnTeamOnly bool
}

// The magic numbers and flags of a signature, from XNU's cs_blobs.h.
const (
	magicSuperBlob    = 0xfade0cc0
	magicDirectory    = 0xfade0c02
	magicEntitlements = 0xfade7171

	flagLibraryValidation = 0x2000
	flagHardenedRuntime   = 0x10000
	// versionWithTeam is the first version of a code directory that has a team.
	versionWithTeam = 0x20200
)

var liftsValidation = regexp.MustCompile(`com\.apple\.security\.cs\.disable-library-validation\s*</key>\s*<true\s*/>`)

// SignerOf reads the signature of one architecture of a Mach-O file. Certificates are not verified.
func SignerOf(source io.ReaderAt, file *binfile.File) Signer {
	signature, _ := readSignature(source, file)
	directory := lastBlob(signature, magicDirectory)
	const versionAt, flagsAt, teamAt = 8, 12, 48
	var signer Signer
	if offset := word(directory, teamAt); word(directory, versionAt) >= versionWithTeam && offset != 0 {
		team, _, _ := bytes.Cut(directory[min(offset, uint64(len(directory))):], []byte{0})
		signer.Team = string(team[:min(len(team), 64)])
	}
	flags := word(directory, flagsAt)
	entitlements := lastBlob(signature, magicEntitlements)
	entitlements = entitlements[:min(word(entitlements, 4), uint64(len(entitlements)))]
	signer.OwnTeamOnly = flags&(flagHardenedRuntime|flagLibraryValidation) != 0 && !liftsValidation.Match(entitlements)
	return signer
}

// word returns the big-endian number at an offset, or 0 if that lies outside.
func word(data []byte, at uint64) uint64 {
	if at+4 > uint64(len(data)) {
		return 0
	}
	return uint64(binary.BigEndian.Uint32(data[at:]))
}

// lastBlob returns the signature from the start of its last blob of a kind, or nil.
func lastBlob(signature []byte, magic uint64) []byte {
	if word(signature, 0) != magicSuperBlob {
		return nil
	}
	var blob []byte
	for i := range min(word(signature, 8), 64) {
		if at := word(signature, 16+8*i); word(signature, at) == magic {
			blob = signature[at:]
		}
	}
	return blob
}

// codeDirectory is the start of Apple's CS_CodeDirectory, which lists a hash for each page of the file.
type codeDirectory struct {
	Magic, _, _, _, Hashes, _, _, Pages, Limit uint32
	HashSize, HashType, _, PageShift           uint8
}

var appleHashes = map[uint8]crypto.Hash{1: crypto.SHA1, 2: crypto.SHA256, 3: crypto.SHA256, 4: crypto.SHA384}

// pagesMatch checks the last code directory of a signature, which has its strongest hash.
func pagesMatch(signed *io.SectionReader, signature []byte) bool {
	blob := lastBlob(signature, magicDirectory)
	var d codeDirectory
	_, err := binary.Decode(blob, binary.BigEndian, &d)
	if err != nil || appleHashes[d.HashType] == 0 || d.HashSize < 20 || d.PageShift < 12 || d.PageShift > 16 {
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
