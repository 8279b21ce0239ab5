package npm

import (
	"bufio"
	"bytes"
	"context"
	"crypto/sha1"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/release/order"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// dist says where a version's file is, and what it hashes to.
type dist struct {
	Integrity string `json:"integrity"`
	Shasum    string `json:"shasum"`
	Tarball   string `json:"tarball"`
}

func hashesOf(path string) (dist, error) {
	file, err := os.Open(path)
	if err != nil {
		return dist{}, err
	}
	defer file.Close()
	// Registries still demand the SHA-1. Clients check the other.
	legacy := sha1.New()
	strong := sha512.New()
	_, err = io.Copy(io.MultiWriter(legacy, strong), file)
	return dist{
		Integrity: "sha512-" + base64.StdEncoding.EncodeToString(strong.Sum(nil)),
		Shasum:    hex.EncodeToString(legacy.Sum(nil)),
	}, err
}

// tagFor keeps a pre-release, or a fix to an older version, from becoming what `npm install NAME` gets.
func tagFor(version, latest string) string {
	final, _, _ := strings.Cut(version, "-")
	switch {
	case order.Older(version, latest):
		return "previous"
	case order.Older(version, final):
		return "next"
	}
	return "latest"
}

// Upload sends one JSON document, in which the file stands as base64.
func (r *registry) Upload(ctx context.Context, p pkgfile.Package, task *ui.Task) error {
	head, err := r.uploadHead(p)
	if err != nil {
		return transfer.Permanent(err)
	}
	const tail = `"}}}`
	req, err := http.NewRequestWithContext(ctx, http.MethodPut, r.urlOf(p.ID), nil)
	if err != nil {
		return transfer.Permanent(err)
	}
	req.ContentLength = int64(len(head) + base64.StdEncoding.EncodedLen(int(p.Size)) + len(tail))
	req.GetBody = func() (io.ReadCloser, error) {
		encoded := encodeFile(p.Path)
		body := struct {
			io.Reader
			io.Closer
		}{io.MultiReader(bytes.NewReader(head), encoded, strings.NewReader(tail)), encoded}
		return transfer.Watch(body, func(done int64) { task.Set(done, req.ContentLength) }), nil
	}
	req.Header.Set("Content-Type", "application/json")
	if req.Body, err = req.GetBody(); err != nil {
		return err
	}
	return r.client.Send(req, feed.SameHost, nil)
}

// uploadHead returns the document up to the place of the file's data, which is its last value.
func (r *registry) uploadHead(p pkgfile.Package) ([]byte, error) {
	type version struct {
		manifest
		ID   string `json:"_id"`
		Dist dist   `json:"dist"`
	}
	type attachment struct {
		ContentType string `json:"content_type"`
		Length      int64  `json:"length"`
		Data        string `json:"data"`
	}
	described := version{manifest: r.plan.named(p.ID, "").manifest, ID: p.ID + "@" + p.Version}
	var err error
	if described.Dist, err = hashesOf(p.Path); err != nil {
		return nil, err
	}
	file := p.ID + "-" + p.Version + ".tgz"
	public := *r.address.URL
	public.RawQuery = ""
	described.Dist.Tarball = public.JoinPath(p.ID, "-", file).String()
	upload := struct {
		ID          string                `json:"_id"`
		Name        string                `json:"name"`
		Description string                `json:"description"`
		Access      string                `json:"access,omitempty"`
		Tags        map[string]string     `json:"dist-tags"`
		Versions    map[string]version    `json:"versions"`
		Attachments map[string]attachment `json:"_attachments"`
	}{
		ID:          p.ID,
		Name:        p.ID,
		Description: described.Description,
		Tags:        map[string]string{tagFor(p.Version, r.latest[p.ID]): p.Version},
		Versions:    map[string]version{p.Version: described},
		Attachments: map[string]attachment{file: {ContentType: "application/octet-stream", Length: p.Size}},
	}
	if r.plan.Public {
		upload.Access = "public"
	}
	whole, err := json.Marshal(upload)
	return bytes.TrimSuffix(whole, []byte(`"}}}`)), err
}

// encodeFile streams a file as base64, so that a large one is never in memory.
func encodeFile(path string) io.ReadCloser {
	source, sink := io.Pipe()
	go func() {
		file, err := os.Open(path)
		if err != nil {
			sink.CloseWithError(err)
			return
		}
		defer file.Close()
		buffered := bufio.NewWriterSize(sink, 256<<10)
		encoder := base64.NewEncoder(base64.StdEncoding, buffered)
		_, err = io.Copy(encoder, file)
		sink.CloseWithError(errors.Join(err, encoder.Close(), buffered.Flush()))
	}()
	return source
}
