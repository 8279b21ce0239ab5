package objects

import (
	"bytes"
	"os"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/build/proof"
)

// ccache knows the files that a step read, but not those that it looked for. So a step ends its messages with a line
// about its searches. ccache stores that with the object, and repeats it after a hit.
const searchesLabel = "ggmlpack header searches: "

var searchesLine = regexp.MustCompile(searchesLabel + `(\w*)\n`)

// cutSearches takes that line out of a step's messages.
func cutSearches(output []byte) (searches string, rest []byte) {
	match := searchesLine.FindSubmatch(output)
	if match == nil {
		return "", output
	}
	return string(match[1]), bytes.Replace(output, match[0], nil, 1)
}

// searches returns [proof.Reads.Searches] for the step's present list of headers.
func (o order) searches() (string, error) {
	rule, err := os.ReadFile(o.Headers)
	if err != nil {
		return "", err
	}
	reads := proof.NewView(o.Places).NewReads()
	reads.AddCommand(o.Command[o.Launchers:])
	reads.AddHeaders(Prerequisites(string(rule)), o.IncludeFolders)
	return reads.Searches(), nil
}

// Prerequisites returns the files that a rule in Make's notation has after its colon.
func Prerequisites(rule string) []string {
	const space = "\x00"
	rule = strings.NewReplacer("\\\n", " ", `\ `, space, `\#`, "#", "$$", "$").Replace(rule)
	_, list, _ := strings.Cut(rule, ": ")
	files := strings.Fields(list)
	for i, file := range files {
		files[i] = strings.ReplaceAll(file, space, " ")
	}
	return files
}
