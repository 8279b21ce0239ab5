package wheel

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

const (
	userVariable     = "TWINE_USERNAME"
	passwordVariable = "TWINE_PASSWORD"
	// indexVariable gives the address that pip reads, where it does not follow from the one for uploads.
	indexVariable = "GGMLPACK_PYPI_INDEX"
)

// index speaks the upload API that twine uses, and the simple API that pip reads.
type index struct {
	upload, simple *url.URL
	// logins has the login for each address that has one.
	logins   map[*url.URL]*url.Userinfo
	secrets  []string
	client   *http.Client
	progress *ui.Progress
}

func newIndex(address string, progress *ui.Progress) (_ *index, err error) {
	x := &index{logins: map[*url.URL]*url.Userinfo{}, client: transfer.Client(nil, progress.Printf), progress: progress}
	if x.upload, err = parseAddress(
		address,
		"the index's address",
		"pypi+https://index.example.com/legacy/",
	); err != nil {
		return nil, err
	}
	if _, inURL := x.upload.User.Password(); !inURL && os.Getenv(passwordVariable) != "" {
		user := cmp.Or(x.upload.User.Username(), strings.TrimSpace(os.Getenv(userVariable)), "__token__")
		x.upload.User = url.UserPassword(user, strings.TrimRight(os.Getenv(passwordVariable), "\r\n"))
	}
	x.simple = simpleBeside(*x.upload)
	if os.Getenv(indexVariable) != "" {
		if x.simple, err = parseAddress(
			os.Getenv(indexVariable),
			indexVariable,
			"https://index.example.com/simple/",
		); err != nil {
			return nil, err
		}
	}
	for _, u := range []*url.URL{x.simple, x.upload} {
		x.secrets = append(x.secrets, transfer.Secrets(u)...)
		if u.User != nil {
			x.logins[u] = u.User
			u.User = nil
		}
	}
	return x, nil
}

func parseAddress(text, what, example string) (*url.URL, error) {
	address, err := url.Parse(strings.TrimSpace(text))
	if err != nil || address.Host == "" {
		// The address is not quoted: a password in one that does not parse could not be cut out.
		return nil, fault.Inputf("%s is not a URL; an example is %s", what, example)
	}
	if err := transfer.CheckScheme(address); err != nil {
		return nil, fault.Input(err)
	}
	return address, nil
}

// simpleBeside returns where indexes list their files: at simple/, under the address for uploads or in place of its last part.
func simpleBeside(address url.URL) *url.URL {
	root, legacy := strings.CutSuffix(strings.TrimRight(address.Path, "/"), "/legacy")
	if legacy {
		address.Host = strings.TrimPrefix(address.Host, "upload.")
	}
	address.User = nil
	address.Path = strings.TrimSuffix(strings.TrimSuffix(root, "/upload"), "/simple") + "/simple/"
	address.RawPath = ""
	return &address
}

func (x *index) do(ctx context.Context, what string, try func() error) error {
	err := transfer.Retry(ctx, what, x.progress.Printf, try, x.secrets...)
	if err == nil {
		return nil
	}
	remedy := ""
	switch status := transfer.Status(err); {
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		remedy = "; set " + userVariable + " and " + passwordVariable + " to a login that may read the index and upload under these names"
	case status == http.StatusRequestEntityTooLarge:
		remedy = "; build for fewer GPU targets, or have the index's limit raised"
	case status/100 == 3, status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		remedy = "; give the address that twine uploads to, with its final slash, and not the one that pip reads"
	}
	return transfer.Scrub(fmt.Errorf("cannot %s: %w%s", what, err, remedy), x.secrets...)
}

// send hands a good answer to read. Unless it may leave, it follows only redirects that keep the host and the method.
func (x *index) send(req *http.Request, mayLeave bool, read func(*http.Response) error) error {
	req.Header.Set("User-Agent", "ggmlpack")
	own := []*url.URL{x.upload, x.simple}
	if req.Method == http.MethodPost {
		own = own[:1]
	}
	for _, address := range own {
		if login := x.logins[address]; login != nil && transfer.SameHost(req.URL, address) {
			password, _ := login.Password()
			req.SetBasicAuth(login.Username(), password)
		}
	}
	client := *x.client
	client.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if !mayLeave && (next.Method != req.Method || !transfer.SameHost(next.URL, req.URL)) {
			return http.ErrUseLastResponse
		}
		return x.client.CheckRedirect(next, via)
	}
	resp, err := client.Do(req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	if resp.StatusCode/100 != 2 {
		return transfer.NewStatusError(resp)
	}
	return read(resp)
}

func (x *index) get(
	ctx context.Context,
	what string,
	address *url.URL,
	mayLeave bool,
	read func(*http.Response) error,
) error {
	return x.do(ctx, what, func() error {
		req, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
		if err != nil {
			return transfer.Permanent(err)
		}
		req.Header.Set("Accept", "text/html, */*;q=0.1")
		req.Header.Set("Cache-Control", "max-age=0")
		return x.send(req, mayLeave, read)
	})
}
