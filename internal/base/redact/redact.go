// Package redact keeps secrets out of messages, reports and child processes. The loader links it, so it must not
// import net/http.
package redact

import (
	"cmp"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

// Mask stands where a secret stood.
const Mask = "***"

// shortestSecret spares a placeholder such as "x". It protects nothing, and cutting it out would shred the message.
const shortestSecret = 4

var (
	userInfo  = regexp.MustCompile(`://[^\s"]*@([^\s"@/]*)(/|"|\s|$)`)
	plainHost = regexp.MustCompile(`^://([\w-]+\.[\w.-]+|localhost)(:\d+)?/`)
	query     = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
	// secondURL finds where a list such as GOPROXY's goes on with another address.
	secondURL = regexp.MustCompile(`[,;|'(=][a-zA-Z][\w+.-]*://`)
)

// Text removes from text the secrets given, the values of this process's secret variables, and what [URLs] removes.
func Text(text string, secrets ...string) string {
	secrets = append(secretValues(), secrets...)
	// One secret may hold another, so the longer one goes first.
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) })
	for _, secret := range secrets {
		if len(secret) >= shortestSecret {
			text = strings.ReplaceAll(text, secret, Mask)
		}
	}
	return URLs(text)
}

// URLs removes the user, password and query from each URL in text. The result depends on the text alone.
func URLs(text string) string {
	var clean strings.Builder
	start := 0
	for _, next := range secondURL.FindAllStringIndex(text, -1) {
		clean.WriteString(withoutLogins(text[start:next[0]]))
		start = next[0]
	}
	clean.WriteString(withoutLogins(text[start:]))
	return query.ReplaceAllString(clean.String(), "$1")
}

func withoutLogins(text string) string {
	return userInfo.ReplaceAllStringFunc(text, func(match string) string {
		inPath := plainHost.MatchString(match)
		startsDigest := strings.Contains(match, "@sha256:") && strings.Count(match, "@") == 1
		if inPath || startsDigest {
			return match
		}
		return "://" + match[loginEnd(match)+1:]
	})
}

// loginEnd returns the place of the @ that ends a URL's user and password. A password may hold both @ and /.
func loginEnd(address string) int {
	beforeDigest, _, _ := strings.Cut(address, "@sha256:")
	if at := strings.LastIndexByte(beforeDigest, '@'); at >= 0 {
		return at
	}
	return strings.LastIndexByte(address, '@')
}

// Error returns err with its message passed through [Text].
func Error(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	return redacted{Text(err.Error(), secrets...), err}
}

type redacted struct {
	message string
	cause   error
}

func (r redacted) Error() string { return r.message }
func (r redacted) Unwrap() error { return r.cause }

// SecretsOf returns an address's password and query in the forms that a server might quote.
func SecretsOf(address *url.URL) []string {
	password, _ := address.User.Password()
	if password == "" {
		return []string{address.RawQuery}
	}
	return []string{
		base64.StdEncoding.EncodeToString([]byte(address.User.Username() + ":" + password)),
		password,
		address.RawQuery,
	}
}
