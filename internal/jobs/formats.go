package jobs

import (
	"cmp"
	"context"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/release/symbols"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/folder"
	"github.com/ggmlpack/ggmlpack/publish/nuget"
	"github.com/ggmlpack/ggmlpack/publish/oci"
	"github.com/ggmlpack/ggmlpack/publish/tarball"
	"github.com/ggmlpack/ggmlpack/publish/wheel"
)

// writer writes a release in one format: into a folder, or to a destination that starts with the format's scheme.
type writer interface {
	Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error)
	Push(ctx context.Context, rel *publish.Release, destination string) ([]publish.Artifact, error)
}

// format is all that the jobs know of one way out.
type format struct {
	// names are what --format takes, the usual one first.
	names []string
	// destination shows what publish takes, and scheme is how that starts. The first format has none, and takes folders.
	// A format without a destination is not for users, and is only packed.
	destination, scheme string
	// flags lists those of --tag, --prefix, --layout and --take-over that apply.
	flags []string
	// besideRelease makes the release's own folder the default for --out.
	besideRelease bool
	// carriesIndex is true if what is published has an index to pin.
	carriesIndex bool
	writer       func(settings) writer
}

var formats = []format{
	{
		names:         []string{"tar", "tarball", "tar.gz", "zip"},
		destination:   "a folder",
		flags:         []string{"--take-over"},
		besideRelease: true,
		carriesIndex:  true,
		writer:        func(settings) writer { return archives{} },
	},
	{
		names:        []string{"oci"},
		destination:  "oci://HOST/REPO:TAG",
		scheme:       "oci://",
		flags:        []string{"--tag", "--take-over"},
		carriesIndex: true,
		writer:       func(s settings) writer { return images(s) },
	},
	{
		names:       []string{"nuget", "nupkg"},
		destination: "nuget+URL",
		scheme:      "nuget+",
		flags:       []string{"--prefix", "--layout"},
		writer:      func(s settings) writer { return packages(s) },
	},
	{names: []string{"wheel", "whl", "pypi"}, destination: "pypi+URL", scheme: "pypi+", flags: []string{"--prefix"},
		writer: func(s settings) writer { return wheels(s) }},
	{names: []string{"symbols"}, writer: func(settings) writer { return symbolFiles{} }},
}

// settings are the configuration, and the flags that only some formats take.
type settings struct {
	config      *config.Config
	tag, prefix string
	llamaSharp  bool
}

// FormatNames lists what Pack takes as its Format.
func FormatNames() string { return listFormats(func(f format) string { return f.names[0] }) }

// Destinations lists what Publish takes as its Destination.
func Destinations() string { return listFormats(func(f format) string { return f.destination }) }

func listFormats(word func(format) string) string {
	var words []string
	for _, f := range formats {
		if word(f) != "" {
			words = append(words, word(f))
		}
	}
	return strings.Join(words[:len(words)-1], ", ") + " or " + words[len(words)-1]
}

type archives struct{}

func (archives) Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	return tarball.Pack(ctx, rel, dir)
}

func (archives) Push(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	return folder.Push(ctx, rel, dir)
}

// symbolFiles has no destination, so it never pushes.
type symbolFiles struct{ archives }

func (symbolFiles) Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	return symbols.Pack(ctx, rel, dir)
}

type images settings

func (i images) Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	return oci.Pack(ctx, rel, dir, i.tag)
}

func (images) Push(ctx context.Context, rel *publish.Release, reference string) ([]publish.Artifact, error) {
	return oci.Push(ctx, rel, reference)
}

type packages settings

func (p packages) Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	return nuget.Pack(ctx, rel, dir, p.configure(rel))
}

func (p packages) Push(ctx context.Context, rel *publish.Release, destination string) ([]publish.Artifact, error) {
	_, feed, _ := strings.Cut(destination, "+")
	return nuget.Push(ctx, rel, feed, p.configure(rel))
}

func (p packages) configure(rel *publish.Release) nuget.Metadata {
	stated := p.config.NuGet
	rel.MaxSize = cmp.Or(rel.MaxSize, stated.MaxPackageSize)
	return nuget.Metadata{
		Prefix:      cmp.Or(p.prefix, stated.Prefix),
		Authors:     strings.Join(stated.Authors, ", "),
		Description: stated.Description,
		Repository:  stated.Repository,
		LLamaSharp:  p.llamaSharp,
	}
}

type wheels settings

func (w wheels) Pack(ctx context.Context, rel *publish.Release, dir string) ([]publish.Artifact, error) {
	return wheel.Pack(ctx, rel, dir, w.metadata())
}

func (w wheels) Push(ctx context.Context, rel *publish.Release, destination string) ([]publish.Artifact, error) {
	_, address, _ := strings.Cut(destination, "+")
	return wheel.Push(ctx, rel, address, w.metadata())
}

func (w wheels) metadata() wheel.Metadata {
	stated := w.config.Wheel
	return wheel.Metadata{
		Name:          cmp.Or(w.prefix, stated.Name),
		Authors:       strings.Join(stated.Authors, ", "),
		Description:   stated.Description,
		Repository:    stated.Repository,
		VendorRuntime: wheel.VendorRuntime(stated.VendorRuntime),
	}
}
