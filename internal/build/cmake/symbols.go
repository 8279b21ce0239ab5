package cmake

import (
	"context"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/config"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

// symbolsHook decides how much a link keeps. Function names need no compile flag, and lines hold no flag of a level's.
func (t *Tree) symbolsHook() string {
	switch {
	case t.Compiler.Objcopy == "":
		return ""
	case t.config.Symbols == config.LineSymbols:
		return `add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-g1;-gno-record-gcc-switches>")` + "\n"
	default:
		return "add_link_options(LINKER:--strip-debug)\n"
	}
}

// SymbolsPath returns where the symbols of one of the part's files lie in the cache, or "" if it has none.
func (o *Output) SymbolsPath(file string) string {
	if o.Entry.Files[entryName(file)+release.DebugSuffix] == "" {
		return ""
	}
	return o.Path(file) + release.DebugSuffix
}

// copyMade copies a file that the tree made into dir. A binary is stripped, and its symbols lie beside it.
func (t *Tree) copyMade(ctx context.Context, dir string, file File) error {
	made := filepath.Join(t.outputDir(), file.Path)
	copied := filepath.Join(dir, file.Path)
	if t.Compiler.Objcopy == "" || file.Role == bundles.RoleDev {
		return fsutil.Copy(copied, made)
	}
	for _, args := range [][]string{{"--only-keep-debug", made, copied + release.DebugSuffix}, {"--strip-all", made, copied}} {
		// Without --preserve-dates, a PE file's header gets the time of day.
		cmd := proc.Command(ctx, t.Compiler.Objcopy, append([]string{"--preserve-dates"}, args...)...)
		if _, err := proc.Output(ctx, cmd); err != nil {
			return err
		}
	}
	return nil
}
