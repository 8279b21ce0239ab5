package nuget

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/feed"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

const (
	// KeyVariable names the environment variable that holds the feed's API key.
	KeyVariable = "NUGET_API_KEY"

	// These hold a private feed's login.
	userVariable     = "NUGET_USERNAME"
	passwordVariable = "NUGET_PASSWORD"
	// anyUser serves with feeds that take a token as the password, as they accept any user.
	anyUser = "ggmlpack"
)

// server speaks version 3 of NuGet's protocol.
type server struct {
	client *feed.Client
	index  feed.Address
	key    string
	// publishAt takes packages, and contentAt serves them.
	publishAt *url.URL
	contentAt string
	isGallery bool
}

func newServer(address string, progress *ui.Progress) (*server, error) {
	index, err := feed.ParseAddress(address, "the feed's address", "nuget+https://feed.example.com/v3/index.json")
	if err != nil {
		return nil, err
	}
	index.LoginFromEnvironment(userVariable, passwordVariable, anyUser)
	s := &server{index: index, key: strings.TrimSpace(os.Getenv(KeyVariable))}
	if s.key == "" && index.Login == nil {
		return nil, fault.Inputf("there is no API key for %s; set %s (to any text, if the feed asks for none)",
			index.Host, KeyVariable)
	}
	if strings.ContainsFunc(s.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, fault.Inputf("%s holds a line break or another character that no key has", KeyVariable)
	}
	s.client = &feed.Client{
		Progress:  progress,
		Authorize: s.authorize,
		Remedy:    remedy,
		Secrets:   append(index.Secrets(), s.key),
	}
	return s, nil
}

func (s *server) authorize(req *http.Request) {
	req.Header.Set("X-NuGet-Protocol-Version", "4.1.0")
	s.index.Authorize(req)
	if req.Method == http.MethodPut && s.key != "" {
		req.Header.Set(transfer.APIKeyHeader, s.key)
	}
}

func denied(err error) bool {
	status := transfer.Status(err)
	return status == http.StatusUnauthorized || status == http.StatusForbidden
}

func remedy(refusal error) string {
	switch {
	case denied(refusal):
		return fmt.Sprintf("check %s and its rights, and for a private feed set %s and %s to a login that may read it",
			KeyVariable, userVariable, passwordVariable)
	case transfer.Status(refusal) == http.StatusRequestEntityTooLarge:
		return "give the feed's limit with --max-size, and the packages are split to fit"
	}
	return ""
}

// discover reads the service index.
func (s *server) discover(ctx context.Context) error {
	var data []byte
	query := feed.Query{What: "read " + s.index.String(), Address: s.index.String()}
	err := s.client.Get(ctx, query, func(resp *http.Response) (err error) {
		data, err = limits.Index.ReadAll(resp.Body)
		return err
	})
	if err != nil && transfer.Status(err) != http.StatusNotFound {
		return err
	}
	var service struct {
		Resources []struct {
			ID string `json:"@id"`
			// Type is a string or a list of them.
			Type json.RawMessage `json:"@type"`
		} `json:"resources"`
	}
	// What does not parse has no resources, which is reported below.
	_ = json.Unmarshal(base.Text(data), &service)
	for _, resource := range service.Resources {
		address, err := s.index.Parse(resource.ID)
		if err != nil {
			continue
		}
		kind := strings.ReplaceAll(string(resource.Type), `\/`, "/")
		switch {
		case s.publishAt == nil && strings.Contains(kind, `"PackagePublish/2.0.0"`):
			s.publishAt = address
		case s.contentAt == "" && strings.Contains(kind, `"PackageBaseAddress/3.0.0"`):
			s.contentAt = strings.TrimSuffix(address.String(), "/")
		case strings.Contains(kind, galleryResource):
			s.isGallery = true
		}
	}
	if s.publishAt == nil {
		return fault.Inputf("%s is not the service index of a NuGet v3 feed that takes packages; "+
			"that address usually ends in /v3/index.json", redact.URLs(s.index.String()))
	}
	return nil
}

// Holds fails if the feed cannot be read, as some feeds let an upload replace a published package.
func (s *server) Holds(ctx context.Context, p pkgfile.Package) (bool, error) {
	if s.contentAt == "" {
		return false, fault.Inputf("%s lists no PackageBaseAddress, so ggmlpack cannot tell whether the version is "+
			"taken; write the packages with `ggmlpack pack --format nuget`, and push them with dotnet",
			redact.URLs(s.index.String()))
	}
	address := s.contentAt + strings.ToLower(fmt.Sprintf("/%[1]s/%[2]s/%[1]s.%[2]s.nupkg", p.ID, p.Version))
	err := s.client.Compare(ctx, address, p)
	if denied(err) && s.index.Login == nil {
		// Feeds whose key is a token take it as a password too.
		s.index.Login = url.UserPassword(anyUser, s.key)
		s.client.Secrets = append(s.client.Secrets, s.index.Secrets()...)
		err = s.client.Compare(ctx, address, p)
	}
	if transfer.Status(err) == http.StatusNotFound {
		return false, nil
	}
	return err == nil, err
}

// CheckLimits has nothing left to check: the packages were made to fit.
func (s *server) CheckLimits(context.Context, []pkgfile.Package) error { return nil }

// Upload streams a package as the one part of a form.
func (s *server) Upload(ctx context.Context, p pkgfile.Package, task *ui.Task) error {
	form := feed.Form{FileField: "package", FileName: "package.nupkg", Path: p.Path, Size: p.Size}
	req, err := form.Request(ctx, http.MethodPut, s.publishAt.String(), task)
	if err != nil {
		return err
	}
	// A redirect that turned the upload into a GET would look like success.
	return s.client.Send(req, feed.SameMethod, nil)
}

// Confirm trusts the feed's answer, as feeds take minutes to check a package before they serve it.
func (s *server) Confirm(context.Context, pkgfile.Package) error { return nil }
