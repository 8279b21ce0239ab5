package symbols

import (
	"errors"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/release/buildid"
)

// buildID returns the ID that GNU's and LLVM's linkers give an ELF or PE file, as gdb spells it.
func buildID(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if id := buildid.FromLinker(file); id != "" {
		return id, nil
	}
	return "", errors.New("it has no build ID; take --build-id=none out of the link flags, and build again")
}
