package choose

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/Masterminds/semver/v3"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fault"
)

// The errors for a release that is not what the caller requires.
var (
	ErrWrongGGML    = errors.New("not the required ggml")
	ErrWrongProject = errors.New("not the required project")
)

// Required says which source a release must be built from. What is empty matches anything.
type Required struct {
	// Versions is a range of ggml's versions, and Commit the start of its commit.
	Versions string
	Commit   string
	Project  bundles.Project
}

// Check returns an error unless the release is as required.
func (r Required) Check(index *bundles.Index) error {
	return cmp.Or(r.checkVersion(index.GGML), r.checkCommit(index.GGML), r.checkProject(index.Project))
}

func (r Required) checkVersion(source bundles.Source) error {
	if r.Versions == "" {
		return nil
	}
	if _, err := semver.NewConstraint(r.Versions); err != nil {
		return fault.Inputf("%q is not a range of versions; write it as 1.1.1, ^1.1 or \">=0.24, <2\"", r.Versions)
	}
	if inRange(source.Version, r.Versions) {
		return nil
	}
	err := fmt.Errorf("the release holds ggml %s, but %s is required; use another release", source.Version, r.Versions)
	return fault.Mark(err, ErrWrongGGML)
}

func (r Required) checkCommit(source bundles.Source) error {
	commit, err := parseCommit(r.Commit)
	if err != nil || strings.HasPrefix(source.Commit, commit) {
		return err
	}
	err = fmt.Errorf("the release holds ggml at commit %s, but %s is required; use another release",
		cmp.Or(source.Commit, "unknown"), commit)
	return fault.Mark(err, ErrWrongGGML)
}

func (r Required) checkProject(have bundles.Project) error {
	want := r.Project
	commit, err := parseCommit(want.Commit)
	if err != nil {
		return err
	}
	sameName := want.Name == "" || strings.EqualFold(want.Name, have.Name)
	sameVersion := want.Version == "" || want.Version == have.Version || inRange(have.Version, want.Version)
	// A release may know only the first digits too.
	sameCommit := strings.HasPrefix(have.Commit, commit) || have.Commit != "" && strings.HasPrefix(commit, have.Commit)
	if sameName && sameVersion && sameCommit {
		return nil
	}
	holds := "names no project"
	if have.Name != "" {
		holds = "holds " + have.String()
	}
	want.Name = cmp.Or(want.Name, have.Name, "a project")
	err = fmt.Errorf("the release %s, but %s is required; use another release", holds, want)
	return fault.Mark(err, ErrWrongProject)
}

func parseCommit(text string) (string, error) {
	commit := strings.ToLower(strings.TrimSpace(text))
	if commit != "" && len(commit) < 7 {
		return "", fault.Inputf("commit %q is too short; give at least seven digits", text)
	}
	return commit, nil
}

func inRange(version, versions string) bool {
	allowed, err := semver.NewConstraint(versions)
	if err != nil {
		return false
	}
	parsed, err := semver.NewVersion(version)
	return err == nil && allowed.Check(parsed)
}
