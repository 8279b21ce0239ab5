package source

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const (
	hunk    = "@@ -2,3 +2,3 @@\n two\n-three\n+3\n four\n"
	gitDiff = "diff --git a/src/ggml.c b/src/ggml.c\nindex 1111111..2222222 100644\n--- a/src/ggml.c\n+++ b/src/ggml.c\n" + hunk
	changed = "one\ntwo\n3\nfour\nfive\nsix\n"
)

func patchGetter(t *testing.T, files map[string]string, patches ...string) getter {
	g := tinyGetter(t, testkit.Write(t, t.TempDir(), files))
	for _, text := range patches {
		g.Patches = append(g.Patches, saved(t, "fix.patch", []byte(text)))
	}
	return g
}

func TestPatchesAsPeopleMakeThem(t *testing.T) {
	utf16, err := unicode.UTF16(
		unicode.LittleEndian,
		unicode.UseBOM,
	).NewEncoder().String(
		strings.ReplaceAll(gitDiff, "\n", "\r\n"),
	)
	must(t, err)
	for name, text := range map[string]string{
		"git":           gitDiff,
		"mail":          "From 1 Mon Sep 17 00:00:00 2001\nSubject: [PATCH] Fix\n\n---\n src/ggml.c | 2 +-\n\n" + gitDiff + "-- \n2.39.5\n",
		"no prefix":     strings.NewReplacer("a/", "", "b/", "").Replace(gitDiff),
		"for a project": strings.ReplaceAll(gitDiff, "/src/", "/ggml/src/"),
		"quilt":         "--- a/src/ggml.c\n+++ b/src/ggml.c\n" + hunk,
		"two folders":   "diff -ru old/src/ggml.c new/src/ggml.c\n--- old/src/ggml.c\t2025-01-01 00:00:00 +0000\n+++ new/src/ggml.c\t2025-01-01 00:00:00 +0000\n" + hunk,
		"backup":        "--- src/ggml.c.orig\n+++ src/ggml.c\n" + hunk,
		"CRLF":          strings.ReplaceAll(gitDiff, "\n", "\r\n"),
		"UTF-16":        utf16,
		"no last break": strings.TrimSuffix(gitDiff, "\n"),
		"moved":         strings.Replace(gitDiff, "-2,3 +2,3", "-200,3 +200,3", 1),
	} {
		t.Run(name, func(t *testing.T) {
			g := patchGetter(t, tinyTree(), text)
			tree := get(t, g)
			wantMirror(t, tree, t.TempDir(), tinyTree("src/ggml.c", changed))
			if tree.Commit != someCommit || tree.SHA256 == g.locked[0].SHA256 ||
				!maps.Equal(contents(t, g.Source), tinyTree()) {
				t.Errorf("commit %q; the hash must change and the source must not", tree.Commit)
			}
			project := inFolder("ggml", tinyTree())
			project[cmakeLists] = ""
			project["src/app.c"] = ""
			g = patchGetter(t, project, text)
			project["ggml/src/ggml.c"] = changed
			wantMirror(t, get(t, g), t.TempDir(), project)
		})
	}
}

func TestPatchesInOrderKeepTheFilesLineEndings(t *testing.T) {
	crlf := func(text string) string { return strings.ReplaceAll(text, "\n", "\r\n") }
	second := "--- a/src/ggml.c\n+++ b/src/ggml.c\n@@ -3,0 +4 @@\n+3.5\n@@ -6 +7 @@\n-six\n+6\n\\ No newline at end of file\n" +
		"--- /dev/null\n+++ b/NEWS\n@@ -0,0 +1 @@\n+news\n"
	g := patchGetter(t, tinyTree("src/ggml.c", crlf(tinyTree()["src/ggml.c"])), gitDiff, second)
	wantMirror(t, get(t, g), t.TempDir(),
		tinyTree("src/ggml.c", crlf("one\ntwo\n3\n3.5\nfour\nfive\n6"), "NEWS", "news\n"))
}

func TestPatchFromGitGivesGitsTree(t *testing.T) {
	before := tinyTree("gone", "x\n", "old name", "a\nb\nc\nd\n", "blob", "\x00\x01", "run.sh", "true\n")
	dir := testkit.Write(t, t.TempDir(), before)
	commitAll(t, dir)
	must(t, os.Remove(filepath.Join(dir, "gone")))
	must(t, os.Remove(filepath.Join(dir, "old name")))
	must(t, os.Chmod(filepath.Join(dir, "run.sh"), 0o755))
	commitAll(t, testkit.Write(t, dir, map[string]string{
		"docs/café":                      "a\nb\nc\nd\ne\n",
		"blob":                           "\x00\x02",
		"empty":                          "",
		"src/ggml-vulkan/CMakeLists.txt": "option(GGML_NEW \"\" ON)\n",
	}))
	want := get(t, tinyGetter(t, dir))
	got := get(t, patchGetter(t, before, runGit(t, dir, "format-patch", "--stdout", "-1")))
	if got.SHA256 != want.SHA256 || !got.HasOption("GGML_NEW") || !got.HasBackend("vulkan") {
		t.Errorf("got %q, want %q", contents(t, got.Dir), want.Files())
	}
}

func TestPatchErrorsNamePatchFileAndHunk(t *testing.T) {
	for want, patches := range map[string][]string{
		"src/ggml.c: hunk 2 (@@ -6,1 +6,1 @@) matches no lines": {gitDiff + "@@ -6 +6 @@\n-seven\n+7\n"},
		"already has its change":                                {gitDiff, gitDiff},
		"there is no file src/other.c":                          {strings.ReplaceAll(gitDiff, "ggml.c", "other.c")},
		"already there":                                         {"--- /dev/null\n+++ b/src/ggml.c\n@@ -0,0 +1 @@\n+x\n"},
		"not a path inside the tree":                            {"--- /dev/null\n+++ b/../x\n@@ -0,0 +1 @@\n+x\n"},
		"holds no unified diff":                                 {"<html></html>"},
		"miscounts lines":                                       {strings.TrimSuffix(gitDiff, " four\n")},
		"git diff --binary":                                     {"diff --git a/src/ggml.c b/src/ggml.c\nindex 1..2 100644\nBinary files a/src/ggml.c and b/src/ggml.c differ\n"},
	} {
		t.Run(want, func(t *testing.T) {
			_, err := patchGetter(t, tinyTree(), patches...).get(t.Context())
			testkit.WantError(t, err, "fix.patch", want)
			if !fault.IsInput(err) {
				t.Errorf("not an input error: %v", err)
			}
		})
	}
}
