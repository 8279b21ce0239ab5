package source

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

var (
	remotePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*://|[\w.][\w.-]*@[\w.-]+:)`)
	hexPattern    = regexp.MustCompile(`^[0-9a-f]{4,64}$`)
)

// IsURL reports whether a source names something other than a local path.
func IsURL(source string) bool { return remotePattern.MatchString(source) }

func isCommit(text string) bool {
	return (len(text) == 40 || len(text) == 64) && hexPattern.MatchString(text)
}

func splitRef(source string) (remote, ref string) {
	if i := strings.LastIndexByte(source, '#'); i >= 0 && !exists(source) {
		return source[:i], source[i+1:]
	}
	return source, ""
}

func isRepository(source string) bool {
	remote, _ := splitRef(source)
	return IsURL(remote) || isBareRepository(remote) || exists(filepath.Join(remote, ".git"))
}

func isBareRepository(dir string) bool {
	return exists(filepath.Join(dir, "HEAD")) && exists(filepath.Join(dir, "objects")) &&
		exists(filepath.Join(dir, "refs"))
}

func (g getter) gitTree(ctx context.Context) (*Tree, error) {
	origin := redact.URLs(g.Source)
	if _, err := exec.LookPath("git"); err != nil {
		return nil, fmt.Errorf("%s needs git, which is not installed; install it, or pass an archive with --source", origin)
	}
	remote, ref := splitRef(strings.TrimPrefix(g.Source, "git+"))
	if strings.HasPrefix(ref, "-") || strings.ContainsAny(ref, ":*+ ") {
		return nil, fault.Inputf("%q in %s is not a branch, tag or commit", ref, origin)
	}
	if !IsURL(remote) {
		remote, _ = filepath.Abs(remote)
	}
	explain := func(err error) error {
		return fault.Inputf("%s could not be fetched; check the address, the ref and your access: %w",
			origin, redact.Error(err))
	}
	ref, commit, err := g.resolveRef(ctx, remote, cmp.Or(ref, "HEAD"))
	if err != nil {
		return nil, explain(err)
	}
	tree, err := g.trees().tree(ctx, origin, "git "+redact.URLs(remote)+" "+commit, func(work string) (*Tree, error) {
		defer g.Progress.Start("fetching " + origin).End()
		clone := filepath.Join(work, "clone")
		if err := checkOut(ctx, remote, ref, commit, clone); err != nil {
			return nil, explain(err)
		}
		tree, ggml, err := (&scanner{root: clone, keepLinks: true}).tree(ctx, origin)
		if err != nil {
			return nil, err
		}
		if err := tree.readLinks(); err != nil {
			return nil, err
		}
		if err := tree.links.confine("."); err != nil {
			return nil, fault.Inputf("%s: %w; clone it and pass the folder if that is meant", origin, err)
		}
		tree.Commit = cleanCommit(ctx, filepath.Join(clone, filepath.FromSlash(ggml)), tree.files.under(ggml))
		if ggml != "." {
			tree.History.Commit = historyOf(ctx, clone, tree.files).Commit
		}
		tree.Dir = filepath.Join(work, "tree")
		return tree, tree.files.mirror(clone, tree.Dir)
	})
	if tag, tagged := strings.CutPrefix(ref, "refs/tags/"); tagged && err == nil {
		tree.History.Tag = tag
	}
	return tree, err
}

// resolveRef returns what to fetch and the commit that it names now. A whole commit id needs no network.
func (g getter) resolveRef(ctx context.Context, remote, ref string) (fetch, commit string, err error) {
	if isCommit(strings.ToLower(ref)) {
		return strings.ToLower(ref), strings.ToLower(ref), nil
	}
	defer g.Progress.Start("looking up " + ref + " in " + redact.URLs(remote)).End()
	listing, err := remoteGit(ctx, "", "ls-remote", "--", remote, ref, ref+"^{}")
	if err != nil {
		return "", "", err
	}
	commits := map[string]string{}
	for line := range strings.Lines(listing) {
		id, name, _ := strings.Cut(strings.TrimSpace(line), "\t")
		commits[name] = id
	}
	for _, name := range []string{ref, "refs/" + ref, "refs/tags/" + ref, "refs/heads/" + ref} {
		if id := cmp.Or(commits[name+"^{}"], commits[name]); id != "" {
			return name, id, nil
		}
	}
	if hexPattern.MatchString(ref) {
		return ref, ref, nil
	}
	return "", "", fmt.Errorf("it has no branch or tag %q", ref)
}

func checkOut(ctx context.Context, remote, ref, commit, dir string) error {
	if _, err := git(ctx, "", "init", "--quiet", "--template=", dir); err != nil {
		return err
	}
	if _, err := git(ctx, dir, "remote", "add", "origin", "--", remote); err != nil {
		return err
	}
	// A short commit id, and a server that does not serve single commits, need the whole history.
	_, err := remoteGit(ctx, dir, "fetch", "--progress", "--depth=1", "origin", ref)
	if err != nil && !stalled(err) {
		_, err = remoteGit(ctx, dir, "fetch", "--progress", "--tags", "origin")
	}
	if err != nil {
		return err
	}
	if _, err := git(ctx, dir, "cat-file", "-e", commit+"^{commit}"); err != nil {
		return fmt.Errorf("it has no commit %s", commit)
	}
	if _, err := git(ctx, dir, "checkout", "--quiet", "--detach", commit); err != nil {
		return err
	}
	if info, err := os.Stat(filepath.Join(dir, ".gitmodules")); err == nil && info.Size() > 0 {
		_, err := remoteGit(ctx, dir, "submodule", "update", "--progress", "--init", "--recursive")
		return err
	}
	return nil
}

// gitIgnored lists the ignored files and folders in dir. A folder that is in no repository, or untracked in one, has none:
// an unpacked release holds files that its own .gitignore matches.
func gitIgnored(ctx context.Context, dir string) ([]string, error) {
	if !exists(filepath.Join(dir, ".git")) {
		if tracked, _ := git(ctx, dir, "ls-files"); tracked == "" {
			return nil, nil
		}
	}
	listing, err := git(ctx, dir, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	return strings.Split(strings.TrimSuffix(listing, "\x00"), "\x00"), err
}

// cleanCommit returns the commit of the repository whose top is dir, if files are just that commit's.
func cleanCommit(ctx context.Context, dir string, files manifest) string {
	if !exists(filepath.Join(dir, ".git")) {
		return ""
	}
	status, err := git(ctx, dir, "status", "--porcelain", "-z", "--untracked-files=all")
	if err != nil {
		return ""
	}
	for change := range strings.SplitSeq(status, "\x00") {
		if name, untracked := strings.CutPrefix(change, "?? "); change != "" && (!untracked || files.has(name)) {
			return ""
		}
	}
	head, err := git(ctx, dir, "rev-parse", "--verify", "HEAD")
	if err != nil {
		return ""
	}
	return strings.TrimSpace(head)
}
