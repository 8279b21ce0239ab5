package cmake

import (
	"fmt"
	"slices"
	"strings"
	"testing"
)

func TestTheLinesThatExplainAFailure(t *testing.T) {
	var many []string
	for i := range 20 {
		many = append(many, fmt.Sprintf("a.c:%d: error: no", i))
	}
	long := "error: " + strings.Repeat("x", 1<<17)
	for _, c := range []struct {
		name, output string
		want         []string
	}{
		{"nothing", "\n \n", nil},
		{"gcc", "[1/2] Building error.c\na.c:1: error: no\n  1 | x\nninja: stopped\n", []string{"a.c:1: error: no"}},
		{"MSVC", "a.c\r\na.c(1): error C2065: no\r\n", []string{"a.c(1): error C2065: no"}},
		{"linker", "a.o: undefined reference to x\ndone", []string{"a.o: undefined reference to x"}},
		{"repeated", "error: no\nerror: no\n", []string{"error: no"}},
		{"many", strings.Join(many, "\n"), many[:maxErrorLines]},
		{"long", long, []string{long[:maxLineLength]}},
		{"no error", "1\n2\n3\n\n4\n5\n6", []string{"3", "4", "5", "6"}},
		{
			"CMake",
			"-- Could not find Git\nCMake Error at a.txt:1:\n  first\n\n  second\n-- Configuring incomplete\n  other\n",
			[]string{"CMake Error at a.txt:1:", "first", "second"},
		},
	} {
		if got := scanOutput(strings.NewReader(c.output), func(string) {}); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}
