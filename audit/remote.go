package audit

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/loader"
	_ "github.com/ggmlpack/ggmlpack/loader/https" // Lets the loader locate a URL.

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/rules"
)

var (
	downloadLimit = limits.Limit{Of: "an archive to audit", Bytes: inventory.DefaultLimits().TotalBytes}
	webAddress    = regexp.MustCompile(`(?i)^https?://`)
	// archiveName tells the address of one file from that of a served folder.
	archiveName = regexp.MustCompile(
		`(?i)\.(zip|tar|t[gx]z|gz|xz|zst|bz2|7z|whl|nupkg|conda|jar|aar|apk|deb|rpm|dll|dylib|so[.\d]*)$`)
)

// address audits an archive or a served release on the web.
func (a *auditor) address(ctx context.Context, address string) (*rules.Report, error) {
	parsed, err := url.Parse(address)
	if err != nil {
		return nil, fault.Inputf("%s is not a URL", redact.URLs(address))
	}
	if !archiveName.MatchString(parsed.Path) {
		return a.served(ctx, address)
	}
	scratch, err := os.MkdirTemp("", "ggmlpack-audit-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// A wheel's name holds its tag, and an archive's name its architecture.
	file := filepath.Join(scratch, filepath.Base(path.Base(parsed.Path)))
	if err := transfer.ToFile(ctx, address, file, downloadLimit, a.log, func(_, _ int64) {}); err != nil {
		return nil, fault.Input(err)
	}
	tree, err := inventory.Read(ctx, file, inventory.DefaultLimits())
	if err != nil {
		return nil, err
	}
	return a.Tree(redact.URLs(address), tree, nil)
}

// served audits a release that the loader opens: a served folder, or a version's kept index in one.
func (a *auditor) served(ctx context.Context, from string) (*rules.Report, error) {
	source, err := loader.Locate(from)
	if err != nil {
		return nil, err
	}
	var data []byte
	err = transfer.Retry(ctx, source.String(), a.log, func() (err error) {
		data, err = source.ReadFile(ctx, bundles.IndexFile)
		if errors.Is(err, fs.ErrNotExist) || errors.Is(err, fs.ErrPermission) {
			return transfer.Permanent(err)
		}
		return err
	})
	if err != nil {
		return nil, fault.Inputf("cannot read the release at %s: %w", source, err)
	}
	index, err := bundles.Parse(data)
	if err != nil {
		return nil, fault.Inputf("%s: %w", source, err)
	}
	return a.remoteRelease(ctx, index, func(part bundles.Part) (io.ReadCloser, error) {
		return source.OpenArchive(ctx, part.Archive, 0)
	})
}

// remoteRelease judges a published release. A comparison needs only its index, and so downloads no part.
func (a *auditor) remoteRelease(
	ctx context.Context,
	index *bundles.Index,
	open func(bundles.Part) (io.ReadCloser, error),
) (*rules.Report, error) {
	if a.comparing {
		return rules.FromIndex(index), nil
	}
	return a.Release(ctx, index, open)
}
