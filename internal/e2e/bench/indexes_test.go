//go:build linux && amd64

package bench

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

// forgetfulIndex is a Python index and an npm registry that list what they are sent, and keep none of its bytes.
type forgetfulIndex struct {
	// pages holds the answer for each path.
	pages sync.Map
}

func (x *forgetfulIndex) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var err error
	switch page, listed := x.pages.Load(r.URL.Path); {
	case r.Method == http.MethodPost:
		err = x.takeWheel(r)
	case r.Method == http.MethodPut:
		err = x.takeNPMPackage(r)
	case listed:
		fmt.Fprint(w, page)
	default:
		http.NotFound(w, r)
	}
	_, _ = io.Copy(io.Discard, r.Body)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
	}
}

func (x *forgetfulIndex) takeWheel(r *http.Request) error {
	form, err := r.MultipartReader()
	if err != nil {
		return err
	}
	fields := map[string]string{}
	for {
		part, err := form.NextPart()
		if err != nil {
			return err
		}
		if part.FileName() == "" {
			value, _ := io.ReadAll(part)
			fields[part.FormName()] = string(value)
			continue
		}
		path := "/simple/" + strings.ReplaceAll(fields["name"], "_", "-") + "/"
		others, _ := x.pages.LoadOrStore(path, "")
		link := fmt.Sprintf(`<a href="%s#sha256=%s">%[1]s</a>`, part.FileName(), fields["sha256_digest"])
		x.pages.Store(path, fmt.Sprint(others, link))
		return nil
	}
}

// takeNPMPackage reads the document up to the package's bytes, which come last.
func (x *forgetfulIndex) takeNPMPackage(r *http.Request) error {
	start, err := io.ReadAll(io.LimitReader(r.Body, 1<<20))
	if err != nil {
		return err
	}
	document, _, _ := strings.Cut(string(start), `,"_attachments"`)
	document += "}"
	if !json.Valid([]byte(document)) {
		return fmt.Errorf("the upload starts with %.200s", start)
	}
	x.pages.Store(r.URL.Path, document)
	return nil
}
