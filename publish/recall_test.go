package publish_test

import (
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"log"
	"os"
	"testing"

	"aead.dev/minisign"
	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/loader"
	ocisource "github.com/ggmlpack/ggmlpack/loader/oci"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
	"github.com/ggmlpack/ggmlpack/publish/oci"
)

// memoryRegistry returns the host of an empty registry.
func memoryRegistry(t *testing.T) string {
	t.Helper()
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	return standin.Serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0)))).Host
}

// newSigner returns a public key, and a function that signs with its secret key.
func newSigner() (public string, sign func([]byte) ([]byte, error)) {
	publicKey, secret, _ := minisign.GenerateKey(rand.Reader)
	key, _ := secret.MarshalText()
	return publicKey.String(), func(data []byte) ([]byte, error) { return signature.Sign(data, key, "") }
}

func TestARecallLastsUntilANewerVersionLeads(t *testing.T) {
	public, sign := newSigner()
	_, signWithAnother := newSigner()
	pinned, _ := signature.ParsePublicKey(public)
	releases := map[string]*publish.Release{}
	for _, version := range []string{"1.0.0", "1.0.1", "1.5.0", "2.0.0", "2.0.1"} {
		rel := standin.Open(t, standin.Release(t, standin.Spec{Version: version}), publish.Options{})
		rel.Signature, _ = sign(rel.IndexData)
		releases[version] = rel
	}
	identity := func(version string) recall.Release {
		return recall.Release{Name: "ggml", Version: version, Digest: releases[version].Digest()}
	}
	site := t.TempDir()
	stable := "oci://" + memoryRegistry(t) + "/ggml:stable"
	tag, _ := ocisource.Source(stable + "-cpu")
	for destination, source := range map[string]loader.Source{site: loader.FS(os.DirFS(site)), stable: tag} {
		push := func(version string, takeOver bool, sign func([]byte) ([]byte, error)) (err error) {
			rel := releases[version]
			rel.TakeOver = takeOver
			rel.SignNotice = sign
			if destination == site {
				_, err = folder.Push(t.Context(), rel, site)
			} else {
				_, err = oci.Push(t.Context(), rel, stable)
			}
			return err
		}
		mustPush := func(version string, takeOver bool, sign func([]byte) ([]byte, error)) {
			t.Helper()
			if err := push(version, takeOver, sign); err != nil {
				t.Fatal(err)
			}
		}
		wantMove := func(offered, running string, want bool) {
			t.Helper()
			data, _ := source.ReadFile(t.Context(), recall.File)
			signed, _ := source.ReadFile(t.Context(), recall.SignatureFile)
			notice, err := recall.Parse(data)
			if err := errors.Join(err, signature.Verify(data, signed, pinned)); err != nil {
				t.Fatalf("%s: %v", source, err)
			}
			if notice.Allows(identity(offered), identity(running)) != want {
				t.Errorf("%s: from %s to %s: want %v with\n%s", source, running, offered, want, data)
			}
		}
		wantNoNotice := func() {
			t.Helper()
			for _, file := range []string{recall.File, recall.SignatureFile} {
				if _, err := source.ReadFile(t.Context(), file); !errors.Is(err, fs.ErrNotExist) {
					t.Errorf("%s: reading %s gave %v", source, file, err)
				}
			}
		}
		for _, version := range []string{"1.0.0", "1.5.0", "2.0.0"} {
			mustPush(version, false, nil)
		}
		testkit.WantError(t, push("1.0.0", true, nil), "signed recall notice", "no key")
		testkit.WantError(t, push("1.0.0", true, signWithAnother), "not the one that signed")
		wantNoNotice()

		mustPush("1.0.0", true, sign)
		wantMove("1.0.0", "2.0.0", true)
		wantMove("1.0.0", "1.5.0", true)
		wantMove("1.5.0", "2.0.0", false)

		mustPush("1.0.1", false, nil)
		wantMove("1.0.1", "2.0.0", true)
		wantMove("1.0.0", "1.0.1", false)

		mustPush("1.5.0", false, sign)
		wantMove("1.5.0", "2.0.0", true)

		testkit.WantError(t, push("2.0.0", false, nil), "signed recall notice", "no key")
		mustPush("2.0.0", false, sign)
		mustPush("2.0.0", false, nil)
		wantMove("2.0.0", "1.5.0", true)

		mustPush("2.0.1", false, nil)
		wantNoNotice()
	}
}
