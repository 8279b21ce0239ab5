package audit_test

import (
	"bytes"
	"context"
	"errors"
	"os"
	"os/exec"
	"testing"

	"github.com/ggmlpack/ggmlpack/audit"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

type entry = testlibs.Entry

func compress(t *testing.T, tool string, data []byte) []byte {
	cmd := exec.CommandContext(t.Context(), testkit.Need(t, tool), "-c")
	cmd.Stdin = bytes.NewReader(data)
	return []byte(testkit.Exec(t, cmd).Want(t, 0).Stdout)
}

// packings are the ways of shipping a folder.
// The compressors are the usual tools, not the libraries that read their output.
var packings = map[string]func(t *testing.T, dir string) []byte{
	"tar":     func(t *testing.T, dir string) []byte { return tarOf(t, dir, "./") },
	"npm":     func(t *testing.T, dir string) []byte { return compress(t, "gzip", tarOf(t, dir, "package/")) },
	"tar.xz":  func(t *testing.T, dir string) []byte { return compress(t, "xz", tarOf(t, dir, "")) },
	"tar.zst": func(t *testing.T, dir string) []byte { return compress(t, "zstd", tarOf(t, dir, "")) },
	"tar.bz2": func(t *testing.T, dir string) []byte { return compress(t, "bzip2", tarOf(t, dir, "")) },
	"zip with backslashes": func(t *testing.T, dir string) []byte {
		return testlibs.Zip(
			t,
			append(testlibs.Entries(t, dir, `bin\`), entry{Name: `bin\`},
				entry{Name: "__MACOSX/bin/._dep.dll", Data: []byte("attributes")})...)
	},
	"nupkg": func(t *testing.T, dir string) []byte {
		return testlibs.Zip(
			t,
			append(testlibs.Entries(t, dir, "runtimes/any/native/"),
				entry{Name: "a.nuspec", Data: []byte("MZ is no program")})...)
	},
	"wheel": func(t *testing.T, dir string) []byte {
		entries := append(testlibs.Entries(t, dir, ""), entry{Name: "a-1.dist-info/WHEEL"})
		entries[0].Name = "a-1.data/platlib/" + entries[0].Name
		return testlibs.Zip(t, entries...)
	},
	"conda": func(t *testing.T, dir string) []byte {
		info := testlibs.Tar(t, entry{Name: "info/index.json", Data: []byte(`{"depends": ["__glibc >=2.17"]}`)})
		return testlibs.Zip(t, entry{Name: "pkg-a-1-0.tar.zst", Data: compress(t, "zstd", tarOf(t, dir, "lib/"))},
			entry{Name: "info-a-1-0.tar.zst", Data: compress(t, "zstd", info)})
	},
	"tar.gz within a zip": func(t *testing.T, dir string) []byte {
		return testlibs.Zip(t, entry{Name: "a.tgz", Data: compress(t, "gzip", tarOf(t, dir, ""))},
			entry{Name: "manual.1.gz", Data: compress(t, "gzip", []byte("text"))})
	},
}

func tarOf(t *testing.T, dir, prefix string) []byte {
	return testlibs.Tar(t, testlibs.Entries(t, dir, prefix)...)
}

// stored writes data under a name that says nothing of its kind.
func stored(t *testing.T, data []byte) string {
	return testlibs.Write(t, join(t.TempDir(), "download"), data)
}

func refused(t *testing.T, path string, phrases ...string) {
	t.Helper()
	_, err := audit.Path(t.Context(), path)
	testkit.WantError(t, err, phrases...)
	if !fault.IsInput(err) {
		t.Fatalf("%v is not an input error", err)
	}
}

func TestEveryPackingIsKnownByItsContent(t *testing.T) {
	on(t, elfAndPE, func(t *testing.T, target testlibs.Target, dir string) {
		lib := target.Library(t, join(dir, target.Name("user")), user,
			target.Library(t, join(dir, target.Name("dep")), provider))
		alone := t.TempDir()
		testlibs.Copy(t, join(alone, target.Name("user")), lib)
		clean(t, lib)
		want(t, run(t, join(alone, target.Name("user"))), "error missing-library "+target.Name("dep"))
		for name, pack := range packings {
			t.Log(name)
			whole := pack(t, dir)
			clean(t, stored(t, whole))
			want(t, run(t, stored(t, pack(t, alone))), "error missing-library "+target.Name("dep"))
			refused(t, stored(t, whole[:len(whole)*2/3+1]), "damaged or cut short")
		}
	})
}

func TestBadInputIsRefused(t *testing.T) {
	t.Parallel()
	lib := entry{Name: "liba.so", Data: testlibs.Read(t, linux.Library(t, join(t.TempDir(), "liba.so"), provider))}
	refused(t, join(t.TempDir(), "absent"), "cannot read")
	refused(t, stored(t, []byte("<html>")), "not a library")
	refused(t, stored(t, nil), "not a library")
	refused(t, os.DevNull, "neither a file nor a folder")
	refused(t, testkit.Write(t, t.TempDir(), map[string]string{"README": "text"}), "no native library")
	refused(t, testkit.Write(t, t.TempDir(), map[string]string{"index.json": `{"format": 2, "bundles": []}`}),
		"upgrade ggmlpack")

	for _, pack := range []func(testing.TB, ...entry) []byte{testlibs.Tar, testlibs.Zip} {
		for _, name := range []string{"../a", "a/../../b", "/etc/a", `..\a`, `C:\a`} {
			refused(t, stored(t, pack(t, lib, entry{Name: name})), "outside the folder")
		}
		refused(t, stored(t, pack(t, lib, entry{Name: "out", Link: ".."}, entry{Name: "out/a"})), "through a link")
		says(
			t,
			want(t, run(t, stored(t, pack(t, lib, entry{Name: "a", Link: "b"}, entry{Name: "b", Link: "a"}))),
				"error broken-link a", "error broken-link b"),
			"loop",
		)

		nested := pack(t, lib)
		for range 3 {
			nested = pack(t, entry{Name: "inner", Data: nested})
		}
		clean(t, stored(t, nested))
		refused(t, stored(t, pack(t, entry{Name: "inner", Data: nested})), "deeper than the limit of 4")
	}

	whole := testlibs.Tar(t, lib)
	refused(t, stored(t, whole[:len(whole)-1024]), "cut short")
	want(t, run(t, linux.Library(t, join(t.TempDir(), "libobject.so"), provider, "-c")),
		"error unreadable-file libobject.so")

	flipped := compress(t, "gzip", testlibs.Tar(t, lib))
	flipped[len(flipped)-6] ^= 1
	refused(t, stored(t, flipped), "checksum")
	want(t, run(t, stored(t, testlibs.Zip(t, lib, entry{Name: "more.tgz", Data: flipped[:len(flipped)/2]}))),
		"error unreadable-file more.tgz")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := audit.Path(ctx, stored(t, testlibs.Tar(t, lib))); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled audit gave %v", err)
	}
}

func TestAFolderThatLinksToItselfEnds(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	linux.Library(t, join(dir, "liba.so"), provider)
	must(t, os.Symlink(".", join(dir, "again")))
	clean(t, dir)
}

func TestAStrangersNamesCannotSteerTheTerminal(t *testing.T) {
	t.Parallel()
	report := run(t, stored(t, testlibs.Tar(t, entry{Name: "lib\x1b[2J.so"})))
	if out := text(report) + report.Err().Error(); bytes.ContainsRune([]byte(out), 0x1b) {
		t.Fatalf("%q", out)
	}
}

func FuzzPath(f *testing.F) {
	for _, target := range everyFormat {
		dir := f.TempDir()
		target.Library(f, join(dir, target.Name("ggml-cpu-x64")), module,
			target.Library(f, join(dir, target.Name("ggml-base")), provider))
		entries := append(testlibs.Entries(f, dir, "lib/"), entry{Name: "lib/libsycl.so.8", Link: target.Name("ggml-base")})
		testlibs.AddDamaged(f, testlibs.Tar(f, entries...), 150)
		testlibs.AddDamaged(f, testlibs.Zip(f, entry{Name: "inner.tar", Data: testlibs.Tar(f, entries...)}), 30)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		report, err := audit.Path(t.Context(), stored(t, data))
		if err != nil && !fault.IsInput(err) {
			t.Fatalf("%v is not an input error", err)
		}
		if err == nil {
			report.WriteTree(new(bytes.Buffer))
			says(t, report, "error")
		}
	})
}
