package licenses_test

import (
	"path/filepath"
	"slices"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestTextsAreKnownByNameAndCodeIsNot(t *testing.T) {
	for name, want := range map[string]bool{
		"LICENSE": true, "Licence.txt": true, "COPYING3": true, "THIRD-PARTY-PROGRAMS": true, "credist.txt": true, "licenses/gcc/GPL-3.0": true,
		"liblicense.so.1": false, "eula.dll": false, "license_check.h": false, "._LICENSE": false, "README": false,
	} {
		if licenses.Named(name) != want {
			t.Errorf("Named(%q) is not %t", name, want)
		}
	}
}

func TestNoticesAreFoundWhereverTheyStand(t *testing.T) {
	code := "// SPDX-FileCopyrightText: Copyright 2025-2026 Acme Limited <law@example.com>\r\n// SPDX-License-Identifier: Apache-2.0 WITH LLVM-exception\r\n\r\n" +
		"/*\n * Copyright (c) 2020, 2021 Widgets Inc. All rights reserved.\n */\n" +
		"// Print the copyright notice.\nint copyright;\n" +
		"    // From a paper.\n    // MIT licensed. Copyright (c) 2023 The Rope Project.\nint rope;\n"
	want := []licenses.Notice{
		{
			Text:    "SPDX-FileCopyrightText: Copyright 2025-2026 Acme Limited <law@example.com>\nSPDX-License-Identifier: Apache-2.0 WITH LLVM-exception",
			Holder:  "Acme Limited",
			License: "Apache-2.0 WITH LLVM-exception",
		},
		{Text: "Copyright (c) 2020, 2021 Widgets Inc. All rights reserved.", Holder: "Widgets Inc"},
		{
			Text:    "From a paper.\nMIT licensed. Copyright (c) 2023 The Rope Project.",
			Holder:  "The Rope Project",
			License: "MIT",
		},
	}
	if got := licenses.InSource([]byte(code + code)); !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestAFullTextIsToldFromAMention(t *testing.T) {
	const whole = "GNU GENERAL PUBLIC LICENSE\n  Version 3, 29 June 2007\n...\nEND OF TERMS AND CONDITIONS\n"
	dir := testkit.Write(
		t,
		t.TempDir(),
		map[string]string{
			"a": "See the GNU GENERAL PUBLIC LICENSE Version 3, 29 June 2007",
			"b": "Other terms.\n" + whole,
			"c": whole,
		},
	)
	files, _ := filepath.Glob(filepath.Join(dir, "*"))
	terms := licenses.TermsOf("GPL-3.0-only WITH GCC-exception-3.1")
	if len(terms) != 2 || string(terms[0].Find(files)) != whole || terms[1].Find(files) != nil {
		t.Errorf("terms %v", terms)
	}
	if terms := licenses.TermsOf("MIT AND LGPL-3.0-only"); len(terms) != 0 {
		t.Errorf("terms %v", terms)
	}
}
