package cmake

import (
	"bufio"
	"io"
	"regexp"
	"slices"
	"strings"
)

var errorLine = regexp.MustCompile(
	`(?i)\berror\b\s*(:|[A-Z]+\d+|at )|fatal|undefined (reference|symbol)|cannot find|could not find|killed|` +
		`no space left|#error`,
)

const (
	maxErrorLines = 8
	maxLastLines  = 4
	maxLineLength = 300
)

// errorReader picks the lines of a command's output that say why it failed.
type errorReader struct {
	errors, last []string
	// inCMakeError is set from an error's heading through the indented lines that hold its text.
	inCMakeError bool
}

func (r *errorReader) add(line string) {
	text := strings.TrimSpace(line)
	text = text[:min(len(text), maxLineLength)]
	if strings.HasPrefix(line, "CMake Error") {
		r.inCMakeError = true
	} else if !strings.HasPrefix(line, " ") {
		r.inCMakeError = false
	}
	if r.inCMakeError {
		// What CMake merely noted on the way must not crowd out its error.
		r.errors = slices.DeleteFunc(r.errors, func(said string) bool { return strings.HasPrefix(said, "-- ") })
	}
	isError := r.inCMakeError || errorLine.MatchString(text)
	if isError && len(r.errors) < maxErrorLines && !slices.Contains(r.errors, text) {
		r.errors = append(r.errors, text)
	}
	r.last = append(r.last, text)
	if len(r.last) > maxLastLines {
		r.last = r.last[1:]
	}
}

// scanOutput reads to the end, and passes each line that is not blank to watch.
// It returns the first lines that look like errors, or the last few lines if none does.
func scanOutput(output io.Reader, watch func(line string)) []string {
	var found errorReader
	lines := bufio.NewReader(output)
	for {
		line, err := lines.ReadString('\n')
		if text := strings.TrimSpace(line); text != "" {
			watch(text)
			found.add(line)
		}
		if err != nil {
			break
		}
	}
	if len(found.errors) == 0 {
		return found.last
	}
	return found.errors
}
