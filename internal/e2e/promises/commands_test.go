package promises

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

var (
	commandList = regexp.MustCompile(`(?m)^\w[\w ,]* [Cc]ommands:\n((?:  .*\n)+)`)
	listedName  = regexp.MustCompile(`(?m)^  (\S+)`)
	flagLine    = regexp.MustCompile(`(?m)^ +(?:(-\w), )?(--[\w-]+)( \S+)?  .*?( \(default [^)]*\))?$`)
	mageUsage   = regexp.MustCompile(`(?m)^\tmage \S+((?: <\w+>)*)`)
	mageFlag    = regexp.MustCompile(`-\w+=<[\w.]+>`)
)

func TestCommandsAndFlags(t *testing.T) {
	wantAllReleased(t, "commands.txt", commandLines(t, nil))
}

// commandLines lists a command, each spelling of its flags with any value and default, and the commands below it.
func commandLines(t *testing.T, words []string) []string {
	help := testkit.Ggmlpack(t, append(slices.Clone(words), "--help")...).Want(t, 0).Stdout
	command := strings.TrimSpace("ggmlpack " + strings.Join(words, " "))
	lines := []string{command}
	for _, match := range flagLine.FindAllStringSubmatch(help, -1) {
		short := match[1]
		long := match[2]
		value := match[3]
		fallback := match[4]
		if value != "" {
			value = " VALUE"
		}
		lines = append(lines, command+" "+long+value, command+" "+long+value+fallback)
		if short != "" {
			lines = append(lines, command+" "+short+" for "+long)
		}
	}
	for _, list := range commandList.FindAllStringSubmatch(help, -1) {
		for _, name := range listedName.FindAllStringSubmatch(list[1], -1) {
			lines = append(lines, commandLines(t, append(slices.Clone(words), name[1]))...)
		}
	}
	return lines
}

// Mage's flags are the names of Go parameters, which apidiff does not compare.
func TestMageTargets(t *testing.T) {
	testkit.Slow(t)
	mage := filepath.Join(t.TempDir(), "mage")
	output := func(program string, args ...string) string {
		cmd := exec.CommandContext(t.Context(), program, args...)
		cmd.Dir = testkit.Root()
		return testkit.Exec(t, cmd).Want(t, 0).Stdout
	}
	// Mage writes a file beside the magefile, so each test that compiles one needs a folder of its own.
	dir := testkit.Module(t, testkit.Write(t, t.TempDir(), map[string]string{
		"magefile.go": "//go:build mage\n\npackage main\n\nimport (\n\t//mage:import\n\t_ \"" + module + "/targets\"\n)\n",
	}))
	output("go", "tool", "mage", "-d", dir, "-compile", mage)
	var lines []string
	for _, target := range listedName.FindAllStringSubmatch(output(mage, "-l"), -1) {
		help := output(mage, "-h", target[1])
		lines = append(lines,
			target[1]+strings.Repeat(" ARGUMENT", strings.Count(mageUsage.FindStringSubmatch(help)[1], "<")))
		for _, flag := range mageFlag.FindAllString(help, -1) {
			lines = append(lines, target[1]+" "+flag)
		}
	}
	wantAllReleased(t, "mage.txt", lines)
}
