package objects

import (
	"context"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cache/sharing"
)

// transfers is how many steps' results travel at once.
const transfers = 8

// Push shares what the records hold, with the entries of local that they name.
func Push(ctx context.Context, records []Record, local cache.Parts, remote *sharing.Remote) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(transfers)
	for _, record := range records {
		group.Go(func() error { return record.push(ctx, local, remote) })
	}
	return group.Wait()
}

func (r Record) push(ctx context.Context, local cache.Parts, remote *sharing.Remote) error {
	names, keys := r.Contents()
	for _, key := range keys {
		if entry := local.Get(key, new(any)); entry != nil {
			if err := remote.Push(ctx, key, entry); err != nil {
				return err
			}
		}
	}
	for _, name := range names {
		data, err := os.ReadFile(r.Path(name))
		if err != nil {
			// Another build is at work in the tree.
			continue
		}
		// One entry lists the results of a command for each state of its headers. A step that ran has added to that list.
		if err := remote.WriteObject(ctx, name, data, r.Ran()); err != nil {
			return err
		}
	}
	r.MarkShared()
	return nil
}
