package oci

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/remote/registry"
	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/publish"
)

// setTags sets each tag in turn. A registry cannot set a tag only if it is free, so two publishers may both find it
// free and both set it. The first tag therefore serves as a lock: whoever no longer holds it after a pause stops.
func (p *pusher) setTags(ctx context.Context, tags []blob) ([]publish.Artifact, error) {
	var artifacts []publish.Artifact
	for i, index := range tags {
		status := publish.Present
		took := time.Duration(0)
		err := p.Do(ctx, "set the tag "+index.name, func() error {
			started := time.Now()
			defer func() { took = time.Since(started) }()
			// Someone else may have published while the layers went up.
			if done, err := p.tagged(ctx, index); done || err != nil {
				return err
			}
			status = p.rel.Sent()
			return p.put(ctx, p.Repository.Tag(index.name), index)
		})
		if err == nil && status == publish.Written && (i == 0 || i == len(tags)-1) {
			// A rival who looked just before we wrote needs about as long as we did.
			err = p.confirm(ctx, tags[:i+1], 2*(took+transfer.FirstWait))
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
				err = fault.Mark(
					fmt.Errorf("it holds %s, so someone else published at the same time; let one job publish each version",
						found.Digest),
					publish.ErrTaken,
				)
				if p.moving {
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

// tagged reports whether the index already has its tag, and fails if the tag holds something that must stay.
func (p *pusher) tagged(ctx context.Context, index blob) (bool, error) {
	found, err := remote.Get(p.Repository.Tag(index.name), p.Options(ctx)...)
	if registry.Status(err) == http.StatusNotFound {
		return false, nil
	}
	if err != nil || found.Digest == index.Digest {
		return err == nil, err
	}
	var old v1.IndexManifest
	_ = json.Unmarshal(found.Manifest, &old)
	switch version := old.Annotations[registry.VersionKey]; {
	case old.Annotations[registry.FormatKey] == "":
		err = fmt.Errorf("the tag is already taken by %s, which is not a ggmlpack release; choose another tag",
			found.Digest)
	case version == p.rel.Index.Version:
		err = fmt.Errorf(
			"version %s is already published there with other bytes (%s), and is never replaced; give the release a new version in ggmlpack.yaml",
			version,
			found.Digest,
		)
	case !p.moving:
		err = fmt.Errorf(
			"version %s is already published there, and a tag with a digit in it never moves; choose another tag", version,
		)
	default:
		if err = release.CheckSuccession(old.Annotations[registry.TitleKey], version,
			p.rel.Index); err == nil ||
			p.rel.TakeOver {
			return false, nil
		}
	}
	return false, transfer.Permanent(fault.Mark(err, publish.ErrTaken))
}
