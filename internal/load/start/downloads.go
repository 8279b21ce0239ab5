package start

import (
	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/load/fetch"
	"github.com/ggmlpack/ggmlpack/internal/load/versions"
)

// download is a part that an update expects to fetch, and the bytes that this takes.
type download struct {
	release *fetch.Release
	part    bundles.Part
	size    int64
}

// downloads holds one for each part's ID.
type downloads map[string]download

// downloadsOf returns what the predicted attempts at one version would fetch together.
func (s *selector) downloadsOf(attempts []versions.Attempt) downloads {
	expected := downloads{}
	for _, attempt := range attempts {
		run := s.runs[attempt]
		var parts []bundles.Part
		for _, needed := range run.Result.Parts {
			part, _ := run.Release.Index.Part(needed.ID)
			parts = append(parts, part)
		}
		parts = append(parts, run.Later()...)
		if program, ok := run.FindProgram(attempt.Use.Program); ok {
			parts = append(parts, program.Parts...)
		}
		for _, part := range parts {
			if _, counted := expected[part.ID]; !counted {
				expected[part.ID] = download{run.Release, part, run.Release.Cost(part)}
				// An update goes on to fetch them, with this as the total of its progress.
				run.Release.Expect(part)
			}
		}
	}
	return expected
}

func (all downloads) size() (total int64) {
	for _, d := range all {
		total += d.size
	}
	return total
}

// arrived leaves out what was not fetched after all, such as cuBLAS for a backend that failed its trial.
func (all downloads) arrived() (total int64) {
	for _, d := range all {
		if d.release.Has(d.part) {
			total += d.size
		}
	}
	return total
}
