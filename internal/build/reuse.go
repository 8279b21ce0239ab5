package build

import (
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/cache"
	"github.com/ggmlpack/ggmlpack/internal/build/cmake"
	"github.com/ggmlpack/ggmlpack/internal/build/harvest"
	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

// proofFile lies in a part's cache entry.
const proofFile = "ggmlpack-proof.json"

func writeProof(dir string, p proof.Proof) error {
	data, err := json.Marshal(p)
	if err != nil {
		return err
	}
	return fsutil.WriteFile(filepath.Join(dir, proofFile), data)
}

// find returns the part's entry in the local cache, if there is one whose proof holds on this machine.
//
// Where a proof does not hold, what differs joins the part's inputs, and the search goes on under that new key.
// So each state of a header has an entry of its own, and a registry whose tags cannot move can hold them all.
func (c caches) find(part *partState) harvest.Output {
	for tried := map[cache.Key]bool{}; !tried[part.key()]; {
		tried[part.key()] = true
		var output harvest.Output
		output.Entry = c.local.Get(part.key(), &output)
		if output.Entry == nil {
			break
		}
		differences := c.differences(output.Entry, part.task.job.Spec)
		if len(differences) == 0 {
			return output
		}
		maps.Copy(part.inputs, differences)
	}
	return harvest.Output{}
}

// differences returns, as inputs, whatever is not as it was when the entry was made.
func (c caches) differences(entry *cache.Entry, spec *cmake.Spec) cache.Inputs {
	data, _ := os.ReadFile(entry.Path(proofFile))
	recorded, ok := proof.Parse(data)
	if entry.Files[proofFile] == "" && keyIsProof(spec) {
		return nil
	}
	if entry.Files[proofFile] == "" || !ok {
		return cache.Inputs{"the record of the files that it reads": "1"}
	}
	differences := cache.Inputs{}
	for name, state := range c.files.Changes(recorded) {
		if inside, ok := proof.InSource(name); ok {
			name = inside
		}
		differences[name+" (outside the key)"] = "now " + state
	}
	return differences
}

// keyIsProof reports whether a part can have read nothing that its key lacks: it is of an unchanged release of ggml,
// made by locked tools, and no setting leads to a file.
func keyIsProof(spec *cmake.Spec) bool {
	for name, value := range spec.Options {
		isUsers := value != spec.Module.Options[name] && value != spec.Compiler.Options[name]
		if isUsers && strings.ContainsAny(value, `/\`) {
			return false
		}
	}
	for _, value := range spec.Config.Defines {
		if strings.ContainsAny(value, `/\`) {
			return false
		}
	}
	return spec.WholeLocked() && spec.Source.IsLocked()
}
