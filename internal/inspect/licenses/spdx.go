package licenses

import (
	"regexp"
	"strings"
)

// usualNames gives the SPDX identifiers of the names that packages write in their place.
var usualNames = []struct {
	name *regexp.Regexp
	id   string
}{
	{
		regexp.MustCompile(`(?i)^(the )?apache( software)?( licen[cs]e)?,?[ -]*(version |v)?2(\.0)?( licen[cs]e)?$`),
		"Apache-2.0",
	},
	{regexp.MustCompile(`(?i)^(the )?MIT( licen[cs]e)?$`), "MIT"},
}

// SPDX returns the identifier of a licence that a package names in words. Any other statement stays as it is, unless
// it is a whole licence text.
func SPDX(stated string) string {
	const longestName = 200
	stated = strings.TrimSpace(stated)
	for _, usual := range usualNames {
		if usual.name.MatchString(stated) {
			return usual.id
		}
	}
	if len(stated) > longestName || stated == "UNKNOWN" {
		return ""
	}
	return stated
}

// usualTexts tells licences by a phrase of their text. Of two that share a phrase, the more particular comes first.
var usualTexts = []struct {
	phrase *regexp.Regexp
	id     string
}{
	{regexp.MustCompile(`Apache License\s+Version 2\.0`), "Apache-2.0"},
	{mitLicense, "MIT"},
	{regexp.MustCompile(`free and unencumbered software released into the public domain`), "Unlicense"},
	{regexp.MustCompile(`(?s)Redistribution and use in source and binary forms.*endorse\s+or\s+promote`), "BSD-3-Clause"},
	{regexp.MustCompile(`Redistribution and use in source and binary forms`), "BSD-2-Clause"},
}

// OfText returns the SPDX identifier of the licence that a text starts with, or "" if that is not a usual one.
func OfText(text []byte) string {
	if match := spdxTag.FindSubmatch(text); match != nil {
		return string(match[1])
	}
	// A long licence may go on to quote those of other code.
	const start = 2000
	for _, usual := range usualTexts {
		if usual.phrase.Match(text[:min(len(text), start)]) {
			return usual.id
		}
	}
	return ""
}
