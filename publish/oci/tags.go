package oci

import (
	"context"
	"fmt"
	"net/http"
	"time"

	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/publish"
)

// longestWrite bounds the pause after a write that was slow only because it was retried.
const longestWrite = 10 * time.Second

// setTags sets each tag in turn. A registry cannot set a tag only if it is free, so two publishers may both find it
// free and both set it. The first tag therefore serves as a lock: whoever no longer holds it after a pause stops.
func (p *pusher) setTags(ctx context.Context, tags []blob) ([]publish.Artifact, error) {
	var artifacts []publish.Artifact
	for i, index := range tags {
		started := time.Now()
		status, err := p.setTag(ctx, index)
		if err == nil && status == publish.Written && (i == 0 || i == len(tags)-1) {
			// Another publisher who looked just before we wrote needs about as long as we did.
			err = p.confirm(ctx, tags[:i+1], 2*(min(time.Since(started), longestWrite)+transfer.FirstWait))
		}
		if err != nil {
			return nil, err
		}
		artifacts = append(artifacts, artifact(index, status))
	}
	return artifacts, nil
}

// confirm fails unless the tags are still ours after the pause.
func (p *pusher) confirm(ctx context.Context, tags []blob, pause time.Duration) error {
	select {
	case <-time.After(pause):
	case <-ctx.Done():
		return ctx.Err()
	}
	for _, index := range tags {
		err := p.Do(ctx, "confirm the tag "+index.name, func() error {
			found, err := remote.Get(p.Repository.Tag(index.name), p.Options(ctx)...)
			switch {
			case registry.Status(err) == http.StatusNotFound:
				// A registry's replicas may lag.
				return transfer.Passing(err)
			case err == nil && found.Digest != index.Digest:
				err = fmt.Errorf("it holds %s, so someone else published at the same time; "+
					"let one job publish each version", found.Digest)
				err = fault.Mark(err, publish.ErrTaken)
				if p.rules.channel {
					return transfer.Passing(err)
				}
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pusher) setTag(ctx context.Context, index blob) (publish.Status, error) {
	status := publish.Present
	err := p.Do(ctx, "set the tag "+index.name, func() error {
		old, err := p.rules.check(ctx, index)
		if err != nil {
			// The read has had its retries.
			return transfer.Permanent(err)
		}
		if old.digest == index.Digest.String() {
			return nil
		}
		status = p.rel.Sent()
		return p.put(ctx, p.Repository.Tag(index.name), index)
	})
	return status, err
}

func (p *pusher) setNotes(ctx context.Context, notes []blob) error {
	for _, note := range notes {
		err := p.Do(ctx, "set the tag "+note.name, func() error { return p.put(ctx, p.Repository.Tag(note.name), note) })
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *pusher) describe(tag string) string { return p.Repository.Tag(tag).Name() }

func (p *pusher) manifest(ctx context.Context, tag string) ([]byte, error) {
	return p.Manifest(ctx, tag)
}

func (p *pusher) tags(ctx context.Context) ([]string, error) {
	var tags []string
	err := p.Do(ctx, "list the tags of "+p.Repository.Name(), func() (err error) {
		tags, err = remote.List(p.Repository, p.Options(ctx)...)
		switch registry.Status(err) {
		case http.StatusNotFound, http.StatusUnauthorized, http.StatusForbidden, http.StatusMethodNotAllowed:
			// The repository is new, or the login may push and not list. A version's record is still found by its name.
			return nil
		}
		return err
	})
	return tags, err
}
