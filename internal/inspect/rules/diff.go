package rules

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base"
)

// Compare reports what users lose from one input to the next, given the unfinished report of each.
func (a *Auditor) Compare(oldPath string, before, after *Report) (*Report, error) {
	if len(before.Groups) == 0 {
		return nil, NothingToAudit(
			"%s holds no native library or program that can be read, so there is nothing to compare with", oldPath)
	}
	d := &comparison{before: newComparedInput(before), after: newComparedInput(after)}
	d.compareFiles()
	if !before.indexOnly && !after.indexOnly {
		d.compareGroups(before.Groups, after.Groups)
	}
	// An index also states what no binary shows, such as the driver's version.
	if before.index != nil && after.index != nil {
		d.compareGroups(d.before.stated().Groups, d.after.stated().Groups)
	} else if len(a.policy.Budget) > 0 {
		d.report.Notes = append(d.report.Notes, "the size budget was not checked, as it applies only to two releases")
	}
	d.report.Changes = changesBetween(d.before, d.after)
	d.report.Findings = append(d.report.Findings, a.policy.overBudget(d.report.Changes)...)
	// What cannot be read cannot be compared, and must not pass as unchanged.
	for _, finding := range slices.Concat(before.Findings, after.Findings) {
		if finding.Rule == RuleUnreadableFile {
			d.report.Findings = append(d.report.Findings, finding)
		}
	}
	return a.finish(&d.report), nil
}

// FromIndex returns what [Auditor.Compare] needs of a release, without reading its parts.
func FromIndex(index *bundles.Index) *Report {
	report := &Report{files: map[string][]bundles.File{}, index: index, indexOnly: true}
	for _, bundle := range index.Bundles {
		name := bundle.String()
		report.Groups = append(
			report.Groups,
			Group{Name: name, Platform: string(bundle.Platform), Requires: bundle.Requires},
		)
		for _, part := range index.PartsOf(bundle) {
			report.files[name] = append(report.files[name], part.Files...)
		}
	}
	return report
}

// stated returns the release as its index describes it.
func (s comparedInput) stated() comparedInput { return comparedInput{Report: FromIndex(s.index)} }

type comparison struct {
	before, after comparedInput
	report        Report
}

type comparedInput struct {
	*Report
	// top is the folder that holds all of a foreign archive, which is usually named after its version.
	top string
}

func newComparedInput(report *Report) comparedInput {
	paths := report.files[""]
	if len(paths) == 0 {
		return comparedInput{Report: report}
	}
	top, _, _ := strings.Cut(paths[0].Path, "/")
	if slices.Contains([]string{"lib", "bin", "runtimes"}, top) ||
		slices.ContainsFunc(paths, func(f bundles.File) bool { return !strings.HasPrefix(f.Path, top+"/") }) {
		top = ""
	}
	return comparedInput{report, top}
}

var (
	fileVersion   = regexp.MustCompile(`\.so(\.[0-9]+)+$|(\.[0-9]+)+\.dylib$`)
	folderVersion = regexp.MustCompile(`[0-9]+(\.[0-9]+)+`)
	digits        = regexp.MustCompile(`[0-9]+`)
)

// key is the same for a file in both releases, though versions in its path have moved on.
func (s comparedInput) key(name string) string {
	if s.top != "" {
		name = strings.TrimPrefix(name, s.top+"/")
	}
	base := fileVersion.ReplaceAllStringFunc(path.Base(name), func(version string) string {
		return digits.ReplaceAllString(version, "#")
	})
	return path.Join(folderVersion.ReplaceAllString(path.Dir(name), "#"), base)
}

func (d *comparison) flag(rule, bundle, file, name, format string, args ...any) *Finding {
	finding := Finding{Rule: rule, Severity: Error, File: file, Name: name, Message: fmt.Sprintf(format, args...)}
	if bundle != "" && d.before.files[bundle] != nil {
		finding.Bundles = []string{bundle}
	}
	d.report.Findings = append(d.report.Findings, finding)
	return &d.report.Findings[len(d.report.Findings)-1]
}

func (d *comparison) compareFiles() {
	for _, bundle := range slices.Sorted(maps.Keys(d.before.files)) {
		if bundle != "" && d.after.files[bundle] == nil {
			d.flag(RuleBundleLost, bundle, "", bundle, "The bundle %s is gone.", bundle)
			continue
		}
		kept := map[string]bool{}
		for _, file := range d.after.files[bundle] {
			kept[d.after.key(file.Path)] = true
			kept[file.Path] = true
		}
		for _, file := range d.before.files[bundle] {
			name := file.Path
			if !kept[d.before.key(name)] && !kept[name] {
				finding := d.flag(RuleFileLost, bundle, name, path.Base(name), "%s is gone.", name)
				finding.Cause = name
			}
		}
	}
}

func (d *comparison) compareGroups(before, after []Group) {
	for _, old := range before {
		i := slices.IndexFunc(after, func(g Group) bool {
			return g.Platform == old.Platform &&
				(g.Name == old.Name || d.after.key(g.Name+"/_") == d.before.key(old.Name+"/_"))
		})
		if i < 0 {
			// Files of the same names may now be for another platform.
			if !slices.ContainsFunc(after, func(g Group) bool { return g.Platform == old.Platform }) &&
				d.before.files[old.Name] == nil {
				d.flag(RuleBundleLost, "", "", old.Platform, "Nothing for %s is left.", old.Platform)
			}
			continue
		}
		current := after[i]
		for _, need := range current.Requires {
			d.compareFloor(current, requirement(old.Requires, need.Type), need)
		}
		targets := requirement(current.Requires, bundles.RequireGPUTargets).Targets
		for _, target := range requirement(old.Requires, bundles.RequireGPUTargets).Targets {
			if !slices.Contains(targetNames(targets), target.Name) {
				finding := d.flag(RuleGPUTargetDropped, current.Name, current.Name, target.Name,
					"%s no longer has code for %s; it has %s.",
					current.title(), target.Name, cmp.Or(strings.Join(targetNames(targets), " "), "no GPU code"))
				finding.Cause = current.Name
			}
		}
	}
}

func (d *comparison) compareFloor(group Group, old, need bundles.Requirement) {
	if base.CompareVersions(need.Min, old.Min) > 0 {
		finding := d.flag(RuleFloorRaised, group.Name, group.Name, string(need.Type),
			"%s needs %s %s, and needed %s before.", group.title(), need.Type, need.Min, cmp.Or(old.Min, "none"))
		finding.Cause = string(need.Type) + need.Min
	}
	for _, name := range need.Names {
		if !slices.Contains(old.Names, name) {
			finding := d.flag(RuleFloorRaised, group.Name, group.Name, name,
				"%s needs %s of the host, and did not before.", group.title(), name)
			finding.Cause = group.Name + string(need.Type)
		}
	}
}
