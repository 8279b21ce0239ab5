package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"
)

// longDashes are what word processors and web pages make of a flag's dashes.
const longDashes = "‐‑–—−"

// StartsWithDash reports whether a word looks like a flag. A lone dash stands for a stream.
func StartsWithDash(word string) bool {
	return word != "-" && strings.IndexAny(word, "-"+longDashes) == 0
}

// checkMisplacedFlags refuses a flag that would be taken for a value or an argument, as in `--out --dry-run`.
// args is the whole command line.
func checkMisplacedFlags(cmd *cobra.Command, args []string) error {
	args = beforeDoubleDash(args)
	for i, word := range args {
		if strings.IndexAny(word, longDashes) == 0 {
			return fmt.Errorf("%s starts with a long dash; type a flag with plain ones, or write ./%[1]s for a path", word)
		}
		name, isFlag := strings.CutPrefix(word, "--")
		flag := cmd.Flag(name)
		takesValue := isFlag && flag != nil && flag.NoOptDefVal == ""
		if takesValue && i+1 < len(args) && isMeantAsFlag(cmd, args[i+1]) {
			return fmt.Errorf("%s needs a value, and %s follows it; write %[1]s=%[2]s if that is the value", word, args[i+1])
		}
	}
	return nil
}

// isMeantAsFlag lets values such as -1 and -DNAME pass.
func isMeantAsFlag(cmd *cobra.Command, word string) bool {
	name, dashed := strings.CutPrefix(word, "-")
	switch {
	case !dashed || name == "":
		return false
	case len(name) == 1:
		return cmd.Flags().ShorthandLookup(name) != nil
	}
	return name[0] == '-' || name[0] >= 'a' && name[0] <= 'z'
}

// beforeDoubleDash returns the words that are ggmlpack's own, without those of a program that it runs.
func beforeDoubleDash(args []string) []string {
	if end := slices.Index(args, "--"); end >= 0 {
		return args[:end]
	}
	return args
}
