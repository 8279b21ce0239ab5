package audit

import "github.com/ggmlpack/ggmlpack/internal/inspect/rules"

// The exported types are promised for good, so they are kept apart from those that the rules work with.

func each[From, To any](list []From, convert func(From) To) []To {
	if list == nil {
		return nil
	}
	converted := make([]To, len(list))
	for i, item := range list {
		converted[i] = convert(item)
	}
	return converted
}

func export(r *rules.Report, err error) (*Report, error) {
	if err != nil {
		return nil, err
	}
	return &Report{
		each(r.Findings, exportFinding),
		each(r.Accepted, exportFinding),
		each(r.Groups, exportGroup),
		r.Notes,
		each(r.Changes, func(c rules.Change) Change { return Change(c) }),
	}, nil
}

func exportFinding(f rules.Finding) Finding {
	return Finding{f.Rule, Severity(f.Severity), f.File, f.Name, f.Message, f.Bundles, f.Reason, f.Cause}
}

func exportGroup(g rules.Group) Group {
	return Group{g.Name, g.Platform, g.Requires, each(g.Binaries, func(b rules.Binary) Binary {
		return Binary{b.Path, each(b.Imports, func(i rules.Import) Import { return Import(i) })}
	})}
}

func (r *Report) internal() *rules.Report {
	return &rules.Report{
		Findings: each(r.Findings, Finding.internal),
		Accepted: each(r.Accepted, Finding.internal),
		Groups:   each(r.Groups, Group.internal),
		Notes:    r.Notes,
		Changes:  each(r.Changes, func(c Change) rules.Change { return rules.Change(c) }),
	}
}

func (f Finding) internal() rules.Finding {
	return rules.Finding{
		Rule:     f.Rule,
		Severity: rules.Severity(f.Severity),
		File:     f.File,
		Name:     f.Name,
		Message:  f.Message,
		Bundles:  f.Bundles,
		Reason:   f.Reason,
		Cause:    f.cause,
	}
}

func (g Group) internal() rules.Group {
	return rules.Group{
		Name:     g.Name,
		Platform: g.Platform,
		Requires: g.Requires,
		Binaries: each(g.Binaries, func(b Binary) rules.Binary {
			return rules.Binary{
				Path:    b.Path,
				Imports: each(b.Imports, func(i Import) rules.Import { return rules.Import(i) }),
			}
		}),
	}
}
