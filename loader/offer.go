package loader

import (
	"context"
	"errors"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/host"
	bundled "github.com/ggmlpack/ggmlpack/internal/chooser"
	"github.com/ggmlpack/ggmlpack/internal/store/memo"
	"github.com/ggmlpack/ggmlpack/matrix"
)

// offering holds the settings that change which of a release's bundles [Prepare] chooses among.
type offering struct {
	download    Source
	runtimeDirs []string
	avoided     map[matrix.Backend]string
	// forStock is set when the choice is for a program that goes by ggml's device list.
	forStock bool
}

// RuntimeIn lets [Prepare] take a vendor's library that an installed folder lacks from these folders, by its file name.
// Such a library is not checked against the index.
func RuntimeIn(dirs ...string) Option {
	return func(s *settings) { s.runtimeDirs = append(s.runtimeDirs, dirs...) }
}

// Avoid makes [Prepare] choose again without a backend that the program could not load. why goes into the rejection.
func Avoid(backend matrix.Backend, why string) Option {
	return func(s *settings) {
		if s.avoided == nil {
			s.avoided = map[matrix.Backend]string{}
		}
		s.avoided[backend] = why
	}
}

// leavesOut tells why a plan must not name the candidate, or returns nil.
func (s *settings) leavesOut(next *candidate) *refusal {
	if why, ok := s.avoided[next.backend()]; ok {
		return refuse(ReasonLoadFailed, "%s", why)
	}
	if s.forStock && s.heldBack(next) {
		return refuse(ReasonNotRequested, "it ranks after the CPU, so it is used only if it is named (%s=%s)",
			backendVariable, next.backend())
	}
	return nil
}

// rehearseOffer rehearses with the bundles that a release on this machine really holds, and those that can be downloaded.
// No driver is asked about the others.
func rehearseOffer(ctx context.Context, source Source, s *settings) (*rehearsal, error) {
	reading := s
	if s.download != nil {
		// The pins are for the release to download from.
		reading = s.withoutNames()
		reading.verifiers = nil
		reading.digest = ""
	}
	r, err := readLocal(ctx, source, reading)
	if err != nil {
		return nil, err
	}
	var absent []bundles.Bundle
	if r.inPlace() {
		absent = r.drop(r.lacksModule)
		r.borrowRuntimes(s.runtimeDirs)
	}
	if s.download != nil {
		if err := r.addDownloads(ctx, s, absent); err != nil {
			return nil, err
		}
	}
	if r.inPlace() {
		r.settings.heldCore = r.followingCore()
	}
	h, err := r.rehearse(ctx, caution{})
	if unusable, ok := errors.AsType[*UnusableError](err); ok {
		unusable.Rejected = r.rejectAbsent(unusable.Rejected, absent)
	} else if err == nil {
		h.choice.Rejected = r.rejectAbsent(h.choice.Rejected, absent)
	}
	return h, err
}

// followingCore returns the ID of the core whose libggml will follow the plan, or "" if none has the chooser.
// Of two, that is the one whose companion is running, and otherwise the first.
func (r *release) followingCore() (id string) {
	for _, part := range r.index.Parts {
		if bundled.In(part) &&
			(id == "" || filepath.Join(r.installed.dir, r.subfolders[part.ID]) == filepath.Dir(os.Args[0])) {
			id = part.ID
		}
	}
	return id
}

// drop removes and returns this machine's bundles that match. The CPU's always stays.
func (r *release) drop(matches func(bundles.Bundle) bool) (dropped []bundles.Bundle) {
	r.index.Bundles = slices.DeleteFunc(r.index.Bundles, func(b bundles.Bundle) bool {
		if b.Backend == matrix.CPU || b.Platform != host.Platform() || b.IsLinked() || !matches(b) {
			return false
		}
		dropped = append(dropped, b)
		return true
	})
	return dropped
}

func (r *release) lists(bundle bundles.Bundle) bool {
	return slices.ContainsFunc(r.index.Bundles, func(b bundles.Bundle) bool { return b.String() == bundle.String() })
}

func (r *release) lacksModule(bundle bundles.Bundle) bool {
	own := slices.DeleteFunc(r.index.PartsOf(bundle), func(p bundles.Part) bool { return p.Kind != bundles.KindBackend })
	return slices.ContainsFunc(placed{dir: r.installed.dir, subfolders: r.subfolders}.paths(bundles.RoleModule, own...),
		isAbsent)
}

// borrowRuntimes turns each absent file of a vendor's runtime that one of the folders has into a link to there.
func (r *release) borrowRuntimes(dirs []string) {
	where := placed{dir: r.installed.dir, subfolders: r.subfolders}
	for _, part := range r.index.Parts {
		if part.Kind != bundles.KindRuntime {
			continue
		}
		for i, file := range part.Files {
			for _, dir := range dirs {
				other, err := filepath.Abs(filepath.Join(dir, path.Base(file.Path)))
				if err != nil || !isAbsent(where.path(part, file)) || isAbsent(other) {
					continue
				}
				if relative, err := filepath.Rel(where.path(part, bundles.File{}), other); err == nil {
					// The stamp takes the hash's place, so that another version of the library is tried anew.
					part.Files[i] = bundles.File{
						Path:   filepath.ToSlash(relative),
						Role:   file.Role,
						Link:   path.Base(file.Path),
						SHA256: memo.Stamp(other),
					}
					break
				}
			}
		}
	}
}

func isAbsent(path string) bool {
	_, err := os.Stat(path)
	return errors.Is(err, os.ErrNotExist)
}

// rejectAbsent gives each absent bundle its reason, in place of one that says that the release never had it.
func (r *release) rejectAbsent(rejected []Rejection, absent []bundles.Bundle) []Rejection {
	absent = slices.DeleteFunc(slices.Clone(absent), r.lists)
	rejected = slices.DeleteFunc(slices.Clone(rejected), func(general Rejection) bool {
		return general.Reason == ReasonNotInRelease &&
			slices.ContainsFunc(absent, func(b bundles.Bundle) bool { return covers(general.Backend, b.Backend) })
	})
	for _, bundle := range absent {
		rejected = append(rejected,
			refuse(ReasonNotInRelease, "its files are not in %s; install that backend too", r.source).of(bundle))
	}
	return rejected
}
