package redact

import (
	"net/url"
	"os"
	"regexp"
	"strings"
)

// shortestValue is longer than "true" and "false", which a switch with a secret's name may hold.
const shortestValue = 6

var (
	// secretName matches whole words, so that TOKENIZERS_PARALLELISM and KEYBOARD are not taken for secrets.
	secretName = regexp.MustCompile(`(?i)(token|secrets?|passw(or)?d|passphrase|credentials?|` +
		`(api|access|private|secret)key|(^|[^a-z])(keys?|auth|authorization|pass|pat))($|[^a-z])`)
	// placeName matches a variable that tells where a secret is kept.
	placeName = regexp.MustCompile(`(?i)_(file|path|dir|sock)$`)
)

// IsSecretName reports whether an environment variable's name suggests that it holds a secret, or leads to one.
func IsSecretName(name string) bool { return secretName.MatchString(name) }

// HasLogin reports whether text holds a URL with a user or a password.
func HasLogin(text string) bool { return withoutLogins(text) != text }

// secretValues returns the values of this process's secret variables, in the forms that a log might quote.
func secretValues() []string {
	var values []string
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		if !IsSecretName(name) || placeName.MatchString(name) {
			continue
		}
		// A key has several lines, and a message may hold only some of them.
		for line := range strings.Lines(value) {
			line = strings.TrimSpace(line)
			if len(line) >= shortestValue {
				values = append(values, line, strings.ToValidUTF8(line, "\uFFFD"), url.QueryEscape(line))
			}
		}
	}
	return values
}
