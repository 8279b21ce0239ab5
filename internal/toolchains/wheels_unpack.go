package toolchains

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// wheelNotes is the folder, in the prefix, that holds a wheel's metadata, its licence texts and its Record.
func wheelNotes(p Package) string { return path.Join("wheel-meta", p.Name+"-"+p.Version) }

// wheelSchemes says where in the prefix each folder of a wheel's NAME.data goes. The rest go to its top.
var wheelSchemes = map[string]string{"scripts": "bin", "headers": "include"}

// placeOf returns where an entry of a wheel goes, relative to the prefix.
func placeOf(p Package, entry string) string {
	top, rest, _ := strings.Cut(entry, "/")
	switch path.Ext(top) {
	case ".dist-info":
		return path.Join(wheelNotes(p), rest)
	case ".data":
		scheme, rest, _ := strings.Cut(rest, "/")
		return path.Join(wheelSchemes[scheme], rest)
	}
	return entry
}

// unpackWheel lays a wheel's files into the prefix unchanged, and notes which they are.
func (s Set) unpackWheel(ctx context.Context, p Package, wheel string) error {
	record := Record{SHA256: p.SHA256}
	walker := unpack.Walker{Formats: unpack.Light, Visit: func(entry unpack.Entry, content io.Reader) error {
		if ctx.Err() != nil || !entry.Mode.IsRegular() {
			return ctx.Err()
		}
		if !filepath.IsLocal(entry.Name) || path.Clean(entry.Name) != entry.Name {
			return fmt.Errorf("its entry %q leads out of the wheel", entry.Name)
		}
		place := placeOf(p, entry.Name)
		record.Files = append(record.Files, place)
		if licenses.Named(path.Base(place)) {
			record.Licenses = append(record.Licenses, place)
		}
		return extract(content, filepath.Join(s.Prefix(), place), 0o644|entry.Mode&0o111)
	}}
	err := walker.Path(wheel)
	if err != nil {
		return err
	}
	notes := filepath.Join(s.Prefix(), wheelNotes(p))
	if record.License, err = licenseIn(filepath.Join(notes, "METADATA")); err != nil {
		return err
	}
	data, err := json.Marshal(record)
	if err != nil {
		return err
	}
	return fsutil.WriteFile(filepath.Join(notes, "record.json"), data)
}

func extract(content io.Reader, to string, mode os.FileMode) error {
	if err := os.MkdirAll(filepath.Dir(to), 0o755); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, content)
	return errors.Join(err, file.Close())
}

// licenseIn returns the name of the licence that a wheel's METADATA gives.
func licenseIn(metadata string) (string, error) {
	file, err := os.Open(metadata)
	if err != nil {
		return "", err
	}
	defer file.Close()
	fields := map[string]string{}
	for lines := bufio.NewScanner(file); lines.Scan() && lines.Text() != ""; {
		name, value, _ := strings.Cut(lines.Text(), ":")
		fields[name] = strings.TrimSpace(value)
	}
	return cmp.Or(fields["License-Expression"], fields["License"]), nil
}

// unpackedRecord reads the note on a package that we unpacked ourselves. Its path is relative to the prefix.
func (s Set) unpackedRecord(p Package, note string) (Record, error) {
	var record Record
	data, err := os.ReadFile(filepath.Join(s.Prefix(), note))
	if err != nil {
		return record, fmt.Errorf("package %s %s was not installed: %w", p.Name, p.Version, err)
	}
	err = json.Unmarshal(data, &record)
	record.Pristine = s.Prefix()
	return record, err
}
