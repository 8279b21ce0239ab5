package folder_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"aead.dev/minisign"

	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
)

func TestOnlyANewerVersionTakesOverUnasked(t *testing.T) {
	site := t.TempDir()
	newer := standin.Release(t, standin.Spec{Version: "1.10.0"})
	mustPush(t, standin.Release(t, standin.Spec{Version: "1.9.0"}), site)
	renamed := standin.Release(t, standin.Spec{Version: "2.0.0"})
	index, _ := os.ReadFile(filepath.Join(renamed, "index.json"))
	testkit.Write(t, renamed,
		map[string]string{"index.json": strings.Replace(string(index), `"name": "ggml"`, `"name": "other"`, 1)})
	for _, dir := range []string{standin.Release(t, standin.Spec{Version: "1.9.0"}), standin.Release(t, standin.Spec{Version: "1.10.0-rc.1"}), renamed} {
		if _, err := push(t, newer, site, publish.Options{TakeOver: true}); err != nil {
			t.Fatal(err)
		}
		if _, err := push(t, dir, site,
			publish.Options{}); !errors.Is(err, publish.ErrTaken) ||
			!strings.Contains(err.Error(), "--take-over") {
			t.Errorf("unasked: %v", err)
		}
		_, err := push(t, dir, site, publish.Options{TakeOver: true})
		if err != nil ||
			string(
				standin.Open(t, site, publish.Options{}).IndexData,
			) != string(
				standin.Open(t, dir, publish.Options{}).IndexData,
			) {
			t.Errorf("asked: %v", err)
		}
	}
}

// cutWhenSigned is cancelled from the moment that the site has this signature.
type cutWhenSigned struct {
	context.Context
	site, signature string
}

func (c cutWhenSigned) Err() error {
	if there, _ := os.ReadFile(filepath.Join(c.site, signature.File)); string(there) == c.signature {
		return context.Canceled
	}
	return nil
}

func TestACutPublishLocksOutNoPinnedClient(t *testing.T) {
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	public, secret, _ := minisign.GenerateKey(rand.Reader)
	key, _ := secret.MarshalText()
	site := t.TempDir()
	for _, version := range []string{"1.0.0", "2.0.0"} {
		rel := standin.Open(t, standin.Release(t, standin.Spec{Version: version}), publish.Options{})
		rel.Signature, _ = signature.Sign(rel.IndexData, key, "")
		ctx := t.Context()
		if version != "1.0.0" {
			ctx = cutWhenSigned{ctx, site, string(rel.Signature)}
		}
		_, cut := folder.Push(ctx, rel, site)
		if _, err := loader.InstallAll(
			t.Context(),
			loader.FS(os.DirFS(site)),
			t.TempDir(),
			matrix.LinuxX64,
			loader.PinKey(public.String()),
		); err != nil {
			t.Errorf("after %s ended in %v: %v", version, cut, err)
		}
	}
	unsigned := standin.Release(t, standin.Spec{Version: "3.0.0"})
	_, err := push(t, unsigned, site, publish.Options{})
	testkit.WantError(t, err, "pin a key", "ggmlpack sign")
	if _, err := push(t, unsigned, site, publish.Options{TakeOver: true}); err != nil {
		t.Fatal(err)
	}
	if left := standin.Open(t, site, publish.Options{}).Signature; left != nil {
		t.Error("the old signature stayed")
	}
}
