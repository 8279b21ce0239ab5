package plan

import (
	"cmp"
	"regexp"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/source"
)

// identity is what a release says of itself, and what the project's build is told of its history.
type identity struct {
	head    bundles.Index
	history source.History
}

// buildNumber matches llama.cpp's tags, whose number is the count of its commits.
var buildNumber = regexp.MustCompile(`^b(\d{1,9})$`)

func identify(cfg *config.Config, tree *source.Tree) (id identity, err error) {
	id.head = bundles.Index{
		Name: cfg.Name,
		GGML: bundles.Source{Version: tree.Version, Commit: tree.Commit, SHA256: tree.SHA256},
	}
	id.history = tree.History
	stated := cfg.Project.Stated
	if !strings.HasPrefix(id.history.Commit, stated.Commit) {
		id.history = source.History{Commit: stated.Commit}
	}
	if id.history.Count == 0 {
		id.history.Count = cmp.Or(numberIn(id.history.Tag, id.history.Distance), numberIn(cfg.Version, 0))
	}
	if len(cfg.Project.Targets()) > 0 && tree.GGMLDir != "." {
		declared, err := tree.Project()
		if err != nil {
			return id, err
		}
		id.head.Project = bundles.Project{Name: cmp.Or(stated.Name, declared.Name, cfg.Name), Version: stated.Version}
		for _, version := range []string{declared.Version, tagVersion(id.history)} {
			if id.head.Project.Version == "" && config.CheckVersion(version) == nil {
				id.head.Project.Version = version
			}
		}
		if !id.history.Modified || stated.Commit != "" {
			id.head.Project.Commit = id.history.Commit
		}
	}
	id.head.Version, err = id.version(cmp.Or(cfg.Version, "{version}"))
	return id, err
}

func numberIn(tag string, distance int) int {
	match := buildNumber.FindStringSubmatch(tag)
	if match == nil {
		return 0
	}
	number, _ := strconv.Atoi(match[1])
	return number + distance
}

var prefixedVersion = regexp.MustCompile(`^v(\d)`)

func tagVersion(history source.History) string {
	if history.Distance > 0 {
		return ""
	}
	return prefixedVersion.ReplaceAllString(history.Tag, "$1")
}

// version fills in the placeholders of the release's version.
func (id identity) version(form string) (version string, err error) {
	values := map[string]string{
		"{version}": cmp.Or(id.head.Project.Version, id.head.GGML.Version),
		"{commit}":  id.history.Commit[:min(7, len(id.history.Commit))],
	}
	if id.history.Count > 0 {
		values["{build}"] = strconv.Itoa(id.history.Count)
	}
	version = config.VersionPlaceholder.ReplaceAllStringFunc(form, func(name string) string {
		if values[name] == "" {
			err = fault.Inputf(
				"the version %q needs the project's git history, which this source lacks; build a full clone, or give --version",
				form,
			)
		}
		return values[name]
	})
	return version, err
}
