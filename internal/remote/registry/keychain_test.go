package registry

import (
	"testing"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
)

func TestTheEnvironmentsLoginGoesOnlyToTheListedHosts(t *testing.T) {
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	t.Setenv(PasswordVariable, "secret\n")
	// Docker's own registry has a short name, and a long one that requests go to.
	short := name.DefaultRegistry[len("index."):]
	t.Setenv(HostsVariable, " OCI://One.example.com/team/cache  127.0.0.1:5000 "+short+"/team/ggml:1")
	for reference, want := range map[string]string{
		"one.example.com/other":             "secret",
		"127.0.0.1:5000/ggml":               "secret",
		short + "/team/cache":               "secret",
		name.DefaultRegistry + "/team/ggml": "secret",
		"127.0.0.1:5001/ggml":               "",
		"two.example.com/team/cache":        "",
		"one.example.com.example.org/ggml":  "",
	} {
		ref, err := Parse(reference, "latest")
		if err != nil {
			t.Fatal(err)
		}
		auth, err := keychain.Resolve(ref.Context())
		if err != nil {
			t.Fatal(err)
		}
		if login, err := authn.Authorization(t.Context(), auth); err != nil || login.Password != want {
			t.Errorf("%s gets %+v (%v), want the password %q", reference, login, err, want)
		}
	}
}
