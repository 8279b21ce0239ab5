package rules

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// damagedPart is a fault of one part, which leaves the bundles without it to be judged.
type damagedPart struct{ error }

// partReader returns a part's files by their paths in the part.
type partReader func(bundles.Part) (map[string]*inventory.File, error)

// isOurIndex tells our index.json, even a damaged one, from conda's, OCI's and npm's.
func isOurIndex(text string) bool {
	return strings.Contains(text, `"format"`) && (strings.Contains(text, `"ggml"`) || strings.Contains(text, `"bundles"`))
}

func readPart(
	ctx context.Context,
	reader *inventory.Reader,
	part bundles.Part,
	archive io.Reader,
) (map[string]*inventory.File, error) {
	files := map[string]*inventory.File{}
	err := unpack.Walk(archive, part, func(listed bundles.File, content io.Reader) error {
		file, err := reader.Stream(ctx, listed.Path, listed.Size, content)
		if err != nil {
			return inventory.Explain(ctx, part.Archive.Name, err)
		}
		file.SHA256 = listed.SHA256
		if listed.Link != "" {
			file = &inventory.File{Path: listed.Path, Link: listed.Link}
		}
		files[listed.Path] = file
		return nil
	})
	if errors.Is(err, unpack.ErrDamaged) && ctx.Err() == nil {
		return nil, damagedPart{err}
	}
	return files, err
}

// release judges each bundle as it would be installed alone.
func (a *Auditor) release(index *bundles.Index, read partReader) (*Report, error) {
	if len(index.Bundles) == 0 {
		return nil, NothingToAudit("the release holds no bundle: a bundle needs a core, and a CPU level or a backend")
	}
	report := &Report{Findings: coresWithoutProject(index), index: index}
	report.Findings = append(report.Findings, a.policy.overBudget(downloads(&bundles.Index{}, index))...)
	contents := partFiles{}
	for _, part := range index.Parts {
		users := bundlesWith(index, part)
		if len(users) == 0 {
			continue
		}
		files, err := read(part)
		if errors.As(err, new(damagedPart)) {
			report.Findings = append(report.Findings, Finding{
				Rule: RuleUnreadableFile, Severity: Error, File: part.Archive.Name, Name: part.ID, Bundles: bundleNames(users),
				Message: fmt.Sprintf("%v. The bundles with this part were not judged; fetch or build the release again.", err),
			})
			continue
		}
		if err != nil {
			return nil, err
		}
		contents[part.ID] = files
	}
	for _, bundle := range index.Bundles {
		switch {
		case !listsLibraries(index, bundle):
			report.Findings = append(report.Findings, emptyBundle(bundles.IndexFile, bundle))
		// A part that could not be read has its finding.
		case contents.hasAll(bundle):
			whole := a.bundle(index, bundle, contents)
			whole.Findings = append(whole.Findings, a.targetsOf(index, bundle, contents, whole)...)
			Merge(report, whole)
		}
	}
	return report, nil
}

// partFiles holds the files of the parts that could be read, by ID and path.
type partFiles map[string]map[string]*inventory.File

func (p partFiles) hasAll(bundle bundles.Bundle) bool {
	return !slices.ContainsFunc(bundle.Parts, func(id string) bool { return p[id] == nil })
}

func (a *Auditor) bundle(index *bundles.Index, bundle bundles.Bundle, contents partFiles) *Report {
	layout, err := unpack.NewLayout(index, []bundles.Bundle{bundle}, nil)
	if err != nil {
		return &Report{
			Findings: []Finding{
				{Rule: RuleNameCollision, Severity: Error, Message: err.Error(), Bundles: []string{bundle.String()}},
			},
		}
	}
	tree := inventory.NewTree()
	for _, part := range layout.Parts {
		for _, file := range part.Files {
			tree.Add(contents[part.ID][file.Path].At(layout.Path(part, file)))
		}
	}
	report := a.judge("", tree, []installation{{".", layout.Index}}, nil)
	for i := range report.Findings {
		report.Findings[i].Bundles = []string{bundle.String()}
	}
	return report
}

// Tree judges what was read from a folder or archive, which may itself hold releases and installed folders.
func (a *Auditor) Tree(name string, tree *inventory.Tree, libraryPath []string) (*Report, error) {
	report := &Report{}
	var installations []installation
	var judged, seen []string
	for _, file := range tree.Files() {
		if file.Name() != bundles.InstalledFile &&
			(file.Name() != bundles.IndexFile || !isOurIndex(file.Text) || slices.Contains(seen, file.Text)) {
			continue
		}
		index, err := bundles.Parse([]byte(file.Text))
		if err != nil {
			return nil, fault.Inputf("%s in %s: %w", file.Path, name, err)
		}
		folder, _, inLayout := strings.Cut(file.Path, blobFolder)
		place := func(part bundles.Part) string { return path.Join(file.Folder(), part.Archive.Name) }
		switch {
		case inLayout && file.Name() == bundles.InstalledFile:
			continue
		case inLayout:
			place = func(part bundles.Part) string { return folder + blobFolder + part.Archive.SHA256 }
			judged = append(judged, path.Clean(folder+blobFolder))
		case file.Name() == bundles.InstalledFile:
			in := installation{file.Folder(), index}
			installations = append(installations, in)
			report.Notes = append(report.Notes, in.dropUninstalled(tree)...)
			continue
		case tree.Rooted:
			// The archives in an image are not looked into.
			continue
		}
		inner, err := a.release(index, partsWithin(tree, place))
		if err != nil {
			return nil, err
		}
		Merge(report, inner)
		if len(seen) == 0 {
			report.index = inner.index
		} else {
			report.index = nil
		}
		seen = append(seen, file.Text)
		for _, part := range index.Parts {
			judged = append(judged, place(part))
		}
	}
	if len(judged) > 0 {
		tree = without(tree, judged)
	}
	if len(judged) == 0 && tree.At(LayoutFile) != nil {
		return nil, fault.Inputf("%s is a packed container image; unpack it into a folder and audit that", name)
	}
	input := name
	if tree.Rooted || strings.Contains(name, "://") {
		input = ""
	}
	Merge(report, a.judge(input, tree, installations, libraryPath))
	if len(report.Groups)+len(report.Findings) == 0 {
		return nil, NothingToAudit(
			"%s holds no native library or program that can be checked, so there is nothing to audit%s",
			name, strings.Join(append([]string{""}, report.Notes...), "; "))
	}
	return report, nil
}

// LayoutFile marks a folder as an OCI layout.
const LayoutFile = "oci-layout"

// blobFolder is where an OCI layout keeps a release's parts and index, each as a layer.
const blobFolder = "blobs/sha256/"

func without(tree *inventory.Tree, folders []string) *inventory.Tree {
	rest := inventory.NewTree()
	rest.Name = tree.Name
	for _, file := range tree.Files() {
		if !slices.ContainsFunc(folders, func(folder string) bool { return strings.HasPrefix(file.Path+"/", folder+"/") }) {
			rest.Add(file)
		}
	}
	return rest
}

// partsWithin gives the parts of a release that was read as part of something else, where each archive became a folder.
func partsWithin(tree *inventory.Tree, place func(bundles.Part) string) partReader {
	return func(part bundles.Part) (map[string]*inventory.File, error) {
		files := map[string]*inventory.File{}
		if archive := tree.At(place(part)); archive != nil && archive.Err != nil {
			return nil, damagedPart{fmt.Errorf("part %s (%s) is damaged: %w", part.ID, part.Archive.Name, archive.Err)}
		}
		for _, listed := range part.Files {
			file := tree.At(path.Join(place(part), listed.Path))
			if file == nil {
				return nil, damagedPart{
					fmt.Errorf("part %s (%s) is absent or lacks %s", part.ID, part.Archive.Name, listed.Path),
				}
			}
			files[listed.Path] = file
		}
		return files, nil
	}
}

func bundlesWith(index *bundles.Index, part bundles.Part) []bundles.Bundle {
	return slices.DeleteFunc(slices.Clone(index.Bundles), func(b bundles.Bundle) bool {
		return !slices.Contains(b.Parts, cmp.Or(part.Of, part.ID))
	})
}

func bundleNames(list []bundles.Bundle) []string {
	var names []string
	for _, bundle := range list {
		names = append(names, bundle.String())
	}
	return names
}
