package wheel

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// The default limits of PyPI, from Warehouse, the program that serves it.
const (
	largestFile       = 100 << 20
	largestProject    = 10 << 30
	newProjectsPerDay = 4
	openForFiles      = 14 * 24 * time.Hour

	// tooManyProjects is how it words a refusal for the third.
	tooManyProjects = "too many new projects"
	// uploadHost starts the name of the host that takes its uploads.
	uploadHost = "upload."
)

// isPyPI recognises Warehouse. It takes uploads at /legacy/, on a host of their own or beside a list that has its
// header.
func (x *index) isPyPI(ctx context.Context) bool {
	if strings.Trim(x.upload.Path, "/") != "legacy" {
		return false
	}
	if strings.HasPrefix(x.upload.Host, uploadHost) {
		return true
	}
	serial := ""
	query := feed.Query{
		What:      "read the index",
		Address:   x.simple.String(),
		Method:    http.MethodHead,
		Redirects: feed.SameHost,
	}
	// An index that does not answer this is not Warehouse.
	_ = x.client.Get(ctx, query, func(resp *http.Response) error {
		serial = resp.Header.Get("X-PyPI-Last-Serial")
		return nil
	})
	return serial != ""
}

// CheckLimits knows those of PyPI.
func (x *index) CheckLimits(ctx context.Context, missing []pkgfile.Package) error {
	rel := x.plan.rel
	if len(missing) == 0 || !rel.HasLimits(publish.PyPI, x.isPyPI(ctx)) {
		return nil
	}
	projects := map[string]*project{}
	for _, w := range missing {
		if _, known := projects[w.ID]; known {
			continue
		}
		var err error
		if projects[w.ID], err = x.readProject(ctx, w.ID); err != nil {
			return err
		}
	}
	return checkPyPI(missing, projects, cmp.Or(rel.MaxSize, largestFile), time.Now())
}

// project is what the simple API's JSON form says of a project.
type project struct {
	Files []projectFile `json:"files"`
}

type projectFile struct {
	Name     string    `json:"filename"`
	Size     int64     `json:"size"`
	Uploaded time.Time `json:"upload-time"`
}

// readProject returns nil if the index lacks the project.
func (x *index) readProject(ctx context.Context, name string) (*project, error) {
	page, _, err := x.readPage(ctx, name, "application/vnd.pypi.simple.v1+json, text/html;q=0.1")
	if page == nil {
		return nil, err
	}
	var found project
	// An index that has only the HTML form tells no sizes or times.
	_ = json.Unmarshal(page, &found)
	return &found, err
}

// checkPyPI fails if PyPI would refuse one of the wheels. projects has nil for those that are new.
func checkPyPI(missing []pkgfile.Package, projects map[string]*project, fileLimit int64, now time.Time) error {
	var created []string
	added := map[string]int64{}
	for _, w := range missing {
		if strings.Contains(w.Version, "+") {
			return publish.OverLimit("PyPI takes no local version such as %s; set one without + in ggmlpack.yaml", w.Version)
		}
		if w.Size > fileLimit {
			return publish.TooLarge(w.Name, w.Size, fileLimit, "have PyPI raise the limit and give it as --max-size")
		}
		added[w.ID] += w.Size
		if existing := projects[w.ID]; existing != nil {
			if err := existing.checkRoom(w, added[w.ID], now); err != nil {
				return err
			}
		} else if !slices.Contains(created, w.ID) {
			created = append(created, w.ID)
		}
	}
	if len(created) > newProjectsPerDay {
		return publish.OverLimit("PyPI lets a user create %d projects a day, and this would create %d: %s; "+
			"publish fewer backends at first, or give --limits none once PyPI has lifted the limit",
			newProjectsPerDay, len(created), strings.Join(created, ", "))
	}
	return nil
}

// checkRoom fails if the project cannot take the wheel. added is the size of that and the release's wheels before it.
func (p *project) checkRoom(w pkgfile.Package, added int64, now time.Time) error {
	total := added
	for _, file := range p.Files {
		total += file.Size
		name, _ := parseFileName(file.Name)
		if name.version == w.Version && !file.Uploaded.IsZero() && now.Sub(file.Uploaded) > openForFiles {
			return publish.OverLimit("%s %s was published on %s, and PyPI takes no more files for a version after 14 days; "+
				"give the release a new version in ggmlpack.yaml", w.ID, w.Version, file.Uploaded.Format(time.DateOnly))
		}
	}
	if total > largestProject {
		return publish.OverLimit("the project %s would hold %s, and PyPI's limit is %s; delete old versions, "+
			"or give --limits none once PyPI has raised the limit", w.ID, ui.Size(total), ui.Size(largestProject))
	}
	return nil
}
