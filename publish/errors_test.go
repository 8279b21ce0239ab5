package publish_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
)

func TestACallerCanTellRefusalsApart(t *testing.T) {
	dist := standin.Release(t, standin.Spec{})
	rebuilt := standin.Release(t, standin.Spec{Build: "other"})
	site := t.TempDir()
	push := func(dir string, options publish.Options) error {
		_, err := folder.Push(t.Context(), standin.Open(t, dir, options), site)
		return err
	}
	if err := push(dist, publish.Options{}); err != nil {
		t.Fatal(err)
	}
	damaged := standin.Open(t, standin.Release(t, standin.Spec{}), publish.Options{})
	testkit.Write(t, damaged.Dir, map[string]string{damaged.Index.Parts[0].Archive.Name: "cut"})
	damaged.Signature = []byte("cut")
	_, conflict := publish.Merge(t.Context(), t.TempDir(), dist, rebuilt)
	refusals := map[error]error{
		publish.ErrIncomplete: push(dist,
			publish.Options{Wanted: []matrix.Cell{{Platform: matrix.WinX64, Backend: matrix.CPU}}}),
		publish.ErrAudit:          damaged.Check(t.Context()),
		publish.ErrStaleSignature: damaged.CheckSignature(),
		publish.ErrTooLarge:       push(dist, publish.Options{MaxSize: 1}),
		publish.ErrTaken:          push(rebuilt, publish.Options{}),
		publish.ErrConflict:       conflict,
	}
	for want, err := range refusals {
		for kind := range refusals {
			if errors.Is(err, kind) != errors.Is(want, kind) {
				t.Errorf("for %q, errors.Is(%v, %q) is wrong", want, err, kind)
			}
		}
	}
}

func TestOnlyPackageOCILinksARegistryClient(t *testing.T) {
	if linked := tool(
		t,
		"go",
		"list",
		"-deps",
		".",
		"./tarball",
		"./folder",
		"./nuget",
	).Want(
		t,
		0,
	).Stdout; strings.Contains(
		linked,
		"containerregistry",
	) {
		t.Errorf("they link\n%s", linked)
	}
}
