package loader

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// anonymise takes from each string of a JSON document the home folder, the credentials and queries of URLs, and the
// values of the variables whose names suggest a secret. A driver's log may quote any of them.
func anonymise(document []byte) []byte {
	type rule struct {
		pattern *regexp.Regexp
		with    string
	}
	var rules []rule
	secretName := regexp.MustCompile(`(?i)token|secret|passw|credential|auth|key`)
	for _, entry := range os.Environ() {
		// A short value is no secret, and might be any word of the report.
		if name, value, _ := strings.Cut(entry, "="); len(value) >= 8 && secretName.MatchString(name) {
			rules = append(rules,
				rule{regexp.MustCompile(regexp.QuoteMeta(strings.ToValidUTF8(value, "\uFFFD"))), "REDACTED"})
		}
	}
	rules = append(rules, rule{regexp.MustCompile(`(://)[^/\s@]+@`), "$1"},
		rule{regexp.MustCompile(`(://[^\s?"]+)\?[^\s"]+`), "$1"})
	home, _ := os.UserHomeDir()
	resolved, _ := filepath.EvalSymlinks(home)
	for _, dir := range []string{resolved, home} {
		// Logs spell a Windows path with either slash, in any case, and quote it with doubled backslashes.
		elements := strings.FieldsFunc(
			strings.ToValidUTF8(dir, "\uFFFD"),
			func(r rune) bool { return r == '/' || r == '\\' },
		)
		for i := range elements {
			elements[i] = regexp.QuoteMeta(elements[i])
		}
		if pattern := strings.Join(elements, `[/\\]+`); pattern != "" {
			if filepath.VolumeName(dir) == "" {
				pattern = "/" + pattern
			}
			rules = append(rules, rule{regexp.MustCompile(`(?i)` + pattern + `([^\pL\pN_]|$)`), "~$1"})
		}
	}
	return regexp.MustCompile(`"(?:[^"\\]|\\.)*"`).ReplaceAllFunc(document, func(literal []byte) []byte {
		var text string
		_ = json.Unmarshal(literal, &text)
		for _, r := range rules {
			text = r.pattern.ReplaceAllString(text, r.with)
		}
		var out bytes.Buffer
		encoder := json.NewEncoder(&out)
		encoder.SetEscapeHTML(false)
		_ = encoder.Encode(text)
		return bytes.TrimSpace(out.Bytes())
	})
}
