package source

import (
	"context"
	"path/filepath"
	"regexp"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

const defaultUpstream = "https://github.com/ggml-org/ggml"

var archiveURLPattern = regexp.MustCompile(`(?i)^https?://[^?#]+\.(zip|tar|tgz|txz|tar\.(gz|xz|zst|bz2))(\?.*)?$`)

func isArchiveURL(source string) bool { return archiveURLPattern.MatchString(source) }

func (g getter) fromUpstream(ctx context.Context, locked Locked, dir string) (string, error) {
	name := "v" + locked.Version + ".tar.gz"
	file := filepath.Join(dir, name)
	return file, download(ctx, g.upstream+"/archive/refs/tags/"+name, file, g.Progress)
}

// downloadedTree takes an address to name one archive for good, as a release's does.
func (g getter) downloadedTree(ctx context.Context) (*Tree, error) {
	origin := redact.URLs(g.Source)
	return g.trees().tree(ctx, origin, "url "+g.Source, func(work string) (*Tree, error) {
		file := filepath.Join(work, "archive")
		if err := download(ctx, g.Source, file, g.Progress); err != nil {
			return nil, fault.Inputf("%w; check the address, or download the archive and pass the file with --source", err)
		}
		return extract(ctx, file, origin, filepath.Join(work, "tree"))
	})
}

func download(ctx context.Context, address, file string, progress *ui.Progress) error {
	task := progress.Start("downloading " + redact.URLs(address))
	defer task.End()
	return transfer.ToFile(ctx, address, file, limits.Source, progress.Printf, task.Set)
}
