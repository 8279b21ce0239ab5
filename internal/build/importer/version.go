package importer

import (
	"cmp"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/release"
)

// head returns the name, version and source of the release that the libraries join or start.
func (im *importing) head() (bundles.Index, error) {
	version, err := ggmlVersion(im.folder, im.request.GGML)
	if err != nil {
		return bundles.Index{}, err
	}
	switch {
	case version != "":
	case im.old != nil && im.old.Index.GGML.Version != "":
		version = im.old.Index.GGML.Version
		im.Say("warning: the libraries do not say which ggml they are built for, so they are taken to be of %s; "+
			"--ggml states it", version)
	default:
		im.Say("the libraries do not say which ggml they are built for, so the release names none; --ggml states it")
	}
	source := bundles.Source{Version: version}
	if im.old != nil {
		if err := release.Accepts(im.request.Out, source, nil); err != nil {
			return bundles.Index{}, err
		}
		return *im.old.Index, checkSamePackage(im.old, im.origin)
	}
	configured := im.Packer.Config.Version
	if config.VersionPlaceholder.MatchString(configured) {
		return bundles.Index{}, fault.Inputf(
			"the version %q comes from a project's source, which an import does not read; give --version", configured)
	}
	head := bundles.Index{Name: im.Packer.Config.Name, GGML: source}
	head.Version = cmp.Or(configured, version, im.origin.releaseVersion())
	if head.Version == "" {
		head.Version = "0.0.0"
		im.Say("warning: nothing names the release's version, so it is %s; --version states it", head.Version)
	}
	return head, nil
}

// ggmlVersion returns the version that the libraries hold or the user has stated, or "".
func ggmlVersion(build *folder, stated string) (string, error) {
	held, err := build.Version()
	if err != nil || stated == "" {
		return held, err
	}
	parsed, err := semver.NewVersion(strings.TrimSpace(stated))
	if err != nil {
		return "", fault.Inputf("--ggml %q is not a version such as 1.1.1", stated)
	}
	if held != "" && held != parsed.String() {
		return "", fault.Inputf("--ggml says %s, but the libraries are of ggml %s; leave the flag out", parsed, held)
	}
	return parsed.String(), nil
}

// checkSamePackage keeps one version of a package out of a release that is named after another.
func checkSamePackage(old *release.Release, from origin) error {
	for _, part := range old.Index.Parts {
		for _, c := range part.Components {
			namedAfter := origin{Component: c}.releaseVersion() == old.Index.Version
			if from.Name != "" && c.Name == from.Name && c.Version != from.Version && namedAfter {
				return fault.Inputf("%s holds %s %s, and these libraries are from %s; choose another --out",
					old.Dir, c.Name, c.Version, from.Version)
			}
		}
	}
	return nil
}
