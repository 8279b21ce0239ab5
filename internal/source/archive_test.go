package source

import (
	"archive/tar"
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"
	"github.com/klauspost/compress/zstd"
	"github.com/ulikunitz/xz"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func zipOf(t *testing.T, files map[string]string, separator string) []byte {
	var data bytes.Buffer
	w := zip.NewWriter(&data)
	for name, content := range files {
		member, err := w.Create(strings.ReplaceAll(name, "/", separator))
		must(t, err)
		_, err = io.WriteString(member, content)
		must(t, err)
	}
	must(t, w.Close())
	return data.Bytes()
}

func TestAnyArchiveOfTheLockedContentIsTheLockedTree(t *testing.T) {
	plain := tarOf(t, inFolder("ggml-main", tinyTree()))
	fromMac := inFolder("ggml", tinyTree("src/._ggml.c", "fork", ".git/HEAD", "ref", ".DS_Store", ""))
	fromMac["__MACOSX/ggml/._src"] = "fork"
	for name, data := range map[string][]byte{
		"plain":        plain,
		"gzip":         gzipped(t, plain),
		"xz":           compress(t, plain, xz.NewWriter),
		"zstd":         compress(t, plain, func(w io.Writer) (*zstd.Encoder, error) { return zstd.NewWriter(w) }),
		"no top":       tarOf(t, inFolder(".", tinyTree())),
		"deep top":     tarOf(t, inFolder("home/me/ggml", tinyTree())),
		"zip of macOS": zipOf(t, fromMac, "/"),
		"backslashes":  zipOf(t, inFolder("ggml", tinyTree()), `\`),
	} {
		t.Run(name, func(t *testing.T) { wantLocked(t, tinyGetter(t, saved(t, "wrong-suffix.zip", data))) })
	}
}

func TestArchiveKeepsCommitLinksAndModes(t *testing.T) {
	tree := get(t, tinyGetter(t, saved(t, "fork.tar", tarOf(t, inFolder("top", tinyTree()),
		tar.Header{Typeflag: tar.TypeXGlobalHeader, PAXRecords: map[string]string{"comment": strings.Repeat("a", 40)}},
		tar.Header{Name: "top/run.sh", Mode: 0o755},
		tar.Header{Name: "top/again.sh", Typeflag: tar.TypeLink, Linkname: "top/run.sh"},
		tar.Header{Name: "top/src/api.h", Typeflag: tar.TypeSymlink, Linkname: "../include/ggml.h"}))))
	if script, _ := tree.files.find("again.sh"); tree.Commit != strings.Repeat("a", 40) || script.kind != executable {
		t.Errorf("commit %q, script %+v", tree.Commit, script)
	}
	wantMirror(t, tree, t.TempDir(), tinyTree("run.sh", "", "again.sh", "", "src/api.h", tinyTree()["include/ggml.h"]))
}

func TestBadArchivesAreRefused(t *testing.T) {
	outside := t.TempDir()
	good := inFolder("top", tinyTree())
	linked := func(name, target string) tar.Header {
		return tar.Header{Typeflag: tar.TypeSymlink, Name: name, Linkname: target}
	}
	whole := gzipped(t, tarOf(t, good))
	flipped := bytes.Clone(whole)
	flipped[len(flipped)-6]++
	for name, test := range map[string]struct {
		data []byte
		want string
	}{
		"web page":      {[]byte("<html>Not found</html>"), "not a zip or tar"},
		"empty":         {nil, "not a zip or tar"},
		"cut short":     {whole[:len(whole)/2], "cut short"},
		"cut zip":       {zipOf(t, good, "/")[:300], "cut short"},
		"checksum":      {flipped, "checksum"},
		"not ggml":      {tarOf(t, map[string]string{"README": ""}), "holds no ggml"},
		"parent":        {tarOf(t, good, tar.Header{Name: "top/../../x"}), "not a path inside"},
		"absolute":      {tarOf(t, good, tar.Header{Name: filepath.Join(outside, "x")}), "not a path inside"},
		"zip parent":    {zipOf(t, map[string]string{"../x": ""}, `\`), "not a path inside"},
		"link out":      {tarOf(t, good, linked("top/x", "../x")), "leads out"},
		"link chain":    {tarOf(t, good, linked("top/src/up", ".."), linked("top/x", "src/up/..")), "leads out"},
		"through link":  {tarOf(t, good, linked("top/src", outside)), "both a link and a folder"},
		"link in link":  {tarOf(t, good, linked("top/a", "src"), linked("top/a/b", ".")), "both a link and a folder"},
		"hard link out": {tarOf(t, good, tar.Header{Typeflag: tar.TypeLink, Name: "top/x", Linkname: "../x"}), "hard link"},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := tinyGetter(t, saved(t, "source.tgz", test.data)).get(t.Context())
			testkit.WantError(t, err, "source.tgz", test.want)
			if !fault.IsInput(err) || len(contents(t, outside)) > 0 {
				t.Errorf("input error: %t; written outside: %q", fault.IsInput(err), contents(t, outside))
			}
		})
	}
}

func TestArchiveURL(t *testing.T) {
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(saved(t, "v1.zip", zipOf(t, tinyTree(), "/"))))))
	defer server.Close()
	g := tinyGetter(t, server.URL+"/v1.zip")
	wantLocked(t, g)
	_, err := tinyGetter(t, strings.Replace(server.URL, "//", "//me:secret@", 1)+"/v2.zip?token=secret").get(t.Context())
	testkit.WantError(t, err, "v2.zip", "404")
	if strings.Contains(err.Error(), "secret") {
		t.Errorf("the error shows credentials: %v", err)
	}
}

func TestAnAddressGivesWhatItNamesNow(t *testing.T) {
	first := zipOf(t, tinyTree(), "/")
	file := saved(t, "main.zip", first)
	server := httptest.NewServer(http.FileServer(http.Dir(filepath.Dir(file))))
	defer server.Close()
	g := tinyGetter(t, server.URL+"/main.zip")
	wantLocked(t, g)
	testkit.Write(t, filepath.Dir(file), map[string]string{"main.zip": "another archive, damaged"})
	_, err := g.get(t.Context())
	testkit.WantError(t, err, "main.zip")

	g.Source = server.URL + "/main.zip#sha256=" + strings.Repeat("0", 64)
	_, err = g.get(t.Context())
	testkit.WantError(t, err, "correct the address or its hash")

	server.Close()
	g.Source = server.URL + "/main.zip#sha256=" + fsutil.HashBytes(first)
	wantLocked(t, g)
}
