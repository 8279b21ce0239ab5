// Package gitfacts stands in for git in a project's build, which runs in a copy that has no repository.
// It answers from facts that are in the part's key, so the answers are the same on every machine.
package gitfacts

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/source"
)

// Variable holds a [source.History] as JSON. With it set, this program answers as git when it is started by that name.
const Variable = "GGMLPACK_GIT_FACTS"

func init() {
	var h source.History
	if strings.TrimSuffix(strings.ToLower(filepath.Base(os.Args[0])), ".exe") != "git" ||
		json.Unmarshal([]byte(os.Getenv(Variable)), &h) != nil {
		return
	}
	text, status := answer(h, os.Args[1:])
	if status == unknown {
		fmt.Fprintf(os.Stderr, "ggmlpack stands in for git here, and does not know the answer to: git %s\n",
			strings.Join(os.Args[1:], " "))
	} else if text != "" {
		fmt.Println(text)
	}
	os.Exit(status)
}

// unknown is the status with which git says that there is no repository.
const unknown = 128

type arguments []string

func (a arguments) has(names ...string) bool {
	return slices.ContainsFunc(a, func(arg string) bool {
		name, _, _ := strings.Cut(arg, "=")
		return slices.Contains(names, name)
	})
}

func (a arguments) value(name string) string {
	for _, arg := range a {
		if value, given := strings.CutPrefix(arg, name+"="); given {
			return value
		}
	}
	return ""
}

func answer(h source.History, args arguments) (text string, status int) {
	for len(args) > 2 && (args[0] == "-C" || args[0] == "-c") {
		args = args[2:]
	}
	switch {
	case len(args) == 0:
	case args[0] == "--version":
		return "git version 2.0.0", 0
	case args[0] == "rev-list" && args.has("--count") && h.Count > 0:
		return strconv.Itoa(h.Count), 0
	case h.Commit == "":
	case args[0] == "rev-parse" && args.has("HEAD") && args.has("--short"):
		return short(h, args.value("--short")), 0
	case args[0] == "rev-parse" && args.has("HEAD") && !args.has("--abbrev-ref"):
		return h.Commit, 0
	case args[0] == "describe":
		return describe(h, args)
	case args[0] == "log" || args[0] == "show":
		return format(h, strings.TrimPrefix(cmp.Or(args.value("--format"), args.value("--pretty")), "format:"))
	case strings.HasPrefix(args[0], "diff") && args.has("--quiet") && h.Modified:
		return "", 1
	case args[0] == "status" && args.has("--porcelain") && h.Modified:
		return " M .", 0
	case strings.HasPrefix(args[0], "diff") && args.has("--quiet"), args[0] == "status" && args.has("--porcelain"):
		return "", 0
	}
	return "", unknown
}

func short(h source.History, digits string) string {
	n, _ := strconv.Atoi(cmp.Or(digits, "7"))
	return h.Commit[:min(max(n, 4), len(h.Commit))]
}

func describe(h source.History, args arguments) (text string, status int) {
	digits := args.value("--abbrev")
	matches, _ := filepath.Match(cmp.Or(args.value("--match"), h.Tag), h.Tag)
	switch {
	case h.Tag == "" || !matches || args.has("--exact-match") && h.Distance > 0:
		text = short(h, digits)
		if !args.has("--always") {
			return "", unknown
		}
	case digits == "0" || h.Distance == 0 && !args.has("--long"):
		text = h.Tag
	default:
		text = fmt.Sprintf("%s-%d-g%s", h.Tag, h.Distance, short(h, digits))
	}
	if h.Modified && args.has("--dirty") {
		text += cmp.Or(args.value("--dirty"), "-dirty")
	}
	return text, 0
}

func format(h source.History, layout string) (text string, status int) {
	known := []string{"%H", h.Commit, "%h", short(h, "")}
	if h.Time != 0 {
		at := time.Unix(h.Time, 0).UTC()
		known = append(known, "%ct",
			strconv.FormatInt(h.Time, 10), "%cs", at.Format(time.DateOnly), "%cI", at.Format(time.RFC3339))
	}
	text = strings.NewReplacer(known...).Replace(layout)
	if text == "" || strings.Contains(text, "%") {
		return "", unknown
	}
	return text, 0
}
