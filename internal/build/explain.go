package build

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cache/sharing"
)

// The record of a part's last build is its inputs, with its key and one more for each source file, under these names.
const (
	sourceFile = "source file "
	recordKey  = "key"
)

// inputRecords keeps the inputs of each part's last build, to tell what has changed when it is next compiled.
type inputRecords struct {
	dir string
	// shared is nil unless the build takes from a registry.
	shared *sharing.Shared
}

func (r inputRecords) path(part *partState) string {
	return filepath.Join(r.dir, strings.ReplaceAll(part.id(), "/", "-")+".json")
}

// recordTag starts with the version of the record's form.
func recordTag(part *partState) string {
	return "inputs1-" + string(cache.Inputs{"part": part.id()}.Key())
}

// read returns nil if this machine has no record of the part.
func (r inputRecords) read(part *partState) cache.Inputs {
	var last cache.Inputs
	data, _ := os.ReadFile(r.path(part))
	_ = json.Unmarshal(data, &last)
	return last
}

func (r inputRecords) write(part *partState) error {
	if r.read(part)[recordKey] == string(part.key()) {
		return nil
	}
	record, err := recordOf(part)
	if err != nil {
		return err
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return fsutil.WriteFile(r.path(part), data)
}

func (r inputRecords) share(ctx context.Context, part *partState, remote *sharing.Remote) {
	if data, err := os.ReadFile(r.path(part)); err == nil {
		// Only --explain reads this, and some registries refuse to move a tag.
		_ = remote.Write(ctx, recordTag(part), data, true)
	}
}

func recordOf(part *partState) (cache.Inputs, error) {
	hashes, err := part.task.job.SourceHashes()
	if err != nil {
		return nil, err
	}
	record := maps.Clone(part.inputs)
	record[recordKey] = string(part.key())
	for name, sum := range hashes {
		record[sourceFile+name] = sum[:16]
	}
	return record, nil
}

// whyNotCached compares a part with its last build: here, or else on the machine that last shared it.
func (r inputRecords) whyNotCached(ctx context.Context, part *partState) string {
	last := r.read(part)
	if last == nil && r.shared != nil {
		_ = json.Unmarshal(r.shared.Read(ctx, recordTag(part)), &last)
	}
	if last == nil {
		return "it has not been built with this cache"
	}
	now, err := recordOf(part)
	if err != nil {
		return err.Error()
	}
	return describeChange(last, now)
}

// treeFolder matches the hash in a build tree's name, which only follows from other inputs.
var treeFolder = regexp.MustCompile(`(\$CACHE/work/[\w+-]+)-[0-9a-f]{8}`)

// changedInputs lists the inputs that differ between two records by more than a tree's name.
func changedInputs(last, now cache.Inputs) []string {
	return slices.DeleteFunc(now.Changed(last), func(name string) bool {
		return treeFolder.ReplaceAllString(now[name], "$1") == treeFolder.ReplaceAllString(last[name], "$1")
	})
}

// describeChange says how two records of a part differ.
func describeChange(last, now cache.Inputs) string {
	const generated = "generated sources"
	var changed, files []string
	for _, name := range changedInputs(last, now) {
		file, isFile := strings.CutPrefix(name, sourceFile)
		switch {
		case isFile && last[name] == "":
			files = append(files, file+" (new)")
		case isFile && now[name] == "":
			files = append(files, file+" (removed)")
		case isFile:
			files = append(files, file)
		case name == recordKey || name == generated:
			// These mostly follow from another change, which says more.
		case strings.HasPrefix(name, "option ") || strings.HasPrefix(name, "variable "):
			changed = append(changed, name+` ("`+last[name]+`" to "`+now[name]+`")`)
		default:
			changed = append(changed, name)
		}
	}
	if i := slices.Index(changed, "source"); i >= 0 && len(files) > 0 {
		changed[i] += " (" + someOf(files) + ")"
	}
	switch {
	case len(changed) > 0:
		return "changed: " + strings.Join(changed, ", ")
	case now[generated] != last[generated]:
		return "changed: how its sources are generated"
	case now[recordKey] != last[recordKey]:
		return "changed: the release's name"
	default:
		return "its cache entry was pruned or damaged"
	}
}
