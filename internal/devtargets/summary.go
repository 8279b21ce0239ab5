package devtargets

import (
	"bufio"
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"
)

// event is one line of `go test -json`.
type event struct{ Action, Package, Test, Output string }

// logLine matches the first line of what a test logs. Its last one gives the reason for a skip.
var logLine = regexp.MustCompile(`(?m)^ +\S+\.go:\d+: (.*)`)

// summary prints what plain `go test` would, and counts how the tests ended.
type summary struct {
	out            io.Writer
	passed, failed int
	// skipped counts by reason.
	skipped map[string]int
	// running holds the output of each test that has not ended, by package and name.
	running map[string]map[string][]string
}

// summarize reads the output of `go test -json` to its end, and then prints the counts.
func summarize(events io.Reader, out io.Writer) error {
	s := summary{out: out, skipped: map[string]int{}, running: map[string]map[string][]string{}}
	lines := bufio.NewScanner(events)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			e = event{Output: lines.Text() + "\n"}
		}
		if e.Test == "" {
			s.addPackageEvent(e)
		} else {
			s.addTestEvent(e)
		}
	}
	s.printCounts()
	return lines.Err()
}

func (s *summary) addPackageEvent(e event) {
	if e.Output != "PASS\n" && !strings.HasSuffix(e.Output, "[no test files]\n") {
		fmt.Fprint(s.out, e.Output)
	}
	if e.Action == "fail" {
		// A crash or a time-out leaves tests that never end.
		for _, name := range slices.Sorted(maps.Keys(s.running[e.Package])) {
			fmt.Fprint(s.out, strings.Join(s.running[e.Package][name], ""))
		}
	}
}

func (s *summary) addTestEvent(e event) {
	if s.running[e.Package] == nil {
		s.running[e.Package] = map[string][]string{}
	}
	tests := s.running[e.Package]
	switch e.Action {
	case "pass":
		s.passed++
	case "fail":
		s.failed++
		fmt.Fprint(s.out, strings.Join(tests[e.Test], ""))
	case "skip":
		s.skipped[skipReason(strings.Join(tests[e.Test], ""))]++
	default:
		tests[e.Test] = append(tests[e.Test], e.Output)
		return
	}
	delete(tests, e.Test)
}

func skipReason(output string) string {
	logged := logLine.FindAllStringSubmatch(output, -1)
	if len(logged) == 0 {
		return "no reason was given"
	}
	return logged[len(logged)-1][1]
}

func (s *summary) printCounts() {
	total := 0
	for _, count := range s.skipped {
		total += count
	}
	fmt.Fprintf(s.out, "\n%d passed, %d failed, %d skipped\n", s.passed, s.failed, total)
	commonestFirst := func(a, b string) int { return cmp.Or(s.skipped[b]-s.skipped[a], cmp.Compare(a, b)) }
	for _, reason := range slices.SortedFunc(maps.Keys(s.skipped), commonestFirst) {
		fmt.Fprintf(s.out, "%5d  %s\n", s.skipped[reason], reason)
	}
}
