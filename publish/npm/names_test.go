package npm

import (
	"net/url"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestVersions(t *testing.T) {
	for given, want := range map[string]string{
		"1.1.1": "1.1.1", "v1.2": "1.2.0", "3": "3.0.0", "1.1.1.2": "1.1.1-fix.2", "b6123": "0.0.6123",
		"b6123.1": "0.0.6123-fix.1", "1.1.1-rc.1+build7": "1.1.1-rc.1", "2026.01.05": "2026.1.5",
		"9f3a2c1": "", "1.2.3.4.5": "",
	} {
		if got, err := normalVersion(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%s gives %q (%v), want %q", given, got, err, want)
		}
	}
}

func TestNames(t *testing.T) {
	for given, want := range map[string]string{
		"llama.cpp": "llama.cpp", " @Team/My-App ": "@team/my-app", "a b": "", "../x": "", "@team": "", "_x": "",
	} {
		if got, err := normalName(given); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gives %q (%v), want %q", given, got, err, want)
		}
	}
}

func TestOnlyANewerFinalVersionBecomesTheLatest(t *testing.T) {
	for _, c := range [][3]string{
		{"1.0.0", "", "latest"},
		{"1.10.0", "1.9.0", "latest"},
		{"1.0.0-fix.1", "1.0.0", "latest"},
		{"1.0.1", "1.0.0-fix.1", "latest"},
		{"2.0.0-rc.1", "1.0.0", "next"},
		{"1.0.1", "2.0.0", "previous"},
	} {
		if got := tagFor(c[0], c[1]); got != c[2] {
			t.Errorf("%s after %q gets the tag %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestALoginInNpmrcGoesOnlyToItsRegistry(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{
		"user": "\ufeff; saved by an editor\r\n//one.example/:_authToken = \"outer\"\r\n" +
			"//one.example/team/:_authToken=${TEAM_TOKEN}\r\n//two.example:8080/:_auth=YTpi\r\n//three.example/:_authToken=user\r\n",
		".npmrc": "//three.example/:_authToken=project\n",
	})
	t.Chdir(dir)
	t.Setenv("NPM_CONFIG_USERCONFIG", filepath.Join(dir, "user"))
	t.Setenv("NPM_TOKEN", "")
	t.Setenv("NODE_AUTH_TOKEN", "")
	t.Setenv("TEAM_TOKEN", "inner")
	for address, want := range map[string]string{
		"https://one.example":           "Bearer outer",
		"https://one.example/team/npm/": "Bearer inner",
		"https://one.example/teamwork":  "Bearer outer",
		"https://two.example:8080/":     "Basic YTpi",
		"https://two.example/":          " ",
		"https://three.example/":        "Bearer project",
		"https://one.example.org/":      " ",
	} {
		registry, _ := url.Parse(address)
		if scheme, secret := findLogin(registry); scheme+" "+secret != want {
			t.Errorf("%s gets %s %s, want %s", address, scheme, secret, want)
		}
	}
}
