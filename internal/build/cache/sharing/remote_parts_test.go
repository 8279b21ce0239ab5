package sharing_test

import (
	"crypto/rand"
	"errors"
	"io"
	"log"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-containerregistry/pkg/registry"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cache/sharing"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

func TestAPulledEntryReportsItsBytes(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := standin.Serve(t, registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	shared, err := sharing.Connect(t.Context(), "oci://"+server.Host+"/cache", true, func(string, ...any) {})
	if err != nil {
		t.Fatal(err)
	}
	noise := make([]byte, 1<<20)
	_, _ = rand.Read(noise)
	entry, err := cache.Parts{
		Dir: t.TempDir(),
	}.Put(
		"key",
		func(dir string) (any, error) { return "", os.WriteFile(filepath.Join(dir, "file"), noise, 0o644) },
	)
	if err := errors.Join(err, shared.Push(t.Context(), "key", entry)); err != nil {
		t.Fatal(err)
	}
	var left []int64
	found, err := shared.Pull(
		t.Context(),
		"key",
		cache.Parts{Dir: t.TempDir()},
		func(done, total int64) { left = append(left, total-done) },
	)
	if !found || err != nil || left[0] <= 0 || left[len(left)-1] != 0 {
		t.Errorf("found %v, error %v, bytes left %v", found, err, left)
	}
}
