package tarball

import (
	"fmt"
	"io"
	"path"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/release/sbom"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// revision changes whenever the same plan would give other bytes.
const revision = 2

// plan is all that decides the bytes of one archive.
type plan struct {
	name   string
	top    string
	layout *unpack.Layout
	parts  []bundles.Part
	// index is the folder's index, which a runtime-only archive leaves to the slim one.
	index []byte
	key   string
	// document, where it is set, is the whole of a file that is no archive.
	document []byte
	// batch is top where the bundle has a vendor's runtime, and otherwise empty.
	batch string
}

const (
	slimSuffix    = ".slim"
	runtimeSuffix = ".runtime"
)

func extension(bundle bundles.Bundle) string {
	if bundle.Platform.OS() == "windows" {
		return ".zip"
	}
	return ".tar.gz"
}

// Names lists the archives and SBOMs that [Pack] may write for a release.
func Names(index *bundles.Index) []string {
	var names []string
	for _, bundle := range index.Bundles {
		stem := release.Stem(index, bundle)
		for _, suffix := range []string{"", slimSuffix, runtimeSuffix} {
			names = append(names, stem+suffix+extension(bundle))
		}
		names = append(names, stem+sbom.Extension)
	}
	return names
}

// plansOf returns a bundle's SBOM and archives. These share one top folder, and slim and runtime add up to the whole.
func plansOf(index *bundles.Index, bundle bundles.Bundle) ([]plan, error) {
	layout, err := unpack.NewLayout(index, []bundles.Bundle{bundle}, nil)
	if err != nil {
		return nil, err
	}
	installed, err := layout.Index.Marshal()
	if err != nil {
		return nil, err
	}
	top := release.Stem(index, bundle)
	planned := func(suffix string, parts []bundles.Part, index []byte) plan {
		name := top + suffix + extension(bundle)
		return plan{
			name:   name,
			top:    top,
			layout: layout,
			parts:  parts,
			index:  index,
			key:    fsutil.HashBytes(fmt.Appendf(nil, "%d %s %s", revision, name, installed)),
		}
	}
	var own, runtime []bundles.Part
	for _, part := range layout.Parts {
		if part.Kind.IsVendors() {
			runtime = append(runtime, part)
		} else {
			own = append(own, part)
		}
	}
	plans := []plan{planned("", layout.Parts, installed)}
	if len(runtime) > 0 {
		plans = append(plans, planned(slimSuffix, own, installed), planned(runtimeSuffix, runtime, nil))
	}
	document, err := sbom.For(index, bundle)
	plans = append(plans, plan{name: top + sbom.Extension, document: document, key: fsutil.HashBytes(document)})
	if len(runtime) > 0 {
		for i := range plans {
			plans[i].batch = top
		}
	}
	return plans, err
}

func (p plan) write(w io.Writer, c *contents) error {
	if p.document != nil {
		_, err := w.Write(p.document)
		return err
	}
	var members []archive.Member
	if p.index != nil {
		index, err := c.of(p.index)
		if err != nil {
			return err
		}
		entry := archive.Entry{Path: path.Join(p.top, bundles.InstalledFile), Mode: 0o644}
		members = append(members, archive.Member{Entry: entry, Content: index})
	}
	added := map[string]bool{}
	for _, part := range p.parts {
		for _, file := range part.Files {
			// Parts may share a file, such as a licence.
			if name := path.Join(p.top, p.layout.Path(part, file)); !added[name] {
				added[name] = true
				entry := archive.Entry{Path: name, Mode: unpack.Mode(file), Link: file.Link}
				members = append(members, archive.Member{Entry: entry, Content: c.byHash[file.SHA256]})
			}
		}
	}
	if strings.HasSuffix(p.name, ".zip") {
		return archive.SpliceZip(w, members)
	}
	return archive.SpliceTarGz(w, members)
}
