package importer

import (
	"context"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fault"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack/heavy"
)

// input is what the user gave, as folders on disk.
type input struct {
	// name is the input as the user wrote it.
	name string
	// root is the folder, the unpacked archive, or the folder of a single library.
	root string
	// dir holds the build to import. It is root, unless --folder names one within.
	dir string
	// sdk holds the folders of --sdk.
	sdk []string
}

// openInput unpacks the request's archives into scratch.
func openInput(ctx context.Context, request Request, scratch string) (in input, err error) {
	in.name = request.Dir
	if in.root, err = asFolder(ctx, request.Dir, filepath.Join(scratch, "input")); err != nil {
		return in, err
	}
	if in.dir, err = in.subfolder(request.Folder); err != nil {
		return in, err
	}
	for i, name := range request.SDK {
		info, err := os.Stat(name)
		if err != nil {
			return in, fault.Inputf("--sdk %s is not a folder or a package", name)
		}
		dir, err := asFolder(ctx, name, filepath.Join(scratch, "sdk"+strconv.Itoa(i)))
		if err != nil {
			return in, err
		}
		in.sdk = append(in.sdk, dir)
		// A package keeps its libraries in no usual place, and they must be found before those of the locked packages.
		if !info.IsDir() && !inventory.NamedLikeLibrary(name) {
			in.sdk = append(in.sdk, libraryFolders(dir)...)
		}
	}
	return in, nil
}

// asFolder returns the absolute path of a folder with the content of a folder or an archive, or with one library.
func asFolder(ctx context.Context, name, scratch string) (string, error) {
	info, err := os.Stat(name)
	switch {
	case err != nil:
		return "", fault.Input(err)
	case info.IsDir():
		return filepath.Abs(name)
	case inventory.NamedLikeLibrary(name):
		return filepath.Abs(filepath.Dir(name))
	}
	dir := filepath.Join(scratch, filepath.Base(name))
	return dir, unpackArchive(ctx, name, dir)
}

// libraryFolders returns the folders under root that hold a library, but not an SDK's stubs.
func libraryFolders(root string) []string {
	var folders []string
	_ = filepath.WalkDir(root, func(name string, entry fs.DirEntry, err error) error {
		dir := filepath.Dir(name)
		if err == nil && inventory.NamedLikeLibrary(entry.Name()) && filepath.Base(dir) != "stubs" &&
			!slices.Contains(folders, dir) {
			folders = append(folders, dir)
		}
		return nil
	})
	return folders
}

// subfolder finds the folder that --folder names, by its whole path in the input or by the end of that.
func (in input) subfolder(wanted string) (string, error) {
	if wanted == "" {
		return in.root, nil
	}
	wanted = path.Clean(strings.ReplaceAll(wanted, `\`, "/"))
	exact := filepath.Join(in.root, wanted)
	if info, err := os.Stat(exact); err == nil && info.IsDir() && filepath.IsLocal(wanted) {
		return exact, nil
	}
	var all, matching []string
	for _, dir := range libraryFolders(in.root) {
		all = append(all, in.relative(dir))
		if strings.HasSuffix(in.relative(dir), "/"+wanted) {
			matching = append(matching, dir)
		}
	}
	if len(matching) != 1 {
		return "", fault.Inputf("--folder %s does not name one folder of %s; its libraries are in %s",
			wanted, in.name, strings.Join(all, ", "))
	}
	return matching[0], nil
}

// relative returns a path as it is within the input.
func (in input) relative(name string) string {
	inside, _ := filepath.Rel(in.root, name)
	return filepath.ToSlash(inside)
}

// unpackArchive writes the plain files of an archive or a package into dir.
// A link is only another name for one of them.
func unpackArchive(ctx context.Context, archive, dir string) error {
	walker := unpack.Walker{Formats: heavy.Packages, Visit: func(entry unpack.Entry, content io.Reader) error {
		if ctx.Err() != nil || !entry.Mode.IsRegular() {
			return ctx.Err()
		}
		if !filepath.IsLocal(entry.Name) {
			return fault.Inputf("%q leads out of it", entry.Name)
		}
		return fsutil.Write(filepath.Join(dir, entry.Name), func(w io.Writer) error {
			_, err := io.Copy(w, content)
			return err
		})
	}}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return err
	}
	if err := walker.Path(archive); err != nil {
		return fault.Inputf("%s is neither a folder nor an archive that can be unpacked: %w", archive, err)
	}
	return nil
}
