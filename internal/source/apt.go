package source

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/apt"
)

// fromApt downloads Debian's copy of upstream's archive, keeping all of apt's state in dir.
func (g getter) fromApt(ctx context.Context, locked Locked, dir string) (string, error) {
	defer g.Progress.Start("fetching ggml " + locked.Version + " through apt").End()
	var first error
	for _, mirror := range g.mirrors {
		archive, err := g.aptSource(ctx, mirror, locked, dir)
		if err == nil {
			return archive, nil
		}
		if first == nil {
			first = redact.Error(err)
		}
	}
	return "", first
}

func (g getter) aptSource(ctx context.Context, mirror string, locked Locked, dir string) (string, error) {
	lists := apt.Lists{Dir: dir, Mirror: mirror, Suite: locked.Suite, Keyring: g.keyring}
	if err := lists.Update(ctx); err != nil {
		return "", err
	}
	records, _ := lists.Run(ctx, "apt-cache", "showsrc", "--only-source", "ggml")
	for line := range strings.Lines(records) {
		version, ok := strings.CutPrefix(strings.TrimSpace(line), "Version: ")
		if !ok || !strings.HasPrefix(version, locked.Version+"-") {
			continue
		}
		if _, err := lists.Run(ctx, "apt-get", "source", "--download-only", "--only-source", "ggml="+version); err != nil {
			return "", err
		}
		for _, compression := range []string{"gz", "xz", "zst", "bz2"} {
			if archive := filepath.Join(dir, "ggml_"+locked.Version+".orig.tar."+compression); exists(archive) {
				return archive, nil
			}
		}
	}
	return "", fmt.Errorf("%s at %s no longer has ggml %s", locked.Suite, redact.URLs(mirror), locked.Version)
}
