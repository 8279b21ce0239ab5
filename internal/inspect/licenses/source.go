package licenses

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

// Notice is a comment in which a source file states a copyright or a licence.
type Notice struct {
	// Text is the comment without its markers.
	Text string
	// Holder owns the copyright, and License is an SPDX expression. Either may be empty.
	Holder, License string
}

var (
	comment       = regexp.MustCompile(`(?m)(?:^[ \t]*//.*\n?)+|^[ \t]*/\*(?s:.*?)\*/`)
	commentMarker = regexp.MustCompile(`(?m)^[ \t]*(?://+|/\*+|\*+/|\*+) ?|[ \t]*\*+/[ \t]*$|\r`)
	copyright     = regexp.MustCompile(
		`(?im)\bcopyright:?(?: +(?:\(c\)|©))?(?:[ ,]+\d{4}(?: ?[-–] ?(?:\d{2,4}|present))?)+[ ,]+(?:by )?([^<\n]+)`,
	)
	spdxTag       = regexp.MustCompile(`SPDX-License-Identifier:[ \t]*(.*\S)`)
	mitLicense    = regexp.MustCompile(`(?i)\bMIT licen[cs]e|Permission is hereby granted, free of charge`)
	mentionsTerms = regexp.MustCompile(`[Cc]opyright|COPYRIGHT|SPDX-License`)
)

// InSource returns the distinct notices in the comments of a file in C's syntax, wherever they stand.
func InSource(code []byte) []Notice {
	if !mentionsTerms.Match(code) {
		return nil
	}
	var notices []Notice
	for _, block := range comment.FindAll(code, -1) {
		notice := Notice{Text: strings.TrimSpace(string(commentMarker.ReplaceAll(block, nil)))}
		if match := copyright.FindStringSubmatch(notice.Text); match != nil {
			holder, _, _ := strings.Cut(match[1], "All rights reserved")
			notice.Holder = strings.TrimRight(holder, " \t.,")
		}
		if match := spdxTag.FindStringSubmatch(notice.Text); match != nil {
			notice.License = match[1]
		} else if notice.Holder != "" && mitLicense.MatchString(notice.Text) {
			notice.License = "MIT"
		}
		if cmp.Or(notice.Holder, notice.License) != "" && !slices.Contains(notices, notice) {
			notices = append(notices, notice)
		}
	}
	return notices
}
