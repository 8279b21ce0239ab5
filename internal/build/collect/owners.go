package collect

import (
	"cmp"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/inspect/inventory"
	"github.com/ggmlpack/ggmlpack/internal/inspect/licenses"
	"github.com/ggmlpack/ggmlpack/internal/remote/apt"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// owner is the package that a file came in.
type owner struct {
	bundles.Component
	// loose is set where no package manager knows the file, so that all else is a guess from its name and place.
	loose bool
	// licenses are the paths of its licence texts.
	licenses []string
	// pristine holds the package's own files, laid out as in prefix, where installing may have changed them.
	prefix, pristine string
}

// owners reads the notes that conda, pip and dpkg leave in the folders above a file.
type owners map[string]ledger

// ledger maps the files of the packages that were installed into one folder to their packages.
type ledger map[string]*owner

// of returns the package of a file whose path has no links, or nil.
func (o owners) of(file string) *owner {
	info, err := os.Stat(file)
	if err != nil {
		return nil
	}
	for _, dir := range ancestors(file) {
		known, ok := o[dir]
		if !ok {
			known = ledger{}
			known.readConda(dir)
			known.readLockedWheels(dir)
			known.readLockedDebian(dir)
			known.readPip(dir)
			known.readDpkg(dir)
			o[dir] = known
		}
		if found := cmp.Or(known[file], known[nameAndSize(filepath.Base(file), info.Size())]); found != nil {
			return found
		}
	}
	return nil
}

// packages returns every package whose notes have been read, in the order of their names.
func (o owners) packages() []*owner {
	var all []*owner
	for _, known := range o {
		all = slices.AppendSeq(all, maps.Values(known))
	}
	slices.SortFunc(
		all,
		func(a, b *owner) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Version, b.Version)) },
	)
	return slices.Compact(all)
}

func ancestors(file string) []string {
	var dirs []string
	for dir := filepath.Dir(file); dir != file; file, dir = dir, filepath.Dir(dir) {
		dirs = append(dirs, dir)
	}
	return dirs
}

func (l ledger) readConda(prefix string) {
	for _, note := range glob(prefix, "conda-meta/*.json") {
		var record struct {
			toolchains.Record
			Name    string `json:"name"`
			Version string `json:"version"`
		}
		if json.Unmarshal(readOrEmpty(note), &record) != nil {
			continue
		}
		// conda-forge splits some packages by target, as in cuda-cudart_linux-64.
		name, _, _ := strings.Cut(record.Name, "_linux-")
		p := l.add(prefix, record.Files, bundles.Component{Name: name, Version: record.Version, License: record.License,
			PURL: toolchains.PURL("conda", record.Name, record.Version)})
		if record.Pristine != "" {
			p.prefix = prefix
			p.pristine = record.Pristine
			p.licenses = append(filesUnder(filepath.Join(record.Pristine, "info", "licenses")), p.licenses...)
		}
	}
}

func (l ledger) readLockedWheels(prefix string) {
	for _, note := range glob(prefix, "wheel-meta/*/record.json") {
		var record toolchains.Record
		if json.Unmarshal(readOrEmpty(note), &record) == nil {
			l.add(prefix, record.Files, wheelComponent(filepath.Dir(note)))
		}
	}
}

func (l ledger) readLockedDebian(prefix string) {
	for _, note := range glob(prefix, toolchains.DebianNotes+"/*.json") {
		var record toolchains.DebianRecord
		if json.Unmarshal(readOrEmpty(note), &record) != nil {
			continue
		}
		purl := toolchains.PURL("deb/debian", record.Name, record.Version)
		p := l.add(prefix, record.Files, bundles.Component{Name: record.Name, Version: record.Version, PURL: purl})
		// A package may share the folder of another, and so list no text among its files.
		for _, text := range record.Licenses {
			p.licenses = append(p.licenses, filepath.Join(prefix, text))
		}
	}
}

func (l ledger) add(prefix string, files []string, component bundles.Component) *owner {
	p := &owner{Component: component}
	for _, name := range files {
		file := filepath.Join(prefix, filepath.FromSlash(name))
		l[file] = p
		if licenses.Named(path.Base(name)) {
			p.licenses = append(p.licenses, file)
		}
	}
	return p
}

// readPip goes by name and size, since the paths that pip records do not survive --target.
func (l ledger) readPip(dir string) {
	for _, site := range []string{".", "lib/python*/site-packages", "Lib/site-packages"} {
		for _, note := range glob(dir, site+"/*.dist-info/RECORD") {
			info := filepath.Dir(note)
			p := &owner{Component: wheelComponent(info)}
			rows, _ := csv.NewReader(strings.NewReader(string(readOrEmpty(note)))).ReadAll()
			for _, row := range rows {
				l[nameAndSize(path.Base(row[0]), row[len(row)-1])] = p
				if licenses.Named(path.Base(row[0])) {
					p.licenses = append(p.licenses, filepath.Join(filepath.Dir(info), filepath.FromSlash(row[0])))
				}
			}
		}
	}
}

func nameAndSize(name string, size any) string { return fmt.Sprint(name, "\x00", size) }

func wheelComponent(info string) bundles.Component {
	metadata := string(readOrEmpty(filepath.Join(info, "METADATA")))
	return bundles.Component{
		Name:    strings.ReplaceAll(strings.ToLower(apt.Field(metadata, "Name")), "_", "-"),
		Version: apt.Field(metadata, "Version"),
		License: cmp.Or(apt.Field(metadata, "License-Expression"), apt.Field(metadata, "License")),
		PURL:    toolchains.PURL("pypi", apt.Field(metadata, "Name"), apt.Field(metadata, "Version")),
	}
}

func (l ledger) readDpkg(root string) {
	database := filepath.Join(root, "var", "lib", "dpkg")
	for stanza := range strings.SplitSeq(string(readOrEmpty(filepath.Join(database, "status"))), "\n\n") {
		name := apt.Field(stanza, "Package")
		if name == "" {
			continue
		}
		p := &owner{
			Component: bundles.Component{Name: name, Version: apt.Field(stanza, "Version")},
			licenses:  []string{filepath.Join(root, "usr", "share", "doc", name, "copyright")},
		}
		for _, list := range []string{name + ".list", name + ":" + apt.Field(stanza, "Architecture") + ".list"} {
			for line := range strings.Lines(string(readOrEmpty(filepath.Join(database, "info", list)))) {
				line = strings.TrimSpace(line)
				if inventory.NamedLikeLibrary(line) {
					// Older packages name /lib, which is now a link to /usr/lib.
					l[filepath.Join(root, line)] = p
					l[filepath.Join(root, "usr", line)] = p
				}
			}
		}
	}
}

func readOrEmpty(path string) []byte {
	data, _ := os.ReadFile(path)
	return data
}

// filesUnder lists the files in a folder and below, or the path itself if it is a file.
func filesUnder(dir string) []string {
	info, err := os.Stat(dir)
	if err != nil {
		return nil
	}
	if !info.IsDir() {
		return []string{dir}
	}
	var files []string
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			files = append(files, filepath.Join(dir, filepath.FromSlash(name)))
		}
		return nil
	})
	return files
}
