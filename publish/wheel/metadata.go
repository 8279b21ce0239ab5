package wheel

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/matrix"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

const (
	generator   = "Generator: ggmlpack\n"
	licenseFile = "LICENSE.txt"
)

// headers returns a project's core metadata. Resolvers read it from one wheel and trust it for all, so platforms differ
// only by markers.
func (p *plan) headers(extra string) []feed.Field {
	var headers []feed.Field
	add := func(name, value string) {
		value = strings.Join(strings.Fields(value), " ")
		if value != "" {
			headers = append(headers, feed.Field{Name: name, Value: value})
		}
	}
	add("Metadata-Version", "2.4")
	add("Name", p.nameOf(extra))
	add("Version", p.version)
	add("Summary", p.summary(extra))
	add("Author", cmp.Or(p.Authors, p.rel.Index.Name))
	add("License-File", licenseFile)
	if p.Repository != "" {
		add("Project-URL", "Repository, "+p.Repository)
	}
	add("Requires-Python", ">=3.9")
	add("Description-Content-Type", "text/markdown")
	all := p.platformsOf(extra)
	needs := map[string][]matrix.Platform{}
	// only returns the marker for something that holds on some of the project's platforms.
	only := func(on []matrix.Platform) []string {
		if markerOf(on) == markerOf(all) {
			return nil
		}
		return []string{markerOf(on)}
	}
	require := func(requirement string, markers ...string) {
		add("Requires-Dist", strings.TrimSuffix(requirement+"; "+strings.Join(markers, " and "), "; "))
	}
	for _, w := range p.wheels {
		for _, need := range w.needs {
			if w.extra == extra {
				needs[need] = append(needs[need], w.platform)
			}
		}
	}
	for _, need := range slices.Sorted(maps.Keys(needs)) {
		require(need, only(needs[need])...)
	}
	for _, offered := range p.extras() {
		if extra == "" {
			add("Provides-Extra", offered)
			markers := append(only(p.platformsOf(offered)), fmt.Sprintf("extra == %q", offered))
			require(p.nameOf(offered)+"=="+p.version, markers...)
		}
	}
	return headers
}

func (p *plan) platformsOf(extra string) (on []matrix.Platform) {
	for _, w := range p.wheels {
		if w.extra == extra {
			on = append(on, w.platform)
		}
	}
	return on
}

func (p *plan) extras() (names []string) {
	for _, w := range p.wheels {
		if w.extra != "" {
			names = append(names, w.extra)
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}

func (p *plan) summary(extra string) string {
	if extra != "" {
		return fmt.Sprintf("The %s backend of %s", extra, p.Name)
	}
	backend := "every CPU level"
	for _, part := range p.partsOf("") {
		if part.Kind == bundles.KindBackend {
			backend = fmt.Sprintf("the %s backend", part.Backend)
		}
	}
	return fmt.Sprintf(
		"The native libraries of %s, with %s and %s",
		p.Name,
		release.GGMLName(p.rel.Index.GGML.Version),
		backend,
	)
}

// partsOf returns the parts that a project holds on all platforms.
func (p *plan) partsOf(extra string) (parts []bundles.Part) {
	for _, w := range p.wheels {
		if w.extra == extra {
			parts = append(parts, w.parts...)
		}
	}
	return parts
}

// description returns the project's page on an index.
func (p *plan) description(extra string) string {
	text := strings.TrimSpace(
		p.Description + "\n\n" + p.summary(extra) + "." + pkgfile.HostNeeds(p.rel.Index, p.partsOf(extra)),
	)
	if extra != "" {
		return fmt.Sprintf("%s Install it as `%s[%s]`.\n", text, p.Name, extra)
	}
	text += fmt.Sprintf(" `%s.library_folder()` returns their folder.\n", p.module())
	if extras := p.extras(); len(extras) > 0 {
		text += fmt.Sprintf("\nOther backends are extras, as in `pip install \"%s[%s]\"`: %s.\n",
			p.Name, extras[0], strings.Join(extras, ", "))
	}
	return text
}

// module is the name to import. It is not the project's own, which its binding usually has: llama-cpp-python installs
// llama_cpp.
func (p *plan) module() string { return strings.TrimSuffix(underscored(p.Name), "_libs") + "_libs" }
