package heavy

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// DebControl is the folder in which a Debian package's control files appear, as `dpkg-deb --raw-extract` puts them.
const DebControl = "DEBIAN"

const arMagic = "!<arch>\n"

// walkDeb reads the two tar archives in the ar archive that deb(5) describes.
func walkDeb(w *unpack.Walker, archive io.Reader) error {
	if _, err := io.CopyN(io.Discard, archive, int64(len(arMagic))); err != nil {
		return err
	}
	header := make([]byte, 60)
	hasControl := false
	for {
		if _, err := io.ReadFull(archive, header); err != nil {
			return errors.New("it ends before its files do")
		}
		name := string(header[:16])
		size, err := strconv.ParseUint(strings.TrimSpace(string(header[48:58])), 10, 63)
		if err != nil {
			return errors.New("a member's size is not a number")
		}
		// Members start at even offsets.
		member := io.LimitReader(archive, int64(size))
		padding := int64(size % 2)
		switch {
		case strings.HasPrefix(name, "data.tar"):
			data := unpack.Walker{Formats: w.Formats, Visit: w.Member}
			return data.Stream(member)
		case strings.HasPrefix(name, "control.tar") && !hasControl:
			hasControl = true
			control := unpack.Walker{Formats: w.Formats, Visit: func(entry unpack.Entry, content io.Reader) error {
				entry.Name = DebControl + "/" + entry.Name
				return w.Member(entry, content)
			}}
			if err := control.Stream(member); err != nil {
				return err
			}
		}
		if _, err := io.Copy(io.Discard, io.MultiReader(member, io.LimitReader(archive, padding))); err != nil {
			return err
		}
	}
}
