package source

import (
	"context"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// History is what git says of the top of a tree. What is not known is zero.
type History struct {
	Commit string `json:"commit,omitempty"`
	// Modified is set where the files are not just that commit's.
	Modified bool `json:"modified,omitempty"`
	// Count is how many commits lead up to it, which a shallow clone does not know.
	Count int `json:"count,omitempty"`
	// Tag is the nearest tag, Distance commits back.
	Tag      string `json:"tag,omitempty"`
	Distance int    `json:"distance,omitempty"`
	// Time is the commit's, in seconds since 1970.
	Time int64 `json:"time,omitempty"`
}

var description = regexp.MustCompile(`^(.+)-(\d+)-g[0-9a-f]+$`)

// historyOf reads the repository whose top is dir. A repository around dir is another project's.
func historyOf(ctx context.Context, dir string, files manifest) (h History) {
	if !exists(filepath.Join(dir, ".git")) {
		return h
	}
	ask := func(args ...string) string {
		if answer, err := git(ctx, dir, args...); err == nil {
			return strings.TrimSpace(answer)
		}
		return ""
	}
	h.Commit = ask("rev-parse", "--verify", "HEAD")
	if h.Commit == "" {
		return h
	}
	h.Modified = cleanCommit(ctx, dir, files) == ""
	h.Time, _ = strconv.ParseInt(ask("log", "-1", "--no-show-signature", "--format=%ct"), 10, 64)
	if ask("rev-parse", "--is-shallow-repository") == "false" {
		h.Count, _ = strconv.Atoi(ask("rev-list", "--count", "HEAD"))
	}
	if match := description.FindStringSubmatch(ask("describe", "--tags", "--long")); match != nil {
		h.Tag = match[1]
		h.Distance, _ = strconv.Atoi(match[2])
	}
	return h
}
