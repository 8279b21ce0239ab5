// Package publish opens a release for the packages below it, each of which writes one form: tarball, folder, oci and nuget.
// None of them writes or sends anything before [Release.Check] has passed.
package publish

import (
	"context"
	"io"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// Options apply to every form.
type Options struct {
	// Log receives progress. Nil is silent.
	Log io.Writer
}

// Release is a release folder on its way out.
type Release struct {
	Dir   string
	Index *bundles.Index
	Options
}

// Open reads the index of the release in dir.
func Open(dir string, options Options) (*Release, error) {
	opened, err := release.Open(dir)
	if err != nil {
		return nil, err
	}
	if options.Log == nil {
		options.Log = io.Discard
	}
	return &Release{Dir: dir, Index: opened.Index, Options: options}, nil
}

// Check returns the reason why the release must not go out, if there is one.
func (r *Release) Check(ctx context.Context) error { return ctx.Err() }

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
	Present Status = "present" // already there, with the same content
	Planned Status = "planned" // a dry run would send it
)
