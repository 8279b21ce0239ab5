// Package scheme is where loader/https tells the loader of itself, so that a program without URLs links no HTTP client.
package scheme

import (
	"context"
	"io"

	"github.com/ggmlpack/ggmlpack/bundles"
)

// Source is loader.Source.
type Source interface {
	ReadFile(ctx context.Context, name string) ([]byte, error)
	OpenArchive(ctx context.Context, archive bundles.Archive, offset int64) (io.ReadCloser, error)
	String() string
}

// HTTPS is set while packages initialise, or never.
var HTTPS func(address string) (Source, error)

// OCI is set by importing loader/oci.
var OCI func(reference string) (Source, error)
