package source

import (
	"context"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

const defaultUpstream = "https://github.com/ggml-org/ggml"

var archiveURLPattern = regexp.MustCompile(
	`(?i)^https?://[^?#]+\.(zip|tar|tgz|txz|tar\.(gz|xz|zst|bz2))(\?.*|#sha256=.*)?$`,
)

func isArchiveURL(source string) bool { return archiveURLPattern.MatchString(source) }

func (g getter) fromUpstream(ctx context.Context, locked Locked, dir string) (string, error) {
	name := "v" + locked.Version + ".tar.gz"
	file := filepath.Join(dir, name)
	return file, download(ctx, g.upstream+"/archive/refs/tags/"+name, file, g.Progress)
}

// downloadedTree gets the archive that an address names now, as one such as main.tar.gz changes.
// Only an address that ends in #sha256=HASH is sure to name a cached one.
func (g getter) downloadedTree(ctx context.Context) (*Tree, error) {
	address, pinned, _ := strings.Cut(g.Source, "#sha256=")
	pinned = strings.ToLower(pinned)
	origin := redact.URLs(address)
	fetch := func(work string) (file, sum string, err error) {
		file = filepath.Join(work, "archive")
		if err := download(ctx, address, file, g.Progress); err != nil {
			return "", "", fault.Inputf("%w; check the address, or download the archive and pass the file with --source. "+
				"To build offline from the cache, end the address with #sha256= and the archive's hash", err)
		}
		sum, _, err = fsutil.HashFile(file)
		return file, sum, err
	}
	if pinned == "" {
		work, release, err := g.trees().workFolder(ctx, origin, fsutil.HashBytes([]byte("url " + address))[:32])
		if err != nil {
			return nil, err
		}
		defer release()
		file, sum, err := fetch(work)
		if err != nil {
			return nil, err
		}
		pinned = sum
		if _, err := g.archiveTree(ctx, file, origin); err != nil {
			return nil, err
		}
	}
	// This also fetches a damaged tree again.
	return g.trees().tree(ctx, origin, "archive "+pinned, func(work string) (*Tree, error) {
		file, sum, err := fetch(work)
		if err != nil {
			return nil, err
		}
		if sum != pinned {
			return nil, fault.Inputf("%s has SHA-256 %s, not %s; correct the address or its hash", origin, sum, pinned)
		}
		return extract(ctx, file, origin, filepath.Join(work, "tree"))
	})
}

func download(ctx context.Context, address, file string, progress *ui.Progress) error {
	task := progress.Start("downloading " + redact.URLs(address))
	defer task.End()
	return transfer.ToFile(ctx, address, file, limits.Source, progress.Printf, task.Set)
}
