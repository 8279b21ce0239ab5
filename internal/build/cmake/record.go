package cmake

import (
	"encoding/json"
	"os"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// treeRecord says what the outputs in a build folder were made from. Ninja goes by times, and knows neither of a header
// that was looked for in vain nor of a file that only a flag names. So it is left only what this record vouches for.
type treeRecord struct {
	// Outputs holds the digest of each output's proof.
	Outputs map[string]string `json:"outputs"`
	// Objects lists, for each object, the files of the source that it was compiled from, its own first.
	Objects map[string][]string `json:"objects"`
	// Configured lists the files that the last configure step wrote.
	Configured []string `json:"configured"`
	// Began and Source, the source's hash, are set while Ninja runs. They remain if the build is killed.
	Began  time.Time `json:"began,omitzero"`
	Source string    `json:"source,omitempty"`
}

func (f Folder) readRecord() treeRecord {
	record := treeRecord{Outputs: map[string]string{}, Objects: map[string][]string{}}
	// Without a record, every output is made again.
	data, _ := os.ReadFile(f.record())
	_ = json.Unmarshal(data, &record)
	return record
}

func (f Folder) writeRecord(record treeRecord) error {
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return fsutil.WriteFile(f.record(), data)
}

// leftByKilledBuild reports whether a file was made from this very source, by a build that could not record it.
func (r treeRecord) leftByKilledBuild(file, source string) bool {
	info, err := os.Stat(file)
	return err == nil && r.Source == source && info.ModTime().After(r.Began)
}

// Objects returns the source files of each object that the tree has compiled so far, with the object's own first.
func (f Folder) Objects() map[string][]string { return f.readRecord().Objects }
