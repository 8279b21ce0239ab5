// Package signing runs the configuration's sign command on the binaries of a finished release.
package signing

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/packer"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/inspect/rules"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// File is one file that was signed.
type File struct {
	Part string `json:"part"`
	Path string `json:"path"`
}

// Release signs the files that a build would have signed, and returns them. The release changes only once every
// signature is made and the result has passed the audit.
func Release(ctx context.Context, cfg *config.Config, rel *release.Release, progress *ui.Progress) ([]File, error) {
	scratch, err := os.MkdirTemp("", fsutil.TempPrefix+"sign-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(scratch)
	// The signatures are kept for this run alone, so that a file which two parts hold stays the same in both.
	s := signer{packer.Packer{Config: cfg, Parts: cache.Parts{Dir: scratch}, Progress: progress}, scratch}
	var files []File
	var staged []release.Staged
	for _, part := range rel.Index.Parts {
		signed, changed, err := s.part(ctx, rel.Staged(part))
		if err != nil {
			return nil, fmt.Errorf("%s: %w; %s is unchanged", part.ID, err, rel.Dir)
		}
		staged = append(staged, signed)
		files = append(files, changed...)
	}
	if len(files) == 0 {
		return nil, nil
	}
	if err := audit(ctx, *rel.Index, staged, cfg.Audit.Policy); err != nil {
		return nil, fmt.Errorf("%s is unchanged, as it would fail the audit once signed: %w", rel.Dir, err)
	}
	if _, err := release.Add(ctx, rel.Dir, *rel.Index, staged); err != nil {
		return nil, err
	}
	return files, nil
}

type signer struct {
	packer  packer.Packer
	scratch string
}

// part returns the part with its own binaries signed, and those files.
func (s signer) part(ctx context.Context, part release.Staged) (release.Staged, []File, error) {
	// A vendor's files ship unchanged.
	if part.Kind.IsVendors() || !packer.HasSignatures(part.Platform) {
		return part, nil, nil
	}
	defer s.packer.Progress.Start("sign " + part.ID).End()
	dir, err := os.MkdirTemp(s.scratch, "part-")
	if err != nil {
		return part, nil, err
	}
	inputs, err := extract(part, filepath.Join(dir, "files"))
	if err != nil {
		return part, nil, err
	}
	signed, err := s.packer.Sign(ctx, part.Platform, inputs)
	if err != nil {
		return part, nil, err
	}
	var files []File
	for i, input := range signed {
		if input.Source != inputs[i].Source {
			files = append(files, File{Part: part.ID, Path: input.Path})
		}
	}
	if len(files) == 0 {
		return part, nil, nil
	}
	archived, err := release.Stage(dir, part.Part, signed)
	part.Files = archived.Files
	part.Archive = archived.Archive
	part.ArchivePath = archived.ArchivePath
	return part, files, err
}

// extract writes a part's files under dir, and returns them in the part's order.
func extract(part release.Staged, dir string) ([]release.Input, error) {
	var inputs []release.Input
	err := part.Walk(func(file bundles.File, content io.Reader) error {
		input := release.Input{Path: file.Path, Role: file.Role, Link: file.Link}
		if file.Link != "" {
			inputs = append(inputs, input)
			return nil
		}
		input.Source = filepath.Join(dir, filepath.FromSlash(file.Path))
		inputs = append(inputs, input)
		return fsutil.Write(input.Source, func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
	})
	return inputs, err
}

func audit(ctx context.Context, head bundles.Index, staged []release.Staged, policy string) error {
	var parts []bundles.Part
	for _, part := range staged {
		parts = append(parts, part.Part)
	}
	index, err := release.Assemble(head, parts)
	if err != nil {
		return err
	}
	open := func(part bundles.Part) (io.ReadCloser, error) {
		i := slices.IndexFunc(staged, func(s release.Staged) bool { return s.Archive == part.Archive })
		return os.Open(staged[i].ArchivePath)
	}
	report, err := rules.Parts(ctx, index, open, rules.Options{Policy: policy})
	if err != nil {
		return err
	}
	return report.Err()
}
