package jobs

import (
	"cmp"
	"context"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/projects/bindings"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
	"github.com/ggmlpack/ggmlpack/publish/npm"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
	"github.com/ggmlpack/ggmlpack/publish/oci"
	"github.com/ggmlpack/ggmlpack/publish/symbols"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
	"github.com/ggmlpack/ggmlpack/publish/wheel"
)

// formats is the one table of the ways out. The commands' help and their checks of flags come from it, and the Mage
// targets pack:as and publish:to reach every row.
// The first row takes the destinations that have no scheme.
var formats = []format{
	{
		names:         []string{"tar", "tarball", "tar.gz", "zip"},
		writes:        "an archive of each bundle, as .zip for Windows",
		pack:          plain(tarball.Pack),
		destination:   "a folder",
		example:       "site/ggml",
		about:         "for a web server or a GitHub release to serve",
		prepare:       plain(folder.Prepare),
		access:        folder.CheckAccess,
		flags:         []string{"--take-over", "--keep"},
		limits:        []publish.Limits{publish.GitHubRelease},
		besideRelease: true,
		carriesIndex:  true,
	},
	{
		names:        []string{"oci"},
		writes:       "an OCI layout",
		pack:         with(oci.Pack, func(s settings) string { return s.tag }),
		destination:  "oci://HOST/REPO:TAG",
		scheme:       "oci://",
		example:      "oci://registry.example.com/team/ggml:1.1.1",
		about:        "a registry, with the login in the Docker keychain",
		prepare:      prepareImages,
		access:       oci.CheckAccess,
		flags:        []string{"--tag", "--take-over", "--channel", "--base", "--entrypoint"},
		carriesIndex: true,
	},
	{
		names:       []string{"nuget", "nupkg"},
		writes:      "NuGet packages",
		pack:        with(nuget.Pack, nugetMetadata),
		destination: "nuget+URL",
		scheme:      "nuget+",
		example:     "nuget+https://feed.example.com/v3/index.json",
		about:       "a NuGet feed, with the key in " + nuget.KeyVariable,
		prepare:     with(nuget.Prepare, nugetMetadata),
		access:      nuget.CheckAccess,
		flags:       []string{"--prefix", "--layout"},
		limits:      []publish.Limits{publish.NuGetGallery},
	},
	{
		names:       []string{"wheel", "whl", "pypi"},
		writes:      "Python wheels",
		pack:        with(wheel.Pack, wheelMetadata),
		destination: "pypi+URL",
		scheme:      "pypi+",
		example:     "pypi+https://index.example.com/legacy/",
		about:       "a Python index, with the login in TWINE_USERNAME and TWINE_PASSWORD",
		prepare:     with(wheel.Prepare, wheelMetadata),
		access:      wheel.CheckAccess,
		flags:       []string{"--prefix"},
		limits:      []publish.Limits{publish.PyPI},
	},
	{
		names:       []string{"npm"},
		writes:      "npm packages",
		pack:        with(npm.Pack, npmMetadata),
		destination: "npm+URL",
		scheme:      "npm+",
		example:     "npm+https://registry.example.com/",
		about:       "an npm registry, with the token in NPM_TOKEN or .npmrc",
		prepare:     with(npm.Prepare, npmMetadata),
		access:      npm.CheckAccess,
		flags:       []string{"--prefix", "--layout " + nodeLlamaCpp},
	},
	{
		names:  []string{"symbols"},
		writes: "the binaries' symbols, by build ID",
		pack:   plain(symbols.Pack),
	},
}

func prepareImages(ctx context.Context, rel *publish.Release, reference string, s settings) (publish.Delivery, error) {
	if len(s.runnable.Bases) == 0 && s.runnable.Entrypoint == "" {
		return oci.Prepare(ctx, rel, reference)
	}
	return oci.PrepareRunnable(ctx, rel, reference, s.runnable)
}

func nugetMetadata(s settings) nuget.Metadata {
	stated := s.config.NuGet
	binding := s.config.Binding.In(bindings.NuGet)
	return nuget.Metadata{
		Binding:        binding.Name,
		BindingVersion: binding.Version,
		Folder:         binding.Folder,
		Prefix:         cmp.Or(s.prefix, stated.Prefix),
		Authors:        strings.Join(stated.Authors, ", "),
		Description:    stated.Description,
		Repository:     stated.Repository,
		LLamaSharp:     s.llamaSharp,
		MaxPackageSize: stated.MaxPackageSize,
	}
}

func wheelMetadata(s settings) wheel.Metadata {
	stated := s.config.Wheel
	var requires []string
	if binding := s.config.Binding.In(bindings.Python); binding.Name != "" {
		requires = []string{binding.Name + "==" + binding.Version}
	}
	return wheel.Metadata{
		Requires:      requires,
		Name:          cmp.Or(s.prefix, stated.Name),
		Authors:       strings.Join(stated.Authors, ", "),
		Description:   stated.Description,
		Repository:    stated.Repository,
		VendorRuntime: wheel.VendorRuntime(stated.VendorRuntime),
	}
}
