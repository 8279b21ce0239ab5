package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"
)

// flagValues gives the value of a flag, or "" if it is left at its default.
type flagValues func(name string) string

// idleFlags lists the flags that do nothing in some uses of a command. Where the user would get something else than
// was asked for, the command refuses. Where the result is the same, it warns.
var idleFlags = []struct {
	command, refused, warned, when string
	applies                        func(flagValues) bool
}{
	{"check", "runner sysroot", "", "without --platform", func(v flagValues) bool { return v("platform") == "" }},
	{
		"check",
		"require-gpu",
		"all prefer allow-software without min-memory",
		"with --platform",
		func(v flagValues) bool { return v("platform") != "" },
	},
	{
		"install",
		"require-gpu",
		"prefer allow-software min-memory",
		"with --all or --platform, which ask no machine",
		func(v flagValues) bool { return v("all")+v("platform") != "" },
	},
	{
		"install",
		"require-gpu host variant",
		"prefer allow-software min-memory",
		"with --layout llamasharp",
		func(v flagValues) bool { return strings.EqualFold(v("layout"), "llamasharp") },
	},
	{
		"build",
		"",
		"explain cache-from",
		"with --verify, which compiles everything",
		func(v flagValues) bool { return v("verify") != "" },
	},
	{"doctor", "", "source ggml", "on the tools that are needed", func(flagValues) bool { return true }},
}

func (a *app) checkIdleFlags(cmd *cobra.Command) error {
	value := func(name string) string {
		if flag := cmd.Flag(name); flag.Value.String() != flag.DefValue {
			return flag.Value.String()
		}
		return ""
	}
	for _, idle := range idleFlags {
		if idle.command != cmd.Name() || !idle.applies(value) {
			continue
		}
		for name := range strings.FieldsSeq(idle.refused) {
			if value(name) != "" {
				return fmt.Errorf("--%s has no effect %s", name, idle.when)
			}
		}
		for name := range strings.FieldsSeq(idle.warned) {
			if value(name) != "" {
				a.progress.Printf("warning: --%s has no effect %s", name, idle.when)
			}
		}
	}
	return nil
}
