package redact

import (
	"errors"
	"fmt"
	"io/fs"
	"testing"
)

func TestURLs(t *testing.T) {
	for text, want := range map[string]string{
		`Put "https://me:p@ss@example.com/a?sig=1&b=2": EOF`:  `Put "https://example.com/a": EOF`,
		"nuget+https://me:a/b@example.com/index.json":         "nuget+https://example.com/index.json",
		"see https://me:p?w#d@example.com, or not":            "see https://example.com, or not",
		"https://a.example/x,https://me:pw@b.example/y":       "https://a.example/x,https://b.example/y",
		"https://a.example/in?next=https://b.example/&sig=1":  "https://a.example/in",
		"oci://me:pw@example.com/ggml@sha256:00":              "oci://example.com/ggml@sha256:00",
		"https://example.com/ggml@1.1/a.zip":                  "https://example.com/ggml@1.1/a.zip",
		"http://localhost:4873/@acme/ggml":                    "http://localhost:4873/@acme/ggml",
		"oci://example.com/ggml@sha256:00":                    "oci://example.com/ggml@sha256:00",
		"write to me@example.com, or see https://example.com": "write to me@example.com, or see https://example.com",
	} {
		if got := URLs(text); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestTextHidesSecretsAndSecretVariables(t *testing.T) {
	t.Setenv("ACME_TOKEN", "made-up/1")
	t.Setenv("ACME_KEY", "first line of a key\nsecond line of a key")
	t.Setenv("ACME_KEY_FILE", "/etc/acme.key")
	t.Setenv("ACME_NO_AUTH", "false")
	text := "made-up/1 made-up%2F1 [second line of a key] /etc/acme.key false key-1 key-12 x"
	want := "*** *** [***] /etc/acme.key false *** *** x"
	if got := Text(text, "key-1", "key-12", "x", ""); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestErrorKeepsItsCause(t *testing.T) {
	err := Error(fmt.Errorf("https://me:pw@example.com: %w", fs.ErrNotExist))
	if err.Error() != "https://example.com: file does not exist" || !errors.Is(err, fs.ErrNotExist) {
		t.Error(err)
	}
}

func TestSecretNames(t *testing.T) {
	for name, want := range map[string]bool{
		"TWINE_PASSWORD": true, "NUGET_API_KEY": true, "GGMLPACK_SIGN_KEY": true, "GH_TOKEN": true, "PGPASSWORD": true,
		"AWS_SECRET_ACCESS_KEY": true, "npm_config__authToken": true, "DOCKER_AUTH_CONFIG": true, "AZURE_PAT": true,
		"PATH": false, "PWD": false, "TOKENIZERS_PARALLELISM": false, "MAX_TOKENS": false, "KEYBOARD": false,
		"GIT_AUTHOR_NAME": false, "XAUTHORITY": false,
	} {
		if IsSecretName(name) != want {
			t.Errorf("%s: want %t", name, want)
		}
	}
}
