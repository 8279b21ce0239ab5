package oci

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/publish/internal/succession"
)

// warnOfLeftovers names the backends' tags that a take-over cannot move, because the release lacks those backends.
func (r tagRules) warnOfLeftovers(ctx context.Context) error {
	if !r.channel || !r.rel.TakeOver {
		return nil
	}
	channel := r.indexes[len(r.indexes)-1].name
	current, err := readTag(ctx, r.repo, channel)
	if err != nil || current.digest == "" || succession.Identity(r.rel).Follows(current.release()) {
		return err
	}
	tags, err := r.repo.tags(ctx)
	if err != nil {
		return err
	}
	for _, tag := range tags {
		moves := slices.ContainsFunc(r.indexes, func(index blob) bool { return index.name == tag })
		if moves || !strings.HasPrefix(tag, channel+"-") {
			continue
		}
		old, err := readTag(ctx, r.repo, tag)
		if err != nil {
			return err
		}
		if old.annotations[registry.FormatKey] != "" && old.release().Is(current.release()) {
			fmt.Fprintf(r.rel.Log, "warning: %s goes on serving the recalled version %s, as this release has nothing "+
				"to put there; delete that tag\n", r.repo.describe(tag), old.release().Version)
		}
	}
	return nil
}
