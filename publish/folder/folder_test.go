package folder_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
)

func push(t *testing.T, dir, site string, options publish.Options) ([]publish.Artifact, error) {
	t.Helper()
	return folder.Push(t.Context(), standin.Open(t, dir, options), site)
}

// mustPush checks the site with sha256sum, and returns the names of what was written.
func mustPush(t *testing.T, dir, site string) (written []string) {
	t.Helper()
	artifacts, err := push(t, dir, site, publish.Options{})
	if err != nil {
		t.Fatal(err)
	}
	check := exec.CommandContext(t.Context(), testkit.Need(t, "sha256sum"), "--check", "--strict", "SHA256SUMS")
	check.Dir = site
	testkit.Exec(t, check).Want(t, 0, "index.json: OK", "cpu.tar.gz: OK", "cpu.cdx.json: OK", ".tgz: OK")
	for _, artifact := range artifacts {
		if artifact.Status == publish.Written {
			written = append(written, artifact.Name)
		}
	}
	return written
}

func TestTheIndexGoesLastAndACutRunIsFinished(t *testing.T) {
	const archive = "ggml-1.1.1-linux-x64-cpu.tar.gz"
	dir := standin.Release(t, standin.Spec{})
	site := t.TempDir()
	testkit.Write(t, site, map[string]string{archive + "/in the way": ""})
	_, err := push(t, dir, site, publish.Options{})
	testkit.WantError(t, err, archive)
	if _, err := release.Open(site); err == nil {
		t.Fatal("the index was published before its files")
	}
	os.RemoveAll(filepath.Join(site, archive))
	if written := mustPush(t, dir, site); written[0] != archive || written[len(written)-1] != "index.json" {
		t.Errorf("the second run wrote %v", written)
	}
	testkit.Write(t, site, map[string]string{archive: "damaged"})
	if written := mustPush(t, dir, site); !slices.Equal(written, []string{archive}) {
		t.Errorf("with one archive damaged, wrote %v", written)
	}
}

func TestAPublishedVersionIsNeverReplaced(t *testing.T) {
	site := t.TempDir()
	rebuilt := standin.Release(t, standin.Spec{Build: "other"})
	mustPush(t, standin.Release(t, standin.Spec{}), site)
	_, err := push(t, rebuilt, site, publish.Options{})
	testkit.WantError(t, err, "1.1.1 is already published")

	mustPush(t, standin.Release(t, standin.Spec{GGML: "1.2.0"}), site)
	if served, err := release.Open(site); err != nil || served.Index.Version != "1.2.0" {
		t.Fatalf("the newer version is not served: %v", err)
	}
	_, err = push(t, rebuilt, site, publish.Options{})
	testkit.WantError(t, err, "1.1.1 is already published")
}

func TestRefusalsAndDryRunsWriteNothing(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	site := filepath.Join(t.TempDir(), "site")
	if planned, err := push(t, dir, site,
		publish.Options{DryRun: true}); err != nil ||
		planned[0].Status != publish.Planned {
		t.Errorf("the dry run gave %v, %v", planned, err)
	}
	_, err := push(t, dir, site, publish.Options{MaxSize: 100})
	testkit.WantError(t, err, "over the limit of 100 B")
	if _, err := os.Stat(site); err == nil {
		t.Error("the folder was made")
	}
	_, err = push(t, dir, dir, publish.Options{})
	testkit.WantError(t, err, "is the release itself")
	_, err = push(t, dir, testkit.Write(t, site, map[string]string{"index.json": `{"pages": []}`}), publish.Options{})
	testkit.WantError(t, err, "not a release's index")
}

func TestAReadOnlyReleaseCanBePublished(t *testing.T) {
	dir := standin.Release(t, standin.Spec{})
	if err := os.Chmod(dir, 0o555); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.Chmod(dir, 0o755) })
	mustPush(t, dir, t.TempDir())
}
