package shareobj

import (
	"context"
	"slices"
	"strings"
)

// compilation is a compile command taken apart.
type compilation struct {
	// flags are the compiler, its options and the source file.
	flags []string
	// dependencyFlags make the compiler write the list of headers that Ninja reads.
	dependencyFlags []string
	object          string
}

func parse(args []string) (c compilation, understood bool) {
	for i := 0; i < len(args); i++ {
		switch arg := args[i]; {
		case arg == "-c":
			understood = true
		case arg == "-MD":
			c.dependencyFlags = append(c.dependencyFlags, arg)
		case (arg == "-MT" || arg == "-MF") && i+1 < len(args):
			i++
			c.dependencyFlags = append(c.dependencyFlags, arg, args[i])
		case arg == "-o" && i+1 < len(args):
			i++
			c.object = args[i]
		default:
			c.flags = append(c.flags, arg)
		}
	}
	return c, understood && c.object != ""
}

// reduce returns the flags without the extensions that the file does not ask about, and its text under them.
func (c compilation) reduce(ctx context.Context, texts textCache) ([]string, preprocessed, error) {
	flags := c.flags
	text, err := preprocess(ctx, slices.Concat(flags, c.dependencyFlags))
	if err != nil {
		return nil, text, err
	}
	// Most files ask about none, which the first try settles.
	for _, group := range slices.Concat([][]string{slices.Concat(optional...)}, optional) {
		fewer := slices.DeleteFunc(slices.Clone(flags), func(flag string) bool { return slices.Contains(group, flag) })
		if len(fewer) == len(flags) {
			continue
		}
		// Without CMake's name for the module too, many levels try the very same command.
		fewer = slices.DeleteFunc(fewer, namesModule)
		if other, err := texts.preprocess(ctx, fewer); err == nil && other.own == text.own {
			flags = fewer
			text = other
		}
	}
	return flags, text, nil
}

func namesModule(flag string) bool {
	return strings.HasPrefix(flag, "-D") && strings.HasSuffix(flag, "_EXPORTS")
}
