package registry_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/remote/transport"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

// formatOne is an image's manifest as the first releases stored it.
const formatOne = `{"schemaVersion": 2, "mediaType": "application/vnd.oci.image.manifest.v1+json",
	"layers": [{"mediaType": "application/vnd.oci.image.layer.v1.tar+gzip", "digest": "sha256:%s"}],
	"annotations": {"io.github.ggmlpack.format": "1", "io.github.ggmlpack.bundle": "linux-x64/cpu"}}`

func TestReadingThroughATokenService(t *testing.T) {
	var layer bytes.Buffer
	out := archive.NewTarGz(&layer)
	if err := errors.Join(
		out.Add(archive.Entry{Path: "release/index.json", Size: 2}, strings.NewReader("{}")),
		out.Close(),
	); err != nil {
		t.Fatal(err)
	}
	sum := fsutil.HashBytes(layer.Bytes())
	manifest := fmt.Sprintf(formatOne, sum)
	storage := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") != "" {
			t.Error("the token reached the storage's host")
		}
		_, _ = w.Write(layer.Bytes())
	}))
	server := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, password, _ := r.BasicAuth()
		switch {
		case r.URL.Path == "/token" && password == standin.Password:
			fmt.Fprint(w, `{"token": "granted"}`)
		case r.Header.Get("Authorization") != "Bearer granted":
			w.Header().Set("WWW-Authenticate", `Bearer realm="http://`+r.Host+`/token"`)
			http.Error(w, "no user has the password "+password, http.StatusUnauthorized)
		case strings.Contains(r.URL.Path, "/blobs/"):
			http.Redirect(w, r, storage.URL, http.StatusTemporaryRedirect)
		default:
			fmt.Fprint(w, map[string]string{
				"one": manifest, "newer": strings.Replace(manifest, `"1"`, `"2"`, 1), "foreign": "{}", "swapped": fmt.Sprintf(formatOne, fsutil.HashBytes(nil)),
			}[path.Base(r.URL.Path)])
		}
	}))
	standin.Login(t, server.Host, standin.Password)
	ref, _ := registry.Parse(server.Host+"/ggml", "one")
	client, err := registry.Connect(t.Context(), ref.Context(), transport.PullScope, nil)
	if err != nil {
		t.Fatal(err)
	}
	found, err := client.Read(t.Context(), ref)
	if err != nil || string(found.Index) != "{}" || found.Signature != nil ||
		!slices.Equal(found.Bundles, []string{"linux-x64/cpu"}) {
		t.Errorf("read %+v: %v", found, err)
	}
	body, err := client.Fetch(t.Context(), bundles.Archive{SHA256: sum}, 10)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if rest, _ := io.ReadAll(body); !bytes.Equal(rest, layer.Bytes()[10:]) {
		t.Error("a server that ignores ranges gave the wrong bytes")
	}
	for tag, says := range map[string]string{"newer": "upgrade ggmlpack", "foreign": "not a ggmlpack release", "swapped": "does not match its digest"} {
		_, err := client.Read(t.Context(), ref.Context().Tag(tag))
		testkit.WantError(t, err, says)
	}

	standin.Login(t, server.Host, "mistyped-password")
	_, err = registry.Connect(t.Context(), ref.Context(), transport.PullScope, nil)
	testkit.WantError(t, err, "has the password ***", "docker login")
}
