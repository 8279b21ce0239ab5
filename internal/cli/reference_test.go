package cli

import (
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/ggmlpack/ggmlpack/internal/base/limits"
	"github.com/ggmlpack/ggmlpack/internal/config/yamlfile"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

const regenerate = "go test ./internal/cli -run Reference -update"

var update = flag.Bool("update", false, "rewrite docs/reference.md")

func TestTheReferenceIsCurrent(t *testing.T) {
	const name = "docs/reference.md"
	var page strings.Builder
	fmt.Fprintf(&page, "<!-- Written by `%s`. Do not edit. -->\n\n", regenerate)
	page.WriteString("# Reference\n\n[Commands](#commands), [variables](#variables) and [limits](#limits).\n")
	writeCommands(&page, newRoot(newApp(io.Discard, io.Discard)))
	writeVariables(&page)
	writeLimits(&page)
	if *update {
		testkit.Write(t, testkit.Root(), map[string]string{name: page.String()})
	}
	stored, err := os.ReadFile(filepath.Join(testkit.Root(), name))
	if err != nil || strings.ReplaceAll(string(stored), "\r\n", "\n") != page.String() {
		t.Errorf("%s is stale; run `%s` and commit the result", name, regenerate)
	}
}

func writeCommands(page io.Writer, root *cobra.Command) {
	fmt.Fprint(page, "\n## Commands\n\nEvery command takes `--help`, and [`--json`](scripting.md#json).\n\n")
	fmt.Fprint(page, "| Group | Command | Job |\n|---|---|---|\n")
	var commands []*cobra.Command
	for _, group := range root.Groups() {
		for _, cmd := range commandsOf(root, group.ID) {
			name := strings.TrimPrefix(cmd.CommandPath(), "ggmlpack ")
			fmt.Fprintf(page, "| %s | [`%s`](#%s) | %s |\n", group.ID, name, strings.ReplaceAll(name, " ", "-"), cmd.Short)
			commands = append(commands, cmd)
		}
	}
	for _, cmd := range commands {
		fmt.Fprintf(page, "\n### %s\n\n```text\n%s\n", strings.TrimPrefix(cmd.CommandPath(), "ggmlpack "), cmd.UseLine())
		for _, section := range []string{cmd.Long, cmd.Example, cmd.LocalFlags().FlagUsagesWrapped(120)} {
			if section != "" {
				fmt.Fprintf(page, "\n%s\n", strings.TrimRight(section, "\n"))
			}
		}
		fmt.Fprint(page, "```\n")
	}
}

// commandsOf lists a group's commands. One that only holds others, such as cache, gives way to those.
func commandsOf(root *cobra.Command, group string) []*cobra.Command {
	var commands []*cobra.Command
	for _, cmd := range root.Commands() {
		switch {
		case cmd.GroupID != group:
		case cmd.HasSubCommands():
			commands = append(commands, cmd.Commands()...)
		default:
			commands = append(commands, cmd)
		}
	}
	return commands
}

func writeLimits(page io.Writer) {
	fmt.Fprint(page, "\n## Limits\n\nAn input past its limit is refused, with a message that names the limit. ")
	fmt.Fprint(page, "Archives and binaries have\n[limits of their own](audit.md#limits).\n\n| Of | Limit |\n|---|---|\n")
	for _, limit := range limits.All() {
		fmt.Fprintf(page, "| %s | %s |\n", limit.Of, limit.Size())
	}
	fmt.Fprintf(page, "| the nesting of lists and maps in YAML | %d levels |\n", yamlfile.MaxDepth)
	fmt.Fprintf(page, "| the values of a YAML file, with those that aliases repeat | %d |\n", yamlfile.MaxValues)
	fmt.Fprintf(page, "| the keys of one map in YAML | %d |\n", yamlfile.MaxKeys)
	fmt.Fprintf(page, "| a key in YAML | %d bytes |\n", yamlfile.MaxKeyLength)
}
