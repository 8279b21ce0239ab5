package shareobj

import (
	"bytes"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
)

// preprocessed holds hashes of a file's text: all of it, and what does not come from the compiler's own headers,
// which change with every flag. placed is all of it with the file and line of each piece.
type preprocessed struct{ whole, own, placed string }

func preprocess(ctx context.Context, flags []string) (preprocessed, error) {
	output, err := command(ctx, "", slices.Concat(flags, []string{"-E"})).Output()
	whole := fsutil.NewHasher()
	placed := fsutil.NewHasher()
	own := fsutil.NewHasher()
	system := map[string]bool{}
	inSystem := false
	for line := range bytes.Lines(output) {
		// A marker is: # LINE "FILE" FLAGS, where 1 enters the file and 3 says that it is a system header.
		open := bytes.IndexByte(line, '"')
		end := bytes.LastIndexByte(line, '"')
		_, _ = placed.Write(line)
		if bytes.HasPrefix(line, []byte("# ")) && open < end {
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
	return preprocessed{whole: whole.SHA256(), own: own.SHA256(), placed: placed.SHA256()}, err
}

// textCache is a folder of results by command. It holds only while the sources stay as they are.
type textCache string

func textsIn(objects string) textCache { return textCache(filepath.Join(objects, "texts")) }

// ForgetTexts must be called before each build that uses the folder, since the sources may have changed.
func ForgetTexts(objects string) error { return os.RemoveAll(string(textsIn(methodFolder(objects)))) }

func (c textCache) preprocess(ctx context.Context, flags []string) (preprocessed, error) {
	path := filepath.Join(string(c), hashWords(flags))
	known, _ := os.ReadFile(path)
	if hashes := strings.Fields(string(known)); len(hashes) == 3 {
		return preprocessed{whole: hashes[0], own: hashes[1], placed: hashes[2]}, nil
	}
	text, err := preprocess(ctx, flags)
	if err == nil {
		// Failing to keep a result must not change the choice of flags.
		_ = fsutil.WriteFile(path, []byte(text.whole+" "+text.own+" "+text.placed))
	}
	return text, err
}

func hashWords(words []string) string {
	return fsutil.HashBytes([]byte(strings.Join(words, "\x00")))[:32]
}
