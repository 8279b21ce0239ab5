package nuget

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// KeyVariable names the environment variable that holds the feed's API key.
const KeyVariable = "NUGET_API_KEY"

// Push sends the packages to the feed whose v3 service index is at address, each after those it depends on.
// What the feed already has is not sent, and nothing is if it has one of them with other content.
func Push(ctx context.Context, rel *publish.Release, address string, metadata Metadata) ([]publish.Artifact, error) {
	f, err := newFeed(address, os.Getenv(KeyVariable), ui.New(rel.Log))
	if err != nil {
		return nil, err
	}
	w, groups, err := prepare(ctx, rel, metadata)
	if err != nil {
		return nil, err
	}
	if err := f.discover(ctx); err != nil {
		return nil, err
	}
	if w.dir, err = os.MkdirTemp("", "ggmlpack-nuget-"); err != nil {
		return nil, err
	}
	defer os.RemoveAll(w.dir)
	packages, err := w.writeAll(ctx, groups)
	if err != nil {
		return nil, err
	}
	packages = largestFirst(packages)
	for i, p := range packages {
		there, err := f.holds(ctx, p, w.version)
		if err != nil {
			return nil, err
		}
		packages[i].Status = rel.Sent()
		if there {
			packages[i].Status = publish.Present
		}
	}
	var artifacts []publish.Artifact
	for i, p := range packages {
		if p.Status == publish.Written {
			if p.Status, err = f.push(ctx, p, w.version); err != nil {
				return nil, fmt.Errorf("%w; %d of %d packages are published, and none lacks a dependency",
					err, i, len(packages))
			}
		}
		artifacts = append(artifacts, p.Artifact)
	}
	return artifacts, nil
}

// largestFirst moves to the front the packages that need no other, by size, so that a feed whose limit is lower than
// was thought says so before anything is published.
func largestFirst(packages []built) []built {
	weight := func(p built) int64 {
		if len(p.needs) > 0 {
			return 0
		}
		return p.Size
	}
	return slices.SortedStableFunc(
		slices.Values(packages),
		func(a, b built) int { return cmp.Compare(weight(b), weight(a)) },
	)
}

func (f *feed) push(ctx context.Context, p built, version string) (publish.Status, error) {
	what := fmt.Sprintf("push %s (%s)", p.Name, ui.Size(p.Size))
	task := f.progress.Start(what)
	defer task.End()
	status := publish.Written
	conflicts := 0
	err := f.do(ctx, what, func() error {
		refusal := f.upload(ctx, p, task)
		if transfer.Status(refusal) != http.StatusConflict {
			return refusal
		}
		// An earlier try may have arrived although its answer did not.
		there, err := f.holds(ctx, p, version)
		if err != nil {
			return transfer.Permanent(err)
		}
		conflicts++
		if !there && conflicts < 3 {
			return transfer.Passing(refusal)
		} else if !there {
			return transfer.Permanent(
				fault.Mark(
					fmt.Errorf(
						"%w, and does not serve the package; if it was pushed a moment ago, run this again once it shows, "+
							"with a login that may read the feed; otherwise the name or version is reserved, so choose another --prefix or version",
						refusal,
					),
					publish.ErrTaken,
				),
			)
		}
		status = publish.Present
		return nil
	})
	return status, err
}

// holds reports whether the feed serves the package, and fails if it serves another under that name and version.
func (f *feed) holds(ctx context.Context, p built, version string) (bool, error) {
	if f.contentAt == "" {
		return false, nil
	}
	theirs := p.path + ".published"
	defer os.Remove(theirs)
	address := f.contentAt + strings.ToLower(fmt.Sprintf("/%[1]s/%[2]s/%[1]s.%[2]s.nupkg", p.id, version))
	err := f.do(ctx, "look for "+p.Name, func() error {
		return f.get(ctx, address, func(body io.Reader) error {
			return fsutil.Write(theirs, func(w io.Writer) error {
				_, err := io.Copy(w, io.LimitReader(body, 2*p.Size+1<<20))
				return err
			})
		})
	})
	switch status := transfer.Status(err); {
	case status == http.StatusNotFound:
		return false, nil
	case (status == http.StatusUnauthorized || status == http.StatusForbidden) && f.user == nil:
		// An API key gives no right to read. A version that is taken still shows as a 409.
		return false, nil
	case err != nil:
		return false, err
	}
	if !sameContent(p, theirs) {
		return false, fault.Mark(
			fmt.Errorf(
				"%s %s is already published with other content, and is never replaced; give the release a new version in ggmlpack.yaml",
				p.id,
				version,
			),
			publish.ErrTaken,
		)
	}
	return true, nil
}

func sameContent(p built, theirs string) bool {
	if sum, _, _ := fsutil.HashFile(theirs); sum == p.SHA256 {
		return true
	}
	want := pkgfile.Entries(p.path)
	got := pkgfile.Entries(theirs)
	// Feeds add a signature of their own.
	delete(got, ".signature.p7s")
	for name, earlier := range earlierTasks {
		if slices.Contains(earlier, got[name]) {
			got[name] = want[name]
		}
	}
	return want != nil && maps.Equal(want, got)
}
