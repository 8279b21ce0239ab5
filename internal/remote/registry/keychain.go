package registry

import (
	"cmp"
	"os"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
)

// The variables that hold a login, for a machine that has no Docker or must keep no password on its disk.
const (
	// HostsVariable lists, separated by spaces, the registries that get the login. A reference stands for its host.
	HostsVariable    = "GGMLPACK_REGISTRY"
	UserVariable     = "GGMLPACK_REGISTRY_USER"
	PasswordVariable = "GGMLPACK_REGISTRY_PASSWORD"
)

var keychain = authn.NewMultiKeychain(environmentKeychain{}, authn.DefaultKeychain)

type environmentKeychain struct{}

// Resolve implements authn.Keychain.
func (environmentKeychain) Resolve(target authn.Resource) (authn.Authenticator, error) {
	password := strings.TrimRight(os.Getenv(PasswordVariable), "\r\n")
	if password == "" || !hasLogin(target.RegistryStr()) {
		return authn.Anonymous, nil
	}
	// Registries that take a token as the password accept any user.
	user := cmp.Or(strings.TrimSpace(os.Getenv(UserVariable)), "ggmlpack")
	return &authn.Basic{Username: user, Password: password}, nil
}

// hasLogin compares parsed names, as a registry may have more than one spelling.
func hasLogin(registry string) bool {
	for listed := range strings.FieldsSeq(strings.ToLower(os.Getenv(HostsVariable))) {
		host, _, _ := strings.Cut(strings.TrimPrefix(listed, Scheme), "/")
		ref, err := Parse(host+"/any", "latest")
		if err == nil && strings.EqualFold(ref.Context().RegistryStr(), registry) {
			return true
		}
	}
	return false
}
