// Package apt runs the host's apt with lists of its own, to download from Debian's archive without root and without changing the system.
package apt

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// DebianKeyring holds the keys that sign Debian's archive.
const DebianKeyring = "/usr/share/keyrings/debian-archive-keyring.gpg"

// settings is read after the host's own, so its proxy and credentials hold, while its hooks,
// which tidy the system's caches and wake its services, do not run.
const settings = `#clear APT::Update::Pre-Invoke;
#clear APT::Update::Post-Invoke;
#clear APT::Update::Post-Invoke-Success;
#clear APT::Update::Post-Invoke-Stats;
#clear APT::Default-Release;
APT::Update::Error-Mode "any";
Acquire::Languages "none";
Acquire::Retries "1";
Acquire::http::Timeout "%[1]d";
Acquire::https::Timeout "%[1]d";
`

// Lists are the package lists of one suite. All of apt's state, and what it downloads, goes into Dir.
type Lists struct {
	Dir, Mirror, Suite, Keyring string
	// Arch is Debian's name for the architecture of binary packages. Without it, the lists are of source packages.
	Arch string
}

// Update fetches the lists.
func (l Lists) Update(ctx context.Context) error {
	kind := "deb-src"
	signedBy := ""
	conf := fmt.Appendf(nil, settings, max(1, retry.StallLimit()/time.Second))
	if l.Arch != "" {
		kind = "deb"
		conf = fmt.Appendf(conf,
			"#clear APT::Architectures;\nAPT::Architectures %[1]q;\nAPT::Architecture %[1]q;\n", l.Arch)
	}
	if _, err := os.Stat(l.Keyring); err == nil {
		signedBy = "[signed-by=" + l.Keyring + "] "
	}
	err := errors.Join(
		os.MkdirAll(l.in("lists/partial"), 0o755),
		os.MkdirAll(l.in("cache/archives/partial"), 0o755),
		os.MkdirAll(l.in("none"), 0o755),
		os.WriteFile(l.in("status"), nil, 0o644),
		os.WriteFile(l.in("apt.conf"), conf, 0o644),
		os.WriteFile(l.in("sources.list"), fmt.Appendf(nil, "%s %s%s %s main\n", kind, signedBy, l.Mirror, l.Suite), 0o600))
	if err == nil {
		_, err = l.Run(ctx, "apt-get", "update")
	}
	return err
}

// Run runs apt-get or apt-cache on the lists, and returns its output.
func (l Lists) Run(ctx context.Context, program string, args ...string) (string, error) {
	cmd := proc.Command(ctx, program, append([]string{
		"-q",
		"-c",
		l.in("apt.conf"),
		"-oDir::Etc::SourceList=" + l.in("sources.list"),
		"-oDir::Etc::SourceParts=" + l.in("none"),
		"-oDir::State::Lists=" + l.in("lists"),
		"-oDir::State::status=" + l.in("status"),
		"-oDir::Cache=" + l.in("cache"),
		"-oDir::Cache::pkgcache=",
		"-oDir::Cache::srcpkgcache=",
	}, args...)...)
	cmd.Dir = l.Dir
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	output, err := proc.Output(ctx, cmd)
	return string(output), err
}

func (l Lists) in(name string) string { return filepath.Join(l.Dir, name) }

// DebianMirrors lists the addresses from which the host gets Debian's main archive.
func DebianMirrors(ctx context.Context) []string {
	queries := [][]string{{"Origin: Debian", "Label: Debian"}}
	// Container images ship without package lists, and then apt knows only what its sources say.
	if codename := debianCodename(); codename != "" {
		for _, release := range []string{codename, "stable", "oldstable", "testing", "unstable", "sid"} {
			queries = append(queries, []string{"--no-release-info", "Component: main", "Release: " + release})
		}
	}
	for _, query := range queries {
		args := slices.Concat(
			[]string{"indextargets", "-oDir::Cache::pkgcache=", "-oDir::Cache::srcpkgcache=", "--format", "$(REPO_URI)"},
			query,
		)
		listing, _ := proc.Output(ctx, proc.Command(ctx, "apt-get", args...))
		var mirrors []string
		for mirror := range strings.FieldsSeq(string(listing)) {
			if !slices.Contains(mirrors, mirror) {
				mirrors = append(mirrors, mirror)
			}
		}
		if len(mirrors) > 0 {
			return mirrors
		}
	}
	return nil
}

func debianCodename() string {
	release, _ := os.ReadFile("/etc/os-release")
	fields := map[string]string{}
	for line := range strings.Lines(string(release)) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		fields[key] = strings.Trim(value, `"`)
	}
	if fields["ID"] != "debian" {
		return ""
	}
	return fields["VERSION_CODENAME"]
}
