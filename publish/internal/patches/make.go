package patches

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/release/patch"
	"github.com/ggmlpack/ggmlpack/internal/release/patch/encode"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
	"github.com/ggmlpack/ggmlpack/publish"
)

// A patch goes out if it has at most worthSending of the archive's size. The zstd form is tried only if a quick
// compression, which comes out about a seventh larger, has at most worthTrying.
const (
	worthSending = 0.8
	worthTrying  = 0.88
)

var errSavesTooLittle = errors.New("the patch would save too little")

type maker struct {
	rel         *publish.Release
	destination Destination
	results     *results
	progress    *ui.Progress
}

// make returns the job's patch, or no file if that would save too little.
func (m maker) make(ctx context.Context, j *job) (File, error) {
	if err := ctx.Err(); err != nil {
		return File{}, err
	}
	return m.results.remember(j, func(dir string) (bundles.Archive, error) {
		defer m.progress.Start("try " + j.String()).End()
		var made bundles.Archive
		err := fsutil.WriteNamed(dir, func(out io.Writer) (string, error) {
			hasher := fsutil.NewHasher()
			if err := m.write(ctx, io.MultiWriter(j.atMost(worthSending), hasher, out), j, dir); err != nil {
				return "", err
			}
			made = bundles.Archive{Name: patch.FileName(hasher.SHA256()), Size: hasher.Size, SHA256: hasher.SHA256()}
			return made.Name, nil
		})
		if errors.Is(err, errSavesTooLittle) {
			return bundles.Archive{}, nil
		}
		return made, err
	})
}

func (m maker) write(ctx context.Context, out io.Writer, j *job, scratch string) error {
	var size int64
	for _, file := range j.content {
		size += file.Size
	}
	if j.from == nil {
		err := m.withContent(ctx, j, func(content io.Reader) error {
			return encode.Quick(j.atMost(worthTrying), content, size)
		})
		if err != nil {
			return err
		}
	}
	if len(j.base) == 0 {
		return m.withContent(ctx, j, func(content io.Reader) error { return encode.Whole(out, content, size) })
	}
	base, err := os.Create(filepath.Join(scratch, "base"))
	if err != nil {
		return err
	}
	defer os.Remove(base.Name())
	defer base.Close()
	baseSize, err := m.fetchBase(ctx, base, j)
	if err != nil {
		return err
	}
	return m.withContent(ctx, j, func(content io.Reader) error {
		return encode.Diff(out, content, io.NewSectionReader(base, 0, baseSize))
	})
}

// withContent lets use read the files that the patch holds, one after another.
func (m maker) withContent(ctx context.Context, j *job, use func(io.Reader) error) error {
	source, sink := io.Pipe()
	defer func() { _ = source.Close() }()
	from := release.Release{Dir: m.rel.Dir, Index: m.rel.Index}
	go func() {
		files := &concatenation{out: sink, pending: j.content}
		sink.CloseWithError(errors.Join(from.Stream(ctx, j.part, files.add), files.check()))
	}()
	return use(source)
}

func (m maker) fetchBase(ctx context.Context, out io.Writer, j *job) (size int64, err error) {
	archive, err := m.destination.Open(ctx, j.old.Archive)
	if err != nil {
		return 0, err
	}
	defer archive.Close()
	files := &concatenation{out: out, pending: j.base}
	if err := unpack.Walk(archive, j.old, files.add); err != nil {
		return 0, err
	}
	return files.size, files.check()
}

// concatenation writes some of an archive's files, in the order of the index.
type concatenation struct {
	out     io.Writer
	pending []bundles.File
	size    int64
}

func (c *concatenation) add(file bundles.File, content io.Reader) error {
	if len(c.pending) == 0 || c.pending[0] != file {
		return nil
	}
	c.pending = c.pending[1:]
	c.size += file.Size
	_, err := io.Copy(c.out, content)
	return err
}

func (c *concatenation) check() error {
	if len(c.pending) > 0 {
		return fmt.Errorf("the archive does not give %s where the index lists it", c.pending[0].Path)
	}
	return nil
}

// atMost returns a writer that fails beyond that share of the archive's size, which ends a useless job early.
func (j *job) atMost(share float64) io.Writer {
	return &budget{left: int64(share * float64(j.part.Archive.Size))}
}

type budget struct{ left int64 }

func (b *budget) Write(p []byte) (int, error) {
	b.left -= int64(len(p))
	if b.left < 0 {
		return 0, errSavesTooLittle
	}
	return len(p), nil
}
