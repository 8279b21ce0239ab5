package rules

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base"
	"github.com/ggmlpack/ggmlpack/internal/config/yamlfile"
)

// policy is a policy file.
type policy struct {
	Format   int               `yaml:"format" newest:"1"`
	Baseline []baselineSetting `yaml:"baseline" split:","`
	Accept   []acceptance      `yaml:"accept"`
	Budget   []budget          `yaml:"budget"`
}

// acceptance accepts the findings of a rule that match all of its other keys. Each is a list of globs.
type acceptance struct {
	yamlfile.Position
	Rule   ruleName `yaml:"rule" required:"true"`
	Name   []glob   `yaml:"name"`
	File   []glob   `yaml:"file"`
	Bundle []glob   `yaml:"bundle" split:","`
	Reason string   `yaml:"reason" required:"true"`
}

type (
	ruleName        string
	glob            string
	baselineSetting string
)

func (r *ruleName) UnmarshalText(text []byte) error {
	spellings := strings.NewReplacer("_", "-", " ", "-", "licence", "license")
	name := spellings.Replace(strings.ToLower(strings.TrimSpace(string(text))))
	if !slices.Contains(ruleNames, name) {
		return fmt.Errorf("unknown rule %q; did you mean %q?", text, base.Nearest(name, ruleNames))
	}
	*r = ruleName(name)
	return nil
}

func (g *glob) UnmarshalText(text []byte) error {
	*g = glob(plainPath(strings.TrimSpace(string(text))))
	if _, err := path.Match(string(*g), ""); errors.Is(err, path.ErrBadPattern) {
		return fmt.Errorf("%q is a broken glob; close each [ with ]", text)
	}
	return nil
}

func (b *baselineSetting) UnmarshalText(text []byte) error {
	*b = baselineSetting(text)
	_, err := parseBaseline([]string{string(text)})
	return err
}

func plainPath(text string) string {
	return strings.TrimPrefix(strings.ToLower(strings.ReplaceAll(text, `\`, "/")), "./")
}

func readPolicy(name string) (policy, error) {
	var p policy
	if name == "" {
		return p, nil
	}
	err := yamlfile.Read(name, &p)
	return p, err
}

func (p policy) baselineSettings() []string {
	var settings []string
	for _, setting := range p.Baseline {
		settings = append(settings, string(setting))
	}
	return settings
}

// matches reports whether there are no globs, or one covers the text or what follows one of its slashes.
func matches(globs []glob, text string) bool {
	return len(globs) == 0 || slices.ContainsFunc(globs, func(g glob) bool {
		for rest, more := plainPath(text), true; more; _, rest, more = strings.Cut(rest, "/") {
			if ok, _ := path.Match(string(g), rest); ok || string(g) == rest {
				return true
			}
		}
		return false
	})
}

// split returns the share of a finding that is accepted and the share that remains. Either may be nil.
func (a acceptance) split(finding Finding) (accepted, remains *Finding) {
	if string(a.Rule) != finding.Rule || !matches(a.Name, finding.Name) || !matches(a.File, finding.File) {
		return nil, &finding
	}
	covered := finding
	covered.Reason = strings.TrimSpace(a.Reason)
	covered.Bundles = nil
	var rest []string
	for _, bundle := range finding.Bundles {
		if matchesBundle(a.Bundle, bundle) {
			covered.Bundles = append(covered.Bundles, bundle)
		} else {
			rest = append(rest, bundle)
		}
	}
	switch {
	case len(a.Bundle) > 0 && len(covered.Bundles) == 0:
		return nil, &finding
	case len(rest) == 0:
		return &covered, nil
	}
	finding.Bundles = rest
	return &covered, &finding
}

func (p policy) apply(report *Report) {
	for _, a := range p.Accept {
		remaining := []Finding{}
		before := len(report.Accepted)
		for _, finding := range report.Findings {
			accepted, remains := a.split(finding)
			if accepted != nil {
				report.Accepted = append(report.Accepted, *accepted)
			}
			if remains != nil {
				remaining = append(remaining, *remains)
			}
		}
		report.Findings = remaining
		if len(report.Accepted) == before {
			report.Notes = append(report.Notes,
				fmt.Sprintf("%s accepts a %s finding that did not come up", a.Where(), a.Rule))
		}
	}
}
