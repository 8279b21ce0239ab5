package devicetext

import (
	"strings"
	"testing"
)

func TestOnlyTheBodiesOfDeviceFunctionsMayDifferBetweenTargets(t *testing.T) {
	const around = "# 1 \"a.cu\"\nnamespace n {\nDEVICE int same(int x) { return x; }\n%\n}\nint last;\n"
	const refused = "refused"
	for name, c := range map[string]struct{ base, other, want string }{
		"empty lines and markers": {"int a;\n\n\nint b;", "int a;\n# 9 \"a.cu\"\nint b;", "int a;\n\n\nint b;"},
		"a body": {
			"DEVICE int f() { if (a) { b(); } }", "DEVICE int f() {\n asm(\"{x}\"); }",
			"DEVICE int f() {GUARD if (a) { b(); } }",
		},
		"a kernel's pragma": {
			"KERNEL void k() {\n#pragma unroll 2\nfor (;;); }", "KERNEL void k() {\n#pragma unroll 4\nfor (;;); }",
			"KERNEL void k() {GUARD\n#pragma unroll 2\nfor (;;); }",
		},
		"a constant":             {"const int n = 4;", "const int n = 8;", refused},
		"a function's constant":  {"constexpr DEVICE int n() { return 4; }", "constexpr DEVICE int n() { return 8; }", refused},
		"a deduced type":         {"DEVICE auto n() { return 4; }", "DEVICE auto n() { return 4.0; }", refused},
		"launch bounds":          {"KERNEL void bounds(1) k() {}", "KERNEL void bounds(2) k() {}", refused},
		"a member":               {"struct s { DEVICE int n() { return 4; } };", "struct s { DEVICE int n() { return 8; } };", refused},
		"a table":                {"DEVICE int t[1] = {4};", "DEVICE int t[1] = {8};", refused},
		"a host function":        {"void h() { launch<4>(); }", "void h() { launch<8>(); }", refused},
		"one more function":      {"", "DEVICE int f() { return 1; }", refused},
		"a pragma between":       {"#pragma one", "#pragma other", refused},
		"a member's initialiser": {"DEVICE s::s() : n{4} {}", "DEVICE s::s() : n{8} {}", refused},
	} {
		spell := func(code string) string {
			return strings.NewReplacer(
				"DEVICE",
				"__attribute__((device))",
				"KERNEL",
				"__attribute__((global))",
				"GUARD",
				guard,
			).
				Replace(
					strings.Replace(around, "%", code, 1),
				)
		}
		got, ok := Guard([]byte(spell(c.base)), []byte(spell(c.other)))
		if ok != (c.want != refused) || ok && string(got) != spell(c.want) {
			t.Errorf("%s: got %v and\n%s", name, ok, got)
		}
	}
}
