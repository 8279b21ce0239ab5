package source

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestFactsComeFromTheCMakeFiles(t *testing.T) {
	tree := get(t, tinyGetter(t, testkit.Write(t, t.TempDir(), tinyTree())))
	if tree.Version != "1.1.1" || tree.GGMLDir != "." ||
		!slices.Equal(tree.Options(), []string{"GGML_ONE", "GGML_TWO"}) ||
		!tree.HasOption("GGML_TWO") ||
		!slices.Equal(tree.Levels(), []string{"x64", "haswell"}) {
		t.Errorf("version %s in %s, facts %q", tree.Version, tree.GGMLDir, tree.facts)
	}
	if !tree.HasBackend("cpu") || tree.HasBackend("vulkan") {
		t.Errorf("backends %q, want only the one whose folder exists", tree.facts.backends)
	}
}

func TestFolderLeavesOutWhatIsNotSource(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), tinyTree())
	commitAll(t, dir)
	testkit.Write(t, dir, map[string]string{
		".git/info/exclude": "*.log\nmodels/\n", "src/a.log": "", "models/big.gguf": "", "ggmlpack.yaml": "source: .",
		"b/CMakeCache.txt": "", "dist/index.json": `{"format":1,"ggml":{}}`, "killed/.lock": "", "killed/part-core.tgz": "",
		"cache/x": "",
	})
	g := tinyGetter(t, dir)
	g.Cache = filepath.Join(dir, "cache")
	// A new time makes a plain `git status` rewrite the index.
	must(t, os.Chtimes(filepath.Join(dir, "src/ggml.c"), time.Time{}, time.Unix(1e9, 0)))
	before := contents(t, dir)
	wantLocked(t, g)
	if !maps.Equal(before, contents(t, dir)) {
		t.Error("the folder was written to")
	}
}

func TestUnpackedReleaseKeepsFilesThatItsGitignoreMatches(t *testing.T) {
	outer := testkit.Write(t, t.TempDir(), map[string]string{"README": ""})
	commitAll(t, outer)
	files := tinyTree(".gitignore", "*.html", "web/index.html", "", "web/index.json", `{"format":1}`)
	wantMirror(t, get(t, tinyGetter(t, testkit.Write(t, filepath.Join(outer, "ggml"), files))), t.TempDir(), files)
}

func TestFolderHasACommitOnlyWhenClean(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), tinyTree("fork", ""))
	commit := commitAll(t, dir)
	g := tinyGetter(t, testkit.Write(t, dir, map[string]string{"ggmlpack.yaml": ""}))
	if got := get(t, g).Commit; got != commit {
		t.Errorf("commit %q, want %s", got, commit)
	}
	testkit.Write(t, dir, map[string]string{"src/new.c": ""})
	if got := get(t, g).Commit; got != "" {
		t.Errorf("a changed folder claims commit %s", got)
	}
}

func TestProjectThatCarriesGGML(t *testing.T) {
	files := inFolder("third_party/ggml", tinyTree())
	maps.Copy(files, inFolder("examples/deep/ggml", tinyTree()))
	dir := testkit.Write(t, t.TempDir(), files)
	g := tinyGetter(t, dir)
	_, err := g.get(t.Context())
	testkit.WantError(t, err, "no CMakeLists.txt at its top", "third_party/ggml")
	testkit.Write(t, dir, map[string]string{cmakeLists: "project(app)\noption(APP_ONE \"\" ON)"})
	if tree := get(t, g); tree.GGMLDir != "third_party/ggml" || tree.Commit != someCommit || tree.HasOption("APP_ONE") {
		t.Errorf("ggml in %s, commit %q, options %q", tree.GGMLDir, tree.Commit, tree.Options())
	}
}

func TestWrongSources(t *testing.T) {
	submodule := testkit.Write(t, t.TempDir(), map[string]string{cmakeLists: "", ".gitmodules": ""})
	for source, want := range map[string]string{t.TempDir(): "holds no ggml", submodule: "git submodule update", "no/such/folder": "does not exist"} {
		_, err := tinyGetter(t, source).get(t.Context())
		testkit.WantError(t, err, source, want)
		if !fault.IsInput(err) {
			t.Errorf("not an input error: %v", err)
		}
	}
	g := tinyGetter(t, testkit.Write(t, t.TempDir(), tinyTree()))
	g.Version = "^1.1"
	get(t, g)
	g.Version = "0.27"
	_, err := g.get(t.Context())
	testkit.WantError(t, err, "holds ggml 1.1.1, but 0.27 was asked for")
}

func TestDigestFollowsContentOfKeptFiles(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), tinyTree("README", "a", "extra/linked.c", "a"))
	outside := testkit.Write(t, t.TempDir(), map[string]string{"far.c": "a"})
	symlink(t, "../extra", filepath.Join(dir, "src/near"))
	symlink(t, outside, filepath.Join(dir, "src/far"))
	symlink(t, dir, filepath.Join(dir, "src/loop"))
	g := tinyGetter(t, dir)
	digest := func() string {
		return get(t, g).Digest(func(path string) bool { return strings.HasPrefix(path, "src/") })
	}
	for file, counts := range map[string]bool{dir + "/README": false, dir + "/src/ggml.c": true, dir + "/extra/linked.c": true, outside + "/far.c": true} {
		before := digest()
		info, err := os.Stat(file)
		must(t, err)
		must(t, os.WriteFile(file, make([]byte, info.Size()), 0o644))
		must(t, os.Chtimes(file, time.Time{}, info.ModTime()))
		if changed := digest() != before; changed != counts {
			t.Errorf("%s changed the digest: %t", file, changed)
		}
	}
}

func TestMirrorRewritesOnlyWhatDiffers(t *testing.T) {
	source := testkit.Write(t, t.TempDir(), tinyTree("was-file", "", "was-folder/x", "", "gone/x", ""))
	mirror := t.TempDir()
	outside := t.TempDir()
	must(t, get(t, tinyGetter(t, source)).Mirror(mirror))
	old := time.Unix(1e9, 0)
	for _, name := range []string{"include/ggml.h", "src/ggml.c"} {
		must(t, os.Chtimes(filepath.Join(mirror, name), old, old))
	}
	symlink(t, outside, filepath.Join(mirror, "new"))

	next := tinyTree("src/ggml.c", "edited", "was-file/x", "", "was-folder", "", "new/x", "")
	wantMirror(t, get(t, tinyGetter(t, testkit.Write(t, t.TempDir(), next))), mirror, next)
	for name, kept := range map[string]bool{"include/ggml.h": true, "src/ggml.c": false} {
		if info, err := os.Stat(filepath.Join(mirror, name)); err != nil || info.ModTime().Equal(old) != kept {
			t.Errorf("%s: %v; should have kept its time: %t", name, err, kept)
		}
	}
	if exists(filepath.Join(mirror, "gone")) || len(contents(t, outside)) > 0 {
		t.Error("an extra folder stayed, or a link was written through")
	}
}

func TestFolderEditedDuringTheBuild(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), tinyTree())
	tree := get(t, tinyGetter(t, dir))
	testkit.Write(t, dir, map[string]string{"src/ggml.c": "edited"})
	testkit.WantError(t, tree.Mirror(t.TempDir()), dir, "changed during the build", "src/ggml.c")
}

func TestGitRefs(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), tinyTree("fork", "1"))
	first := commitAll(t, dir)
	runGit(t, dir, "tag", "--annotate", "--message=one", "v1")
	runGit(t, dir, "branch", "feature/one")
	second := commitAll(t, testkit.Write(t, dir, map[string]string{"fork": "2"}))
	url := "file://" + filepath.ToSlash(dir)
	for source, want := range map[string]string{
		url: second, url + "#main": second, url + "#v1": first, url + "#feature/one": first, url + "#" + first: first, url + "#" + first[:8]: first, dir + "#v1": first,
	} {
		tree := get(t, tinyGetter(t, source))
		if tree.Commit != want {
			t.Errorf("%s gave commit %s, want %s", source, tree.Commit, want)
		}
		wantMirror(t, tree, t.TempDir(), tinyTree("fork", map[string]string{first: "1", second: "2"}[want]))
	}
	for ref, want := range map[string]string{"v9": `no branch or tag "v9"`, "abcdef12": "no commit abcdef12", "--all": "not a branch"} {
		_, err := tinyGetter(t, url+"#"+ref).get(t.Context())
		testkit.WantError(t, err, want)
	}

	moving := tinyGetter(t, url)
	pinned := tinyGetter(t, url+"#"+first)
	get(t, moving)
	get(t, pinned)
	third := commitAll(t, testkit.Write(t, dir, map[string]string{"fork": "3"}))
	if got := get(t, moving).Commit; got != third {
		t.Errorf("a branch that moved gave %s, want %s", got, third)
	}
	symlink(t, "../x", filepath.Join(dir, "out"))
	commitAll(t, dir)
	_, err := moving.get(t.Context())
	testkit.WantError(t, err, "leads out of the tree")
	must(t, os.RemoveAll(dir))
	get(t, pinned)
}

func TestGitSubmoduleWithTheUsersLineEndings(t *testing.T) {
	ggml := testkit.Write(t, t.TempDir(), tinyTree())
	commitAll(t, ggml)
	t.Setenv("GIT_ALLOW_PROTOCOL", "file")
	project := testkit.Write(t, t.TempDir(), map[string]string{cmakeLists: "project(app)"})
	commitAll(t, project)
	runGit(t, project, "submodule", "--quiet", "add", ggml, "ggml")
	commitAll(t, project)
	t.Setenv("GIT_CONFIG_GLOBAL", saved(t, "gitconfig", []byte("[core]\nautocrlf = true\n")))
	if tree := get(t, tinyGetter(t, project+"#main")); tree.GGMLDir != "ggml" || tree.Commit != someCommit {
		t.Errorf("ggml in %q with commit %q, want the locked content", tree.GGMLDir, tree.Commit)
	}
}
