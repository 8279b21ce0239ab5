package proc

import (
	"os"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/redact"
)

// KeepVariable lists the secret variables that the user lets builds and smoke commands see.
const KeepVariable = "GGMLPACK_KEEP_ENV"

// publishingSecrets are those that ggmlpack itself signs and publishes with. No other program needs them.
var publishingSecrets = []string{
	"GGMLPACK_SIGN_KEY", "GGMLPACK_SIGN_PASSWORD", "GGMLPACK_PYPI_INDEX", "GGMLPACK_REGISTRY_PASSWORD",
	"NUGET_API_KEY", "NUGET_PASSWORD", "TWINE_PASSWORD", "NPM_TOKEN", "NODE_AUTH_TOKEN",
}

// Environ is [os.Environ] without ggmlpack's own secrets. It is for a program that may need the user's other logins,
// such as git, a package client or the sign command.
func Environ() []string {
	return without(os.Environ(), func(name, _ string) bool { return slices.Contains(publishingSecrets, name) })
}

// WithoutSecrets takes every secret out of env, for a program that runs a project's code.
func WithoutSecrets(env []string) []string {
	return without(env, func(name, value string) bool {
		// Without its proxy, a program could reach nothing.
		return redact.IsSecretName(name) || redact.HasLogin(value) && !strings.HasSuffix(name, "_PROXY")
	})
}

// without drops the variables that are secret, unless the user keeps them. isSecret gets the name in upper case.
func without(env []string, isSecret func(name, value string) bool) []string {
	kept := strings.FieldsFunc(
		strings.ToUpper(os.Getenv(KeepVariable)),
		func(r rune) bool { return r == ',' || r == ' ' },
	)
	// An exec.Cmd whose Env is nil would get every variable.
	safe := []string{}
	for _, entry := range env {
		name, value, _ := strings.Cut(entry, "=")
		name = strings.ToUpper(name)
		if !isSecret(name, value) || slices.Contains(kept, name) {
			safe = append(safe, entry)
		}
	}
	return safe
}
