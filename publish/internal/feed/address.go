package feed

import (
	"cmp"
	"net/http"
	"net/url"
	"os"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/redact"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
)

// Address is a feed's URL, with the login taken out of it.
type Address struct {
	*url.URL
	// Login is nil if there is none. It goes to this address's host alone.
	Login *url.Userinfo
}

// ParseAddress reads a URL. what and example go into the error for one that is malformed.
func ParseAddress(text, what, example string) (Address, error) {
	parsed, err := url.Parse(strings.TrimSpace(text))
	if err != nil || parsed.Host == "" {
		// The address is not quoted: a password in one that does not parse could not be cut out.
		return Address{}, fault.Inputf("%s is not a URL; an example is %s", what, example)
	}
	if err := transfer.CheckScheme(parsed); err != nil {
		return Address{}, fault.Input(err)
	}
	address := Address{URL: parsed, Login: parsed.User}
	address.User = nil
	return address, nil
}

// LoginFromEnvironment takes the login from two variables, unless the URL had a password.
func (a *Address) LoginFromEnvironment(userVariable, passwordVariable, defaultUser string) {
	password := strings.TrimRight(os.Getenv(passwordVariable), "\r\n")
	if _, inURL := a.Login.Password(); inURL || password == "" {
		return
	}
	user := cmp.Or(a.Login.Username(), strings.TrimSpace(os.Getenv(userVariable)), defaultUser)
	a.Login = url.UserPassword(user, password)
}

// Authorize adds the login to a request for this address's host.
func (a Address) Authorize(req *http.Request) {
	if a.Login != nil && transfer.SameHost(req.URL, a.URL) {
		password, _ := a.Login.Password()
		req.SetBasicAuth(a.Login.Username(), password)
	}
}

// Secrets returns what no message may show of the address.
func (a Address) Secrets() []string {
	whole := *a.URL
	whole.User = a.Login
	return redact.SecretsOf(&whole)
}
