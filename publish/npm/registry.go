package npm

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// registry speaks the protocol of `npm publish`.
type registry struct {
	client  *feed.Client
	address feed.Address
	plan    *plan
	// latest has the version that each package's tag "latest" had when it was last read.
	latest map[string]string
}

func newRegistry(text string, progress *ui.Progress) (*registry, error) {
	address, err := feed.ParseAddress(text, "the registry's address", "npm+https://registry.example.com/")
	if err != nil {
		return nil, err
	}
	secrets := address.Secrets()
	authorize := address.Authorize
	if _, inURL := address.Login.Password(); !inURL {
		if scheme, secret := findLogin(address.URL); secret != "" {
			secrets = append(secrets, secret)
			authorize = func(req *http.Request) {
				if transfer.SameHost(req.URL, address.URL) {
					req.Header.Set("Authorization", scheme+" "+secret)
				}
			}
		}
	}
	client := &feed.Client{Progress: progress, Authorize: authorize, Remedy: remedy, Secrets: secrets}
	return &registry{client: client, address: address, latest: map[string]string{}}, nil
}

func remedy(refusal error) string {
	switch status := transfer.Status(refusal); {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return "set NPM_TOKEN to a token that may publish under these names without a one-time password, or run `npm login`"
	case status == http.StatusRequestEntityTooLarge:
		return "build for fewer GPU targets, or have the registry's limit raised; an upload is a third larger than its file"
	case status/100 == 3, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		// npm's own registry answers 404 to those who may not publish.
		return "give the address that npm takes as its registry, and set NPM_TOKEN to a token that may publish there"
	}
	return ""
}

// urlOf returns the address of a package's document. The slash after a scope is escaped.
func (r *registry) urlOf(name string) string {
	return r.address.JoinPath(strings.ReplaceAll(name, "/", "%2f")).String()
}

// document is what a registry says of a package.
type document struct {
	Tags     map[string]string `json:"dist-tags"`
	Versions map[string]struct {
		Dist dist `json:"dist"`
	} `json:"versions"`
	// Time also lists the versions that were unpublished.
	Time map[string]any `json:"time"`
}

// read returns an empty document for a package that the registry lacks.
func (r *registry) read(ctx context.Context, name string) (document, error) {
	var found document
	address := r.urlOf(name)
	if r.address.RawQuery == "" {
		// npm asks in this way for a copy that no cache has served.
		address += "?write=true"
	}
	query := feed.Query{What: "look for " + name, Address: address, Accept: "application/json"}
	err := r.client.Get(ctx, query, func(resp *http.Response) error {
		data, err := limits.Index.ReadAll(resp.Body)
		if err == nil && json.Unmarshal(data, &found) != nil {
			return transfer.Permanent(fault.Inputf("the answer is not an npm registry's; check the address"))
		}
		return err
	})
	if transfer.Status(err) == http.StatusNotFound {
		return document{}, nil
	}
	return found, err
}

// Holds compares the files of a package whose bytes differ, since it may only be compressed differently.
func (r *registry) Holds(ctx context.Context, p pkgfile.Package) (bool, error) {
	found, err := r.read(ctx, p.ID)
	if err != nil {
		return false, err
	}
	r.latest[p.ID] = found.Tags["latest"]
	version, listed := found.Versions[p.Version]
	if !listed {
		if found.Time[p.Version] != nil {
			return false, fault.Mark(fmt.Errorf("%s %s was unpublished, and a version is never used again; "+
				"give the release a new version in ggmlpack.yaml", p.ID, p.Version), publish.ErrTaken)
		}
		return false, nil
	}
	ours, err := hashesOf(p.Path)
	if err == nil && ours.Integrity != version.Dist.Integrity {
		err = r.client.Compare(ctx, version.Dist.Tarball, p)
	}
	return err == nil, err
}

// CheckLimits knows none, as npm's own registry states no limit on size.
func (r *registry) CheckLimits(context.Context, []pkgfile.Package) error { return nil }

// Confirm waits until the registry lists the package, since any web server may answer an upload with 200.
func (r *registry) Confirm(ctx context.Context, p pkgfile.Package) error {
	return r.client.Do(ctx, "find "+p.Name+" after its upload", func() error {
		there, err := r.Holds(ctx, p)
		switch {
		case err != nil:
			return transfer.Permanent(err)
		case !there:
			return transfer.Passing(errors.New("the registry does not list it; wait until it shows"))
		}
		return nil
	})
}
