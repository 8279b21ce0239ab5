package source

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// Tags lists the tags of a git repository.
func Tags(ctx context.Context, remote string) ([]string, error) {
	listing, err := remoteGit(ctx, "", "ls-remote", "--tags", "--refs", "--", remote)
	var tags []string
	for line := range strings.Lines(listing) {
		if _, tag, found := strings.Cut(strings.TrimSpace(line), "refs/tags/"); found {
			tags = append(tags, tag)
		}
	}
	return tags, err
}

// Snapshot is one commit of a git repository, without its submodules.
type Snapshot struct{ dir string }

// FetchTag fetches the tag's commit into dir, which must be new or empty.
func FetchTag(ctx context.Context, remote, tag, dir string) (Snapshot, error) {
	if _, err := git(ctx, "", "init", "--quiet", "--bare", "--template=", dir); err != nil {
		return Snapshot{}, err
	}
	if _, err := git(ctx, dir, "remote", "add", "origin", "--", remote); err != nil {
		return Snapshot{}, err
	}
	// Sample models and pictures stay on the server.
	_, err := remoteGit(
		ctx,
		dir,
		"fetch",
		"--progress",
		"--depth=1",
		"--filter=blob:limit=256k",
		"origin",
		"refs/tags/"+tag,
	)
	return Snapshot{dir}, err
}

// ReadFile returns the text of a file, or "" if the commit has none.
func (s Snapshot) ReadFile(ctx context.Context, name string) string {
	text, err := git(ctx, s.dir, "cat-file", "blob", "FETCH_HEAD:"+name)
	if err != nil {
		return ""
	}
	return text
}

// Submodule returns the commit that a submodule is at, or "" if there is none at the path.
func (s Snapshot) Submodule(ctx context.Context, path string) string {
	entry, _ := git(ctx, s.dir, "ls-tree", "FETCH_HEAD", "--", path)
	if fields := strings.Fields(entry); len(fields) > 2 && fields[1] == "commit" {
		return fields[2]
	}
	return ""
}

// UnpackBundle writes the files of a git bundle's HEAD into dir.
func UnpackBundle(ctx context.Context, bundle, dir string) error {
	if err := checkOut(ctx, bundle, "HEAD", "FETCH_HEAD", dir); err != nil {
		return err
	}
	return os.RemoveAll(filepath.Join(dir, ".git"))
}

// UnpackArchive writes an archive that holds ggml into dir, and returns the folder that holds all of its files.
func UnpackArchive(ctx context.Context, archive, dir string) (string, error) {
	tree, err := extract(ctx, archive, filepath.Base(archive), dir)
	if err != nil {
		return "", err
	}
	return tree.Dir, nil
}
