package heavy

import (
	"encoding/binary"
	"errors"
	"io"
	"io/fs"
	"strings"

	"github.com/cavaliergopher/cpio"

	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// RPMInfo is the entry that stands for an RPM package's header. It has an "Architecture:" line and "Requires:" lines.
const RPMInfo = "RPM/header"

const (
	rpmLeadSize    = 96
	rpmTagArch     = 1022
	rpmTagRequires = 1049
	cpioHeaderSize = 110
)

func walkRPM(w *unpack.Walker, archive io.Reader) error {
	if _, err := io.CopyN(io.Discard, archive, rpmLeadSize); err != nil {
		return err
	}
	// The signature comes first, and is padded to eight bytes.
	if _, _, err := readRPMHeader(archive, 8); err != nil {
		return err
	}
	index, store, err := readRPMHeader(archive, 1)
	if err != nil {
		return err
	}
	var info strings.Builder
	keys := map[uint32]string{rpmTagArch: "Architecture", rpmTagRequires: "Requires"}
	for ; len(index) > 0; index = index[16:] {
		tag := binary.BigEndian.Uint32(index)
		offset := binary.BigEndian.Uint32(index[8:])
		count := binary.BigEndian.Uint32(index[12:])
		if keys[tag] == "" || uint64(offset) >= uint64(len(store)) {
			continue
		}
		values := strings.SplitN(store[offset:], "\x00", int(min(count, 1<<16))+1)
		for _, value := range values[:len(values)-1] {
			info.WriteString(keys[tag] + ": " + value + "\n")
		}
		delete(keys, tag)
	}
	header := unpack.Entry{Name: RPMInfo, Size: int64(info.Len())}
	if err := w.Member(header, strings.NewReader(info.String())); err != nil {
		return err
	}
	cpioFormat := unpack.Format{Matches: unpack.StartsWith("070701", "070702"), Stream: walkCpio}
	payload := unpack.Walker{Formats: append(unpack.Formats{cpioFormat}, w.Formats...), Visit: w.Member}
	err = payload.Stream(archive)
	if errors.Is(err, unpack.ErrNoArchive) {
		return errors.New("its payload is of a kind that is not read; convert it with rpm2archive")
	}
	return err
}

// readRPMHeader returns a header's 16-byte index entries, and the store that they point into.
func readRPMHeader(archive io.Reader, align int64) (index []byte, store string, err error) {
	var intro struct{ Magic, _, Entries, Size uint32 }
	if err := binary.Read(archive, binary.BigEndian, &intro); err != nil {
		return nil, "", err
	}
	size := 16*int64(intro.Entries) + (int64(intro.Size)+align-1)/align*align
	if intro.Magic != 0x8eade801 {
		return nil, "", errors.New("its RPM header is malformed")
	}
	if size > unpack.MaxTable {
		return nil, "", unpack.ErrTable
	}
	data, err := io.ReadAll(io.LimitReader(archive, size))
	if err != nil || int64(len(data)) < size {
		return nil, "", errors.Join(err, io.ErrUnexpectedEOF)
	}
	return data[:16*intro.Entries], string(data[16*intro.Entries:]), nil
}

func walkCpio(w *unpack.Walker, archive io.Reader) error {
	// Of a file's hard links, only the last has the content.
	waiting := map[int64][]string{}
	waitingBytes := 0
	// The reader gives io.EOF for the closing entry, and also for an end without one. cutShort tells the two apart.
	entries := cpio.NewReader(io.MultiReader(archive, cutShort{}))
	for {
		header, err := entries.Next()
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		entry := unpack.Entry{Name: header.Name, Mode: header.FileInfo().Mode(), Size: header.Size, Link: header.Linkname}
		if entry.Mode.IsRegular() && len(waiting[header.Inode])+1 < header.Links && header.Size == 0 {
			waiting[header.Inode] = append(waiting[header.Inode], header.Name)
			waitingBytes += cpioHeaderSize + len(header.Name)
			if waitingBytes > unpack.MaxTable {
				return unpack.ErrTable
			}
			continue
		}
		if err := w.Member(entry, entries); err != nil {
			return err
		}
		for _, name := range waiting[header.Inode] {
			link := unpack.Entry{Name: name, Mode: fs.ModeIrregular, SameAs: header.Name}
			if err := w.Member(link, strings.NewReader("")); err != nil {
				return err
			}
		}
		delete(waiting, header.Inode)
	}
}

type cutShort struct{}

func (cutShort) Read([]byte) (int, error) { return 0, io.ErrUnexpectedEOF }
