package npm

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/base/limits"
)

// variableInSetting is how an .npmrc names an environment variable.
var variableInSetting = regexp.MustCompile(`\$\{\w+\??\}`)

// findLogin returns the words of the Authorization header for a registry. secret is empty if there is no login.
func findLogin(registry *url.URL) (scheme, secret string) {
	if token := strings.TrimSpace(cmp.Or(os.Getenv("NPM_TOKEN"), os.Getenv("NODE_AUTH_TOKEN"))); token != "" {
		return "Bearer", token
	}
	settings := readSettings()
	// As in npm, a login is for one registry, and the longest path wins.
	for place := "//" + registry.Host + strings.TrimRight(registry.Path, "/"); len(place) > len("//"); {
		for _, key := range []string{place + "/:", place + ":"} {
			if token := settings[key+"_authToken"]; token != "" {
				return "Bearer", token
			}
			if pair := settings[key+"_auth"]; pair != "" {
				return "Basic", pair
			}
		}
		place = place[:strings.LastIndexByte(place, '/')]
	}
	return "", ""
}

// readSettings lays the .npmrc of the current folder over the user's.
func readSettings() map[string]string {
	home, _ := os.UserHomeDir()
	user := cmp.Or(os.Getenv("NPM_CONFIG_USERCONFIG"), os.Getenv("npm_config_userconfig"), filepath.Join(home, ".npmrc"))
	settings := map[string]string{}
	for _, path := range []string{user, ".npmrc"} {
		// Without the file there is no login, which the registry's refusal then explains.
		text, _ := limits.YAML.ReadFile(path)
		for line := range strings.Lines(string(base.Text(text))) {
			if key, value, ok := strings.Cut(line, "="); ok {
				settings[clean(key)] = clean(value)
			}
		}
	}
	return settings
}

func clean(text string) string {
	return variableInSetting.ReplaceAllStringFunc(strings.Trim(strings.TrimSpace(text), `"'`), func(name string) string {
		return os.Getenv(strings.Trim(name, "${?}"))
	})
}
