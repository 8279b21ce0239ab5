// Package proof records what a piece of work took from outside its key, and tells later whether that is still so.
//
// A key is made before the work, so it cannot know which files a compiler will open, or will look for in vain.
// Those are gathered afterwards in [Reads], and are stored with the result as a [Proof].
package proof

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// format is the version of a stored proof. One of another version proves nothing.
const format = 1

// Proof is the state of all that a result rests on. A path in the source starts with $SOURCE, and any other is absolute.
type Proof struct {
	Format int `json:"format"`
	// States holds a hash for each file, pattern of files and variable. It is empty for one that was absent.
	States map[string]string `json:"states,omitempty"`
	// A header was looked for in Folders, under each of Names and each of their tails.
	Names   []string `json:"names,omitempty"`
	Folders []string `json:"folders,omitempty"`
	// Unread are the files that those searches could find, and that were not read.
	Unread []string `json:"unread,omitempty"`
}

// Parse reports whether data is a proof that this program can check.
func Parse(data []byte) (Proof, bool) {
	var p Proof
	err := json.Unmarshal(data, &p)
	return p, err == nil && p.Format == format
}

// Digest hashes what was found, and not what was looked for.
func (p Proof) Digest() string {
	// Strings always encode, and a map's keys are put in order.
	data, _ := json.Marshal([]any{p.States, p.Unread})
	return fsutil.HashBytes(data)
}

// Prove returns the present state of what was read. A file that has changed since the work began gets a state that
// never holds, since the work may have seen either content.
func (v *View) Prove(reads *Reads) Proof {
	v.mu.Lock()
	defer v.mu.Unlock()
	p := Proof{
		Format:  format,
		States:  map[string]string{},
		Names:   sorted(reads.names),
		Folders: sorted(reads.folders),
	}
	changedDuringWork := func(name string) bool { return v.touchedSince(name, v.places.Began) && v.isFile(name) }
	for name := range reads.files {
		p.States[name] = v.state(name)
		if changedDuringWork(name) {
			p.States[name] = "changed during the build"
		}
	}
	p.Unread = slices.DeleteFunc(v.findUnread(p), changedDuringWork)
	return p
}

// Changes returns the present state of each thing that is no longer as the proof says.
func (v *View) Changes(p Proof) map[string]string {
	v.mu.Lock()
	defer v.mu.Unlock()
	changes := map[string]string{}
	for name, before := range p.States {
		if now := v.state(name); now != before {
			changes[name] = now
		}
	}
	unread := v.findUnread(p)
	for _, name := range slices.Concat(unread, p.Unread) {
		_, isThere := slices.BinarySearch(unread, name)
		_, wasThere := slices.BinarySearch(p.Unread, name)
		if isThere != wasThere {
			changes[name] = v.state(name)
		}
	}
	return changes
}

// UntouchedSince reports whether a proof that holds now has held since then.
func (v *View) UntouchedSince(p Proof, since time.Time) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	names := slices.Concat(slices.Collect(maps.Keys(p.States)), p.Folders, p.Unread)
	return !slices.ContainsFunc(names, func(name string) bool { return v.touchedSince(name, since) })
}

// InSource reports whether a name in a proof is that of a file in the source, and returns its path there.
func InSource(name string) (string, bool) { return strings.CutPrefix(name, sourceRoot+"/") }

func sorted(set map[string]bool) []string { return slices.Sorted(maps.Keys(set)) }
