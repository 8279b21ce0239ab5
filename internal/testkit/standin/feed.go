package standin

import (
	"archive/zip"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
)

// Feed is a NuGet v3 feed that keeps its packages in Dir. It takes [Password] as the key, and fails the test if a
// package arrives before one that it depends on.
type Feed struct {
	*Server
	// Index is the address of the service index.
	Index string
	Dir   string

	t      testing.TB
	mu     sync.Mutex
	pushed []string
}

// NewFeed starts a feed on loopback.
func NewFeed(t testing.TB) *Feed {
	t.Helper()
	f := &Feed{Dir: t.TempDir(), t: t}
	routes := http.NewServeMux()
	routes.HandleFunc("GET /v3/index.json", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"version": "3.0.0", "resources": [{"@id": "http://%[1]s/push", "@type": "PackagePublish/2.0.0"},
			{"@id": "http://%[1]s/content/", "@type": "PackageBaseAddress/3.0.0"}]}`, r.Host)
	})
	routes.HandleFunc("GET /content/{id}/{version}/{file}", func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(f.Dir, r.PathValue("file")))
	})
	routes.HandleFunc("GET /content/{id}/index.json", func(w http.ResponseWriter, r *http.Request) {
		found, _ := filepath.Glob(filepath.Join(f.Dir, r.PathValue("id")+".[0-9]*.nupkg"))
		if len(found) == 0 {
			http.NotFound(w, r)
			return
		}
		fmt.Fprintf(w, `{"versions": [%q]}`,
			strings.TrimSuffix(strings.TrimPrefix(filepath.Base(found[0]), r.PathValue("id")+"."), ".nupkg"))
	})
	routes.HandleFunc("PUT /push", func(w http.ResponseWriter, r *http.Request) {
		if key := r.Header.Get("X-NuGet-ApiKey"); key != Password {
			http.Error(w, "no such key: "+key, http.StatusForbidden)
		} else if status, err := f.accept(r); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
		} else {
			w.WriteHeader(status)
		}
	})
	f.Server = Serve(t, routes)
	f.Index = f.URL + "/v3/index.json"
	return f
}

// Pushed returns the IDs of the packages that the feed has taken, in order.
func (f *Feed) Pushed() []string {
	f.mu.Lock()
	defer f.mu.Unlock()
	return slices.Clone(f.pushed)
}

func (f *Feed) accept(r *http.Request) (int, error) {
	if r.Header.Get("X-NuGet-Protocol-Version") != "4.1.0" {
		return 0, errors.New("the protocol version is missing")
	}
	form, err := r.MultipartReader()
	if err != nil {
		return 0, err
	}
	part, err := form.NextPart()
	if err != nil {
		return 0, err
	}
	file, err := os.CreateTemp(f.Dir, "upload")
	if err != nil {
		return 0, err
	}
	defer os.Remove(file.Name())
	if _, err := io.Copy(file, part); errors.Join(err, file.Close()) != nil {
		return 0, errors.New("the upload was cut")
	}
	spec, err := ReadNuspec(file.Name())
	if err != nil {
		return 0, err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	path := filepath.Join(f.Dir, strings.ToLower(spec.ID+"."+spec.Version+".nupkg"))
	if _, err := os.Stat(path); err == nil {
		return http.StatusConflict, nil
	}
	for _, needed := range spec.Dependencies {
		if !slices.Contains(f.pushed, needed.ID) {
			f.t.Errorf("%s arrived before %s", spec.ID, needed.ID)
		}
	}
	f.pushed = append(f.pushed, spec.ID)
	return http.StatusCreated, os.Rename(file.Name(), path)
}

// Nuspec is what a package says of itself, with the names of its files.
type Nuspec struct {
	ID          string `xml:"metadata>id"`
	Version     string `xml:"metadata>version"`
	Authors     string `xml:"metadata>authors"`
	Description string `xml:"metadata>description"`
	Repository  struct {
		URL string `xml:"url,attr"`
	} `xml:"metadata>repository"`
	Dependencies []struct {
		ID string `xml:"id,attr"`
	} `xml:"metadata>dependencies>dependency"`
	Files []string `xml:"-"`
}

// ReadNuspec reads the package at path.
func ReadNuspec(path string) (Nuspec, error) {
	var spec Nuspec
	archive, err := zip.OpenReader(path)
	if err != nil {
		return spec, err
	}
	defer func() { _ = archive.Close() }()
	for _, file := range archive.File {
		spec.Files = append(spec.Files, file.Name)
		if !strings.HasSuffix(file.Name, ".nuspec") {
			continue
		}
		content, err := file.Open()
		if err == nil {
			err = errors.Join(xml.NewDecoder(content).Decode(&spec), content.Close())
		}
		if err != nil {
			return spec, err
		}
	}
	return spec, nil
}
