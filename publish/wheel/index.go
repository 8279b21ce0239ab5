package wheel

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

const (
	userVariable     = "TWINE_USERNAME"
	passwordVariable = "TWINE_PASSWORD"
	// indexVariable gives the address that pip reads, where it does not follow from the one for uploads.
	indexVariable = "GGMLPACK_PYPI_INDEX"
)

// index speaks the upload API that twine uses, and the simple API that pip reads.
type index struct {
	client         *feed.Client
	upload, simple feed.Address
	plan           *plan
}

func newIndex(address string, progress *ui.Progress) (*index, error) {
	upload, err := feed.ParseAddress(address, "the index's address", "pypi+https://index.example.com/legacy/")
	if err != nil {
		return nil, err
	}
	upload.LoginFromEnvironment(userVariable, passwordVariable, "__token__")
	x := &index{upload: upload, simple: feed.Address{URL: simpleBeside(*upload.URL)}}
	if stated := os.Getenv(indexVariable); stated != "" {
		if x.simple, err = feed.ParseAddress(stated, indexVariable, "https://index.example.com/simple/"); err != nil {
			return nil, err
		}
	}
	x.client = &feed.Client{
		Progress:  progress,
		Authorize: x.authorize,
		Remedy:    remedy,
		Secrets:   append(x.simple.Secrets(), x.upload.Secrets()...),
	}
	return x, nil
}

// simpleBeside returns where indexes list their files: at simple/, under the address for uploads or in place of its
// last part.
func simpleBeside(address url.URL) *url.URL {
	root, legacy := strings.CutSuffix(strings.TrimRight(address.Path, "/"), "/legacy")
	if legacy {
		address.Host = strings.TrimPrefix(address.Host, uploadHost)
	}
	address.Path = strings.TrimSuffix(strings.TrimSuffix(root, "/upload"), "/simple") + "/simple/"
	address.RawPath = ""
	address.User = nil
	return &address
}

// authorize prefers the login for reading, where there is one, in all but uploads.
func (x *index) authorize(req *http.Request) {
	x.upload.Authorize(req)
	if req.Method != http.MethodPost {
		x.simple.Authorize(req)
	}
}

func remedy(refusal error) string {
	switch status := transfer.Status(refusal); {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return fmt.Sprintf("set %s and %s to a login that may read the index and upload under these names",
			userVariable, passwordVariable)
	case status == http.StatusRequestEntityTooLarge, says(refusal, "too large"):
		return "build for fewer GPU targets, or have the index's limit raised"
	case says(refusal, tooManyProjects):
		return "wait for a day, or have the index's limit on new projects lifted"
	case status/100 == 3, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return "give the address that twine uploads to, with its final slash, and not the one that pip reads"
	}
	return ""
}

// says reports whether the server's refusal has these words.
func says(refusal error, words string) bool {
	return transfer.Status(refusal) != 0 && strings.Contains(strings.ToLower(refusal.Error()), words)
}

// uploadFields start every upload's form.
func uploadFields() []feed.Field {
	return []feed.Field{{Name: ":action", Value: "file_upload"}, {Name: "protocol_version", Value: "1"}}
}

// Upload repeats the metadata in the form, as indexes show and check those fields and not the wheel's.
func (x *index) Upload(ctx context.Context, w pkgfile.Package, task *ui.Task) error {
	extra := x.plan.extraIn(w.ID)
	form := feed.Form{FileField: "content", FileName: w.Name, Path: w.Path, Size: w.Size}
	form.Fields = append(uploadFields(),
		feed.Field{Name: "filetype", Value: "bdist_wheel"},
		feed.Field{Name: "pyversion", Value: "py3"},
		feed.Field{Name: "sha256_digest", Value: w.SHA256},
		feed.Field{Name: "description", Value: x.plan.description(extra)},
	)
	for _, header := range x.plan.headers(extra) {
		header.Name = strings.Replace(underscored(strings.ToLower(header.Name)), "project_url", "project_urls", 1)
		form.Fields = append(form.Fields, header)
	}
	req, err := form.Request(ctx, http.MethodPost, x.upload.String(), task)
	if err != nil {
		return err
	}
	err = x.client.Send(req, feed.SameHost, nil)
	if says(err, tooManyProjects) {
		// This 429 lasts for a day.
		return transfer.Permanent(err)
	}
	return err
}
