package inventory

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack/heavy"
)

func isArchive(head []byte) bool {
	_, found := heavy.Packages.Of(head)
	return found
}

func needsSeeking(content *bufio.Reader) bool {
	head, _ := content.Peek(headSize)
	format, _ := heavy.Packages.Of(head)
	return format.Seek != nil
}

// condaMember matches the two archives in a .conda file, which unpack into one folder.
var condaMember = regexp.MustCompile(`^(pkg|info)-.+\.tar\.zst$`)

// nested reads an archive within the input as a folder of the archive's name.
func (r *Reader) nested(ctx context.Context, file *File, content *bufio.Reader, depth int) error {
	folder := file.Path
	if condaMember.MatchString(file.Name()) && depth > 1 {
		folder = file.Folder()
	}
	walker := r.walker(ctx, heavy.Inner, folder, depth)
	var err error
	if needsSeeking(content) {
		err = spool(content, file.Size, func(whole io.ReaderAt) error { return walker.File(whole, file.Size) })
	} else {
		err = walker.Stream(watched{ctx, content})
	}
	// Manual pages and other data are compressed too.
	if errors.Is(err, unpack.ErrNoArchive) && !NamedLikeLibrary(file.Path) {
		return nil
	}
	return err
}

// Tar reads a tar archive, compressed or not, into a folder of the tree.
// depth is 1 for an archive that lies in no other.
func (r *Reader) Tar(ctx context.Context, folder string, packed io.Reader, depth int) error {
	return r.walker(ctx, heavy.Packages, folder, depth).Stream(watched{ctx, packed})
}

// wheelData matches the folders whose content pip moves up as it installs a wheel.
var wheelData = regexp.MustCompile(`^[^/]+\.data/(platlib|purelib|data)/`)

// walker returns a walker that reads an archive into a folder of the tree.
func (r *Reader) walker(ctx context.Context, formats unpack.Formats, folder string, depth int) *unpack.Walker {
	var admitted, wheel, system bool
	admit := func(entry unpack.Entry) error {
		if depth > r.budget.Depth {
			return refusef("it nests archives deeper than the limit of %d", r.budget.Depth)
		}
		return r.budget.admit(ctx, entry.Name, entry.Size)
	}
	// Where the sizes are known beforehand, an archive past the limits is refused at once.
	listed := func(entries []unpack.Entry) error {
		for _, entry := range entries {
			if err := admit(entry); err != nil {
				return err
			}
			admitted = true
			wheel = wheel || strings.HasSuffix(entry.Name, ".dist-info/WHEEL")
		}
		return nil
	}
	return &unpack.Walker{Formats: formats, Listed: listed, Visit: func(entry unpack.Entry, content io.Reader) error {
		if !admitted {
			if err := admit(entry); err != nil {
				return err
			}
		}
		// A deb or rpm is unpacked at the top of the file system, and its own description comes first.
		system = system || entry.Name == heavy.RPMInfo || path.Clean(entry.Name) == heavy.DebControl+"/control"
		if system && path.IsAbs(entry.Link) {
			entry.Link = strings.Repeat("../", strings.Count(path.Clean(entry.Name), "/")) + entry.Link[1:]
		}
		if wheel {
			entry.Name = wheelData.ReplaceAllString(entry.Name, "")
		}
		return r.member(ctx, folder, entry, content, depth)
	}}
}

func (r *Reader) member(ctx context.Context, folder string, entry unpack.Entry, content io.Reader, depth int) error {
	name, err := r.place(folder, entry.Name)
	switch {
	case err != nil:
		return err
	case entry.Mode.IsRegular():
		return r.entry(ctx, name, entry.Size, content, depth)
	case entry.Mode.Type() == fs.ModeSymlink:
		return r.link(name, entry.Link)
	case entry.SameAs != "":
		target, err := r.place(folder, entry.SameAs)
		if err != nil {
			return err
		}
		if file := r.Tree.At(target); file != nil {
			return r.add(file.At(name))
		}
		if !r.Tree.Rooted {
			return fmt.Errorf("%q is a hard link to %q, which does not come before it", entry.Name, entry.SameAs)
		}
	}
	return nil
}

func (r *Reader) link(name, target string) error {
	if target == "" || len(target) >= unpack.MaxName {
		return fmt.Errorf("the link %q has no usable target", name)
	}
	return r.add(&File{Path: name, Link: target})
}

var driveLetter = regexp.MustCompile(`^[A-Za-z]:/`)

// place returns where an entry would be unpacked. Windows tools write zip files with backslashes.
func (r *Reader) place(folder, entry string) (string, error) {
	name := strings.ReplaceAll(entry, `\`, "/")
	if r.Tree.Rooted {
		name = strings.TrimLeft(name, "/")
	}
	name = path.Clean(name)
	if path.IsAbs(name) || name == ".." || strings.HasPrefix(name, "../") || driveLetter.MatchString(name) {
		return "", refusef("its entry %q would be unpacked outside the folder; do not unpack it", entry)
	}
	if folder != "." {
		return path.Join(folder, name), nil
	}
	parent, err := r.Tree.Follow(path.Dir(name), false)
	if err != nil {
		return "", refusef(
			"its entry %q would be unpacked through a link that loops or leads outside the folder; do not unpack it",
			entry)
	}
	return path.Join(parent, path.Base(name)), nil
}
