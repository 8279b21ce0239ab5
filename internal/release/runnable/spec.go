package runnable

import (
	"path"
	"slices"
	"strings"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/kballard/go-shellquote"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// Spec says what the bundles lie over, and what an image runs.
type Spec struct {
	// bases has each backend's own base. The one for all others is under "".
	bases map[string]name.Reference
	// entrypoint is one of the release's programs, with any arguments. Without it, the base's stays.
	entrypoint []string
}

// ParseSpec reads bases, each IMAGE or BACKEND=IMAGE, and a command line that may be empty.
func ParseSpec(bases []string, entrypoint string) (Spec, error) {
	if len(bases) == 0 {
		return Spec{}, fault.Inputf("--entrypoint needs --base, an image that has the C library")
	}
	spec := Spec{bases: map[string]name.Reference{}}
	for _, text := range bases {
		backend, image, named := strings.Cut(text, "=")
		if !named {
			backend = ""
			image = text
		}
		backend = strings.ToLower(strings.TrimSpace(backend))
		if spec.bases[backend] != nil {
			return Spec{}, fault.Inputf("two of --base are for the same bundles; write each further one as BACKEND=IMAGE")
		}
		ref, err := registry.Parse(image, name.DefaultTag)
		if err != nil {
			return Spec{}, fault.Inputf("--base: %w", err)
		}
		spec.bases[backend] = ref
	}
	var err error
	if spec.entrypoint, err = shellquote.Split(entrypoint); err != nil {
		return Spec{}, fault.Inputf("--entrypoint: %w", err)
	}
	return spec, nil
}

// check refuses a base that is for none of the release's bundles, as its backend may be mistyped.
func (s Spec) check(index *bundles.Index) error {
	var known []string
	for _, bundle := range index.Bundles {
		known = append(known, string(bundle.Backend), family(bundle.Backend))
	}
	slices.Sort(known)
	for backend := range s.bases {
		if backend != "" && !slices.Contains(known, backend) {
			return fault.Inputf("--base names the backend %q, and the release has only %s",
				backend, strings.Join(slices.Compact(known), ", "))
		}
	}
	return nil
}

// family lets "cuda" stand for cuda12 and cuda13.
func family(backend matrix.Backend) string { return strings.TrimRight(string(backend), "0123456789") }

func (s Spec) baseOf(backend matrix.Backend) name.Reference {
	for _, key := range []string{string(backend), family(backend)} {
		if ref := s.bases[key]; ref != nil {
			return ref
		}
	}
	return s.bases[""]
}

// command returns the entry point with its program's path in the image, or nil if there is none.
func (s Spec) command(layout *unpack.Layout, folder string) ([]string, error) {
	if len(s.entrypoint) == 0 {
		return nil, nil
	}
	var programs []string
	for _, part := range layout.Parts {
		for _, file := range part.Files {
			if file.Role != bundles.RoleProgram {
				continue
			}
			if path.Base(file.Path) == path.Base(s.entrypoint[0]) {
				return append([]string{path.Join("/", folder, layout.Path(part, file))}, s.entrypoint[1:]...), nil
			}
			programs = append(programs, path.Base(file.Path))
		}
	}
	has := "no program"
	if len(programs) > 0 {
		has = "only " + strings.Join(programs, ", ")
	}
	return nil, fault.Inputf("--entrypoint names %s, and %s has %s; `project.programs` in ggmlpack.yaml adds one",
		s.entrypoint[0], layout.Index.Bundles[0], has)
}
