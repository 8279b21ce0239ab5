package loader_test

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"aead.dev/minisign"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/recall"
	"github.com/ggmlpack/ggmlpack/internal/release/signature"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// The flaws that a version can be made with.
const (
	sound      = ""
	noGPU      = "it has no GPU backend"
	brokenCUDA = "its CUDA modules crash"
	slowCUDA   = "its CUDA modules compile for ever"
	brokenCPU  = "its CPU level crashes"
)

const crashingModule = "#include <stdlib.h>\nvoid *ggml_backend_init(void) { abort(); }"

const compilingModule = `#include <stdlib.h>
#include <string.h>
#include <unistd.h>
void *ggml_backend_init(void) { for (;; usleep(200000)) memset(malloc(1 << 20), 1, 1 << 20); }`

// version makes a release with one CPU level and the stand-in GPU backends. Its CPU and CUDA parts are its own.
func (k kit) version(t testing.TB, number, flaw string) string {
	t.Helper()
	base, err := release.Open(k.gpuRelease())
	must(t, err)
	dir := t.TempDir()
	scratch := testkit.Write(t, t.TempDir(), map[string]string{"NOTICE": number})
	var staged []release.Staged
	for _, part := range base.Index.Parts {
		isCPU := part.Level == "x64"
		isCUDA := part.Kind == bundles.KindBackend && part.Backend.Family() == "cuda"
		switch {
		case part.Kind == bundles.KindLevel && !isCPU, part.Kind == bundles.KindDev:
		case flaw == noGPU && (part.Kind == bundles.KindBackend || part.Kind == bundles.KindRuntime):
		case isCPU || isCUDA:
			name := "libggml-cuda.so"
			source := k.path(string(part.Backend), "libggml-cuda.so")
			if isCPU {
				name = "libggml-cpu-x64.so"
				source = k.path("worker.so")
			}
			if isCPU && flaw == brokenCPU || isCUDA && flaw == brokenCUDA {
				source = testkit.Compile(t, "gcc", filepath.Join(scratch, name), crashingModule, "-shared", "-fPIC")
			}
			if isCUDA && flaw == slowCUDA {
				source = testkit.Compile(t, "gcc", filepath.Join(scratch, name), compilingModule, "-shared", "-fPIC")
			}
			part.Files = nil
			own, err := release.Stage(scratch, part, []release.Input{
				{Path: name, Role: bundles.RoleModule, Source: source},
				{Path: "licenses/" + name + ".txt", Role: bundles.RoleLicense, Source: filepath.Join(scratch, "NOTICE")},
			})
			must(t, err)
			staged = append(staged, own)
		default:
			staged = append(staged, base.Staged(part))
		}
	}
	head := *base.Index
	head.Version = number
	_, err = release.Add(context.Background(), dir, head, staged)
	must(t, err)
	return dir
}

// site is a folder on a loopback server.
type site struct {
	*server
	t   *testing.T
	dir string
}

func newSite(t *testing.T) site {
	dir := t.TempDir()
	return site{serve(t, dir), t, dir}
}

// publish copies a release in, with its index last, and returns the index's digest.
func (s site) publish(dir string) string {
	s.t.Helper()
	parts, _ := filepath.Glob(filepath.Join(dir, "part-*"))
	index, _ := filepath.Glob(filepath.Join(dir, bundles.IndexFile+"*"))
	for _, path := range slices.Concat(parts, index) {
		must(s.t, fsutil.Copy(filepath.Join(s.dir, filepath.Base(path)), path))
	}
	digest, _, err := fsutil.HashFile(filepath.Join(dir, bundles.IndexFile))
	must(s.t, err)
	return "sha256:" + digest
}

// start opens the site as an application would, and checks the version and the best backend.
func (s site) start(version string, best matrix.Backend, flags ...string) (report, string) {
	s.t.Helper()
	result := testkit.Ggmlpack(s.t, append([]string{"devices", s.URL, "--json"}, flags...)...).Want(s.t, 0)
	r := decode(s.t, result)
	equal(s.t, "started ("+result.Stderr+")", []any{r.Release.Version, r.Chosen[0], r.Download}, []any{version, best, 0})
	return r, result.Stderr
}

func (s site) source() loader.Source {
	source, err := loader.Locate(s.URL)
	must(s.t, err)
	return source
}

// states lists the stored versions as "2:held 1:current".
func (s site) states(options ...loader.Option) string {
	s.t.Helper()
	versions, err := loader.Versions(s.t.Context(), s.source(), options...)
	must(s.t, err)
	var words []string
	for _, v := range versions {
		words = append(words, v.Version+":"+string(v.State))
	}
	return strings.Join(words, " ")
}

func (s site) remove(pattern string) {
	paths, _ := filepath.Glob(filepath.Join(s.dir, pattern))
	for _, path := range paths {
		must(s.t, os.Remove(path))
	}
}

func wantIs(t testing.TB, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Fatalf("%v is not %q", err, kind)
	}
}

func wantText(t testing.TB, text string, parts ...string) {
	t.Helper()
	testkit.WantError(t, errors.New(text), parts...)
}

// The scripts that a version's program can be.
const (
	crashingProgram = "kill -SEGV $$"
	failingProgram  = "exit 1"
)

// withProgram adds a program named server to the release in dir. With no script, it prints the release's version.
func withProgram(t testing.TB, dir, script string) string {
	t.Helper()
	base, err := release.Open(dir)
	must(t, err)
	text := "#!/bin/sh\n" + script + "\necho server " + base.Index.Version + "\n"
	scratch := testkit.Write(t, t.TempDir(), map[string]string{"server": text})
	part := bundles.Part{Kind: bundles.KindProject, Platform: matrix.LinuxX64, Variant: bundles.Programs}
	part.ABI = base.Index.Bundles[0].ABI
	staged, err := release.Stage(scratch, part, []release.Input{
		{Path: "server", Role: bundles.RoleProgram, Source: filepath.Join(scratch, "server")},
	})
	must(t, err)
	_, err = release.Add(context.Background(), dir, *base.Index, []release.Staged{staged})
	must(t, err)
	return dir
}

// serve runs the release's program, and checks the version that it comes from.
func (s site) serve(version string, flags ...string) {
	s.t.Helper()
	args := slices.Concat([]string{"exec", s.URL}, flags, []string{"--", "server"})
	result := testkit.Ggmlpack(s.t, args...).Want(s.t, 0)
	equal(s.t, "program ("+result.Stderr+")", strings.TrimSpace(result.Stdout), "server "+version)
}

// signer is a publisher's key.
type signer struct {
	public string
	secret []byte
}

func newSigner(t testing.TB) signer {
	public, secret, err := minisign.GenerateKey(rand.Reader)
	must(t, err)
	text, _ := secret.MarshalText()
	return signer{public.String(), text}
}

// sign writes a signature beside a file in dir, and returns dir.
func (k signer) sign(t testing.TB, dir, name string) string {
	data, _ := os.ReadFile(filepath.Join(dir, name))
	signed, err := signature.Sign(data, k.secret, "")
	must(t, err)
	must(t, fsutil.WriteFile(filepath.Join(dir, name+".minisig"), signed))
	return dir
}

// recall puts the release in dir in the place of the versions named, as publish --take-over does.
func (s site) recall(dir string, key signer, replaced ...string) {
	s.t.Helper()
	base, err := release.Open(dir)
	must(s.t, err)
	notice := recall.Notice{
		Format:   recall.Format,
		Index:    s.publish(dir),
		Name:     base.Index.Name,
		Version:  base.Index.Version,
		Complete: true,
		Time:     time.Now(),
	}
	for _, version := range replaced {
		notice.Replaces = append(notice.Replaces, recall.Release{Name: notice.Name, Version: version})
	}
	data, err := notice.Marshal()
	must(s.t, err)
	must(s.t, fsutil.WriteFile(filepath.Join(s.dir, recall.File), data))
	key.sign(s.t, s.dir, recall.File)
}
