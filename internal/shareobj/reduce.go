package shareobj

import (
	"bytes"
	"context"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/fsutil"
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
func (c compilation) reduce(ctx context.Context) ([]string, preprocessed, error) {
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
		if other, err := preprocess(ctx, fewer); err == nil && other.own == text.own {
			flags, text = fewer, other
		}
	}
	return flags, text, nil
}

// preprocessed holds hashes of a file's text: all of it, and what does not come from the compiler's own headers,
// which change with every flag.
type preprocessed struct{ whole, own string }

func preprocess(ctx context.Context, flags []string) (preprocessed, error) {
	output, err := command(ctx, "", slices.Concat(flags, []string{"-E"})).Output()
	whole, own := fsutil.NewHasher(), fsutil.NewHasher()
	system, inSystem := map[string]bool{}, false
	for line := range bytes.Lines(output) {
		// A marker is: # LINE "FILE" FLAGS, where 1 enters the file and 3 says that it is a system header.
		if open, end := bytes.IndexByte(line, '"'), bytes.LastIndexByte(line, '"'); bytes.HasPrefix(line, []byte("# ")) && open < end {
			file := string(line[open:end])
			if strings.HasPrefix(string(line[end+1:]), " 1 3") {
				system[file] = true
			}
			inSystem = system[file]
			continue
		}
		if len(bytes.TrimSpace(line)) == 0 {
			continue
		}
		_, _ = whole.Write(line)
		if !inSystem {
			_, _ = own.Write(line)
		}
	}
	return preprocessed{whole: whole.SHA256(), own: own.SHA256()}, err
}
