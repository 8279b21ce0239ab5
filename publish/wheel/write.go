package wheel

import (
	"bytes"
	"context"
	"embed"
	"encoding/base64"
	"encoding/csv"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/archive"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/publish/internal/pkgfile"
)

// libraryFolder lies in the module's folder.
const libraryFolder = "lib"

//go:embed python/*.py python/py.typed
var python embed.FS

func (p *plan) writeAll(ctx context.Context, dir string) ([]pkgfile.Package, error) {
	var done []pkgfile.Package
	for _, w := range p.wheels {
		name := fmt.Sprintf("%s-py3-none-%s.whl", p.stem(w), w.tag)
		next := pkgfile.Package{ID: p.nameOf(w.extra), Version: p.version, Path: filepath.Join(dir, name)}
		err := next.Create(p.rel, func(out io.Writer) error { return p.write(ctx, out, dir, p.contents(w)) })
		if err != nil {
			return nil, err
		}
		done = append(done, next)
	}
	return done, nil
}

func (p *plan) stem(w *wheel) string { return underscored(p.nameOf(w.extra)) + "-" + p.version }

// contents returns all of a wheel's files under their paths in it.
func (p *plan) contents(w *wheel) []pkgfile.File {
	all := &wheel{}
	info := p.stem(w) + ".dist-info/"
	var described []bundles.File
	for _, file := range w.files {
		file.Path = path.Join(p.module(), libraryFolder, file.Path)
		all.files = append(all.files, file)
		described = append(described, file.File)
	}
	if w.extra == "" {
		// What is embedded can be read, and text always marshals.
		sources, _ := python.ReadDir("python")
		for _, source := range sources {
			data, _ := python.ReadFile("python/" + source.Name())
			name := source.Name()
			if name == "hook.py" {
				name = "hook-" + p.module() + ".py"
			}
			all.generate(path.Join(p.module(), name), data)
		}
		entryPoints := fmt.Appendf(nil, "[pyinstaller40]\nhook-dirs = %s:_pyinstaller_hook_folders\n", p.module())
		all.generate(info+"entry_points.txt", entryPoints)
		cores, _ := json.Marshal(w.cores)
		all.generate(path.Join(p.module(), "cores.json"), cores)
	}
	var metadata, record bytes.Buffer
	for _, header := range p.headers(w.extra) {
		fmt.Fprintf(&metadata, "%s: %s\n", header.Name, header.Value)
	}
	fmt.Fprintf(&metadata, "\n%s", p.description(w.extra))
	all.generate(info+"licenses/"+licenseFile,
		pkgfile.Licenses(p.nameOf(w.extra), p.rel.Index, w.parts, described))
	all.generate(info+"METADATA", metadata.Bytes())
	all.generate(info+"WHEEL",
		fmt.Appendf(nil, "Wheel-Version: 1.0\n%sRoot-Is-Purelib: false\nTag: py3-none-%s\n", generator, w.tag))
	var rows [][]string
	for _, file := range all.files {
		// The index has been checked, and memory takes every write.
		sum, _ := hex.DecodeString(file.SHA256)
		rows = append(rows,
			[]string{file.Path, "sha256=" + base64.RawURLEncoding.EncodeToString(sum), strconv.FormatInt(file.Size, 10)})
	}
	_ = csv.NewWriter(&record).WriteAll(append(rows, []string{info + "RECORD", "", ""}))
	all.generate(info+"RECORD", record.Bytes())
	return all.files
}

// write reads each part once, and compresses its files into a scratch file in dir.
func (p *plan) write(ctx context.Context, out io.Writer, dir string, files []pkgfile.File) error {
	spool, err := archive.NewSpool(dir, "spool")
	if err != nil {
		return err
	}
	defer func() { _ = spool.Close() }()
	type origin struct{ part, source string }
	deflated := map[origin]archive.Deflated{}
	from := release.Release{Dir: p.rel.Dir, Index: p.rel.Index}
	var members []archive.Member
	for _, file := range files {
		key := origin{file.Part, file.Source}
		if part, inPart := from.Index.Part(file.Part); !inPart {
			deflated[key], err = spool.Add(bytes.NewReader(file.Data), file.Size)
		} else if _, done := deflated[key]; !done {
			err = from.Stream(ctx, part, func(next bundles.File, content io.Reader) (err error) {
				if slices.ContainsFunc(files, func(f pkgfile.File) bool { return f.Part == part.ID && f.Source == next.Path }) {
					deflated[origin{part.ID, next.Path}], err = spool.Add(content, next.Size)
				}
				return err
			})
		}
		if err != nil {
			return err
		}
		entry := archive.Entry{Path: file.Path, Mode: unpack.Mode(file.File), Size: file.Size}
		members = append(members, archive.Member{Entry: entry, Content: deflated[key]})
	}
	return archive.SpliceWheel(out, members)
}
