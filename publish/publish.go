// Package publish opens a release for the packages below it, each of which writes one form of it.
// None of them writes or sends anything before [Release.Check] has passed.
package publish

import (
	"errors"
	"io"
	"io/fs"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Options apply to every form.
type Options struct {
	// Wanted are cells without which the release must not go out.
	Wanted []matrix.Cell
	// Policy is the path of the audit's policy file, if there is one.
	Policy string
	// MaxSize is the most bytes that the destination takes in one file. NuGet packages are split to fit it, and any
	// other form is refused if it does not. Zero means 250 MB for NuGet, and otherwise no limit.
	MaxSize int64
	// Limits names the well-known destinations whose limits apply, beyond those that are recognised.
	Limits []Limits
	// DryRun makes a Push do all its checks and change nothing at the destination.
	DryRun bool
	// TakeOver lets a folder's index.json, or a tag that moves, pass to an older version or to a release of another name.
	TakeOver bool
	// Channels are patterns, as path.Match takes them, for tags that may move although they have a digit.
	Channels []string
	// Keep is how many versions a served folder keeps, counted from the newest. Zero keeps all.
	Keep int
	// SignNotice returns the minisign signature of a recall notice, made with the key that signed the release.
	// A signed release needs it to take over.
	SignNotice func(notice []byte) ([]byte, error)
	// Log receives progress. Nil is silent.
	Log io.Writer
}

// Release is a release folder on its way out.
type Release struct {
	Dir   string
	Index *bundles.Index
	// IndexData is the index as it is stored, and Signature is its minisign signature, or nil.
	IndexData, Signature []byte
	// Notice and NoticeSignature are the recall notice that lay beside it, or nil. A mirror takes over with them.
	Notice, NoticeSignature []byte
	Options

	checked bool
}

// Open reads the index of the release in dir.
func Open(dir string, options Options) (*Release, error) {
	if _, err := release.Open(dir); err != nil {
		return nil, err
	}
	if options.Log == nil {
		options.Log = io.Discard
	}
	r := &Release{Dir: dir, Options: options}
	var err error
	for name, content := range map[string]*[]byte{
		bundles.IndexFile:    &r.IndexData,
		signature.File:       &r.Signature,
		recall.File:          &r.Notice,
		recall.SignatureFile: &r.NoticeSignature,
	} {
		*content, err = limits.Index.ReadFile(filepath.Join(dir, name))
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return nil, fault.Input(err)
		}
	}
	if r.Index, err = bundles.Parse(r.IndexData); err != nil {
		return nil, err
	}
	if len(r.Index.Bundles) == 0 {
		return nil, fault.Inputf("%s holds no bundle; `ggmlpack build` adds some", dir)
	}
	return r, nil
}

// Digest returns the digest of the index, which clients can pin.
func (r *Release) Digest() string { return "sha256:" + fsutil.HashBytes(r.IndexData) }

// Sent returns the status of an artifact that the destination lacked.
func (r *Release) Sent() Status {
	if r.DryRun {
		return Planned
	}
	return Written
}

// Artifact is one file, package, layer or tag.
type Artifact struct {
	Name   string `json:"name"`
	Size   int64  `json:"size"`
	SHA256 string `json:"sha256,omitempty"`
	Status Status `json:"status"`
}

// Status says what became of an artifact.
type Status string

// The statuses of an artifact.
const (
	Written Status = "written" // made or sent by this run
	Present Status = "present" // already there
	Planned Status = "planned" // a dry run would send it

	Removed        Status = "removed"   // taken from a served folder by this run
	PlannedRemoval Status = "to-remove" // a dry run would remove it
)
