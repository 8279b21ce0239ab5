package nuget

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// The variables that hold a private feed's login.
const (
	userVariable     = "NUGET_USERNAME"
	passwordVariable = "NUGET_PASSWORD"
)

// feed speaks version 3 of NuGet's protocol.
type feed struct {
	index    *url.URL
	user     *url.Userinfo
	key      string
	secrets  []string
	client   *http.Client
	progress *ui.Progress
	// publishAt takes packages. contentAt serves them, and is empty if the feed does not.
	publishAt, contentAt string
}

func newFeed(address, key string, progress *ui.Progress) (*feed, error) {
	index, err := url.Parse(strings.TrimSpace(address))
	if err != nil || index.Host == "" {
		// The address is not quoted: a password in one that does not parse could not be cut out.
		return nil, fault.Inputf(
			"the feed's address is not a URL; an example is nuget+https://feed.example.com/v3/index.json",
		)
	}
	if err := transfer.CheckScheme(index); err != nil {
		return nil, fault.Input(err)
	}
	if _, inURL := index.User.Password(); !inURL && os.Getenv(passwordVariable) != "" {
		// Feeds that take a token as the password accept any user.
		user := cmp.Or(index.User.Username(), strings.TrimSpace(os.Getenv(userVariable)), "ggmlpack")
		index.User = url.UserPassword(user, strings.TrimRight(os.Getenv(passwordVariable), "\r\n"))
	}
	f := &feed{
		index:    index,
		user:     index.User,
		key:      strings.TrimSpace(key),
		client:   transfer.Client(nil, progress.Printf),
		progress: progress,
	}
	f.secrets = append(transfer.Secrets(index), f.key)
	index.User = nil
	if f.key == "" && f.user == nil {
		return nil, fault.Inputf("there is no API key for %s; set %s (to any text, if the feed asks for none)",
			index.Host, KeyVariable)
	}
	if strings.ContainsFunc(f.key, func(r rune) bool { return r < ' ' || r > '~' }) {
		return nil, fault.Inputf("%s holds a line break or another character that no key has", KeyVariable)
	}
	return f, nil
}

func (f *feed) do(ctx context.Context, what string, try func() error) error {
	err := transfer.Retry(ctx, what, f.progress.Printf, try, f.secrets...)
	if err == nil {
		return nil
	}
	remedy := ""
	switch transfer.Status(err) {
	case http.StatusUnauthorized, http.StatusForbidden:
		remedy = "; check " + KeyVariable + " and its rights, and for a private feed set " + userVariable + " and " + passwordVariable
	case http.StatusRequestEntityTooLarge:
		remedy = "; give the feed's limit with --max-size, and the packages are split to fit"
	}
	return transfer.Scrub(fmt.Errorf("cannot %s: %w%s", what, err, remedy), f.secrets...)
}

// send hands the body of a good answer to read.
func (f *feed) send(req *http.Request, read func(io.Reader) error) error {
	req.Header.Set("User-Agent", "ggmlpack")
	req.Header.Set("X-NuGet-Protocol-Version", "4.1.0")
	if f.user != nil && transfer.SameHost(req.URL, f.index) {
		password, _ := f.user.Password()
		req.SetBasicAuth(f.user.Username(), password)
	}
	resp, err := f.client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return transfer.NewStatusError(resp)
	}
	return read(resp.Body)
}

func (f *feed) get(ctx context.Context, address string, read func(io.Reader) error) error {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return transfer.Permanent(err)
	}
	return f.send(req, read)
}

// discover reads the service index.
func (f *feed) discover(ctx context.Context) error {
	var data []byte
	err := f.do(ctx, "read "+f.index.String(), func() error {
		return f.get(ctx, f.index.String(), func(body io.Reader) (err error) {
			data, err = io.ReadAll(io.LimitReader(body, 4<<20))
			return err
		})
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
	_ = json.Unmarshal(base.Text(data), &service)
	for _, resource := range service.Resources {
		address, err := f.index.Parse(resource.ID)
		kind := strings.ReplaceAll(string(resource.Type), `\/`, "/")
		switch {
		case err != nil:
		case f.publishAt == "" && strings.Contains(kind, `"PackagePublish/2.0.0"`):
			f.publishAt = address.String()
		case f.contentAt == "" && strings.Contains(kind, `"PackageBaseAddress/3.0.0"`):
			f.contentAt = strings.TrimSuffix(address.String(), "/")
		}
	}
	if f.publishAt == "" {
		return fault.Inputf(
			"%s is not the service index of a NuGet v3 feed that takes packages; that address usually ends in /v3/index.json",
			transfer.Redact(f.index.String()),
		)
	}
	return nil
}

// upload streams a package as the one part of a form.
func (f *feed) upload(ctx context.Context, p built, task *ui.Task) error {
	req, err := pkgfile.Form{
		FileField: "package",
		FileName:  "package.nupkg",
		Path:      p.path,
		Size:      p.Size,
	}.Request(ctx, http.MethodPut, f.publishAt,
		task)
	if err != nil {
		return err
	}
	if f.key != "" {
		req.Header.Set(transfer.APIKeyHeader, f.key)
	}
	return f.send(req, func(io.Reader) error { return nil })
}
