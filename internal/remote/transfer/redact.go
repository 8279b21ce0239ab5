package transfer

import (
	"encoding/base64"
	"net/url"
	"regexp"
	"strings"
)

var (
	userInfo  = regexp.MustCompile(`://[^\s"]*@([^\s"@/]*)(/|"|\s|$)`)
	plainHost = regexp.MustCompile(`^://[\w-]+\.[\w.-]+(:\d+)?/`)
	query     = regexp.MustCompile(`(://[^\s"?]*)\?[^\s"]*`)
)

// Redact removes the user, password and query from each URL in text, and each of the secrets wherever it stands.
func Redact(text string, secrets ...string) string {
	for _, secret := range secrets {
		// A placeholder such as "x" protects nothing, and cutting it out would shred the message.
		if len(secret) >= 4 {
			text = strings.ReplaceAll(text, secret, "***")
		}
	}
	text = userInfo.ReplaceAllStringFunc(text, func(match string) string {
		// This @ lies in a path, or starts an image's digest.
		if plainHost.MatchString(match) || strings.Contains(match, "@sha256:") && strings.Count(match, "@") == 1 {
			return match
		}
		return "://" + match[strings.LastIndexByte(match, '@')+1:]
	})
	return query.ReplaceAllString(text, "$1")
}

// Scrub returns err with its message passed through [Redact].
func Scrub(err error, secrets ...string) error {
	if err == nil {
		return nil
	}
	return scrubbed{Redact(err.Error(), secrets...), err}
}

type scrubbed struct {
	message string
	cause   error
}

func (s scrubbed) Error() string { return s.message }
func (s scrubbed) Unwrap() error { return s.cause }

// Secrets returns an address's password and query in the forms that a server might quote.
func Secrets(address *url.URL) []string {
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
