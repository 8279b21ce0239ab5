package transfer

import (
	"net/url"

	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

// Redact is [redact.URLs].
func Redact(text string) string { return redact.URLs(text) }

// Scrub is [redact.Error].
func Scrub(err error, secrets ...string) error { return redact.Error(err, secrets...) }

// Secrets is [redact.SecretsOf].
func Secrets(address *url.URL) []string { return redact.SecretsOf(address) }
