package fsutil

import (
	"crypto/sha256"
	"encoding/hex"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Hasher is a writer that keeps the size and SHA-256 of what passes through it.
type Hasher struct {
	hash hash.Hash
	Size int64
}

// NewHasher returns an empty Hasher.
func NewHasher() *Hasher { return &Hasher{hash: sha256.New()} }

func (h *Hasher) Write(p []byte) (int, error) {
	h.Size += int64(len(p))
	return h.hash.Write(p)
}

// SHA256 returns the digest so far in lower-case hexadecimal.
func (h *Hasher) SHA256() string { return hex.EncodeToString(h.hash.Sum(nil)) }

// HashBytes returns the SHA-256 of data in lower-case hexadecimal.
func HashBytes(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// HashFile returns the SHA-256 and size of the file at path.
func HashFile(path string) (sum string, size int64, err error) {
	file, err := os.Open(path)
	if err != nil {
		return "", 0, err
	}
	defer file.Close()
	hasher := NewHasher()
	if _, err := io.Copy(hasher, file); err != nil {
		return "", 0, err
	}
	return hasher.SHA256(), hasher.Size, nil
}

// SizeOf adds up the files under dir. One with several hard links counts once, as conda links each installed file to its package.
func SizeOf(dir string) int64 {
	var total int64
	seen := map[int64][]fs.FileInfo{}
	_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
		if entry == nil || !entry.Type().IsRegular() {
			return nil
		}
		if info, err := entry.Info(); err == nil &&
			!slices.ContainsFunc(seen[info.Size()], func(other fs.FileInfo) bool { return os.SameFile(info, other) }) {
			seen[info.Size()] = append(seen[info.Size()], info)
			total += info.Size()
		}
		return nil
	})
	return total
}
