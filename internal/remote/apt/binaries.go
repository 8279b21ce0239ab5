package apt

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// Binary is one version of a binary package.
type Binary struct {
	// Path is relative to the mirror.
	Version, Path, SHA256 string
}

// Binaries returns the versions of a package that the lists have, the newest first.
func (l Lists) Binaries(ctx context.Context, name string) []Binary {
	// apt-cache fails on a name that it does not know.
	records, _ := l.Run(ctx, "apt-cache", "show", "-oAPT::Cmd::Pattern-Only=true", name)
	var found []Binary
	for record := range strings.SplitSeq(records, "\n\n") {
		if Field(record, "Package") == name {
			found = append(found, Binary{Field(record, "Version"), Field(record, "Filename"), Field(record, "SHA256")})
		}
	}
	return found
}

// Field returns the first value of that name in text of the form that Debian's records and wheels share with e-mail.
func Field(text, name string) string {
	_, rest, _ := strings.Cut("\n"+text, "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\n")
	return strings.TrimSpace(value)
}

const helper = "/usr/lib/apt/apt-helper"

// CanDownload reports whether this machine has the part of apt that [Download] runs.
func CanDownload() bool { return fsutil.Exists(helper) }

// Download fetches one file of an archive, with the proxy and the logins that the host's apt has.
func Download(ctx context.Context, address, file string) error {
	timeout := max(1, retry.StallLimit()/time.Second)
	cmd := proc.Command(ctx, helper, "-qq", "-oAcquire::Retries=1",
		fmt.Sprintf("-oAcquire::http::Timeout=%d", timeout), fmt.Sprintf("-oAcquire::https::Timeout=%d", timeout),
		"download-file", address, file)
	cmd.Env = append(cmd.Env, "LC_ALL=C")
	_, err := proc.Output(ctx, cmd)
	return err
}
