package inventory

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release/unpack"
)

// memorySpool is the size up to which a packed binary is read in memory, not through a temporary file.
const memorySpool = 8 << 20

// Reader reads one input into a tree.
type Reader struct {
	Tree   *Tree
	budget *budget
}

// NewReader returns a reader with an empty tree.
func NewReader(limits Limits) *Reader {
	return &Reader{Tree: NewTree(), budget: &budget{Limits: limits}}
}

// Stream reads one file that is no archive, or is not to be looked into. The caller adds it to a tree.
func (r *Reader) Stream(ctx context.Context, name string, size int64, content io.Reader) (*File, error) {
	if err := r.budget.admit(ctx, name, size); err != nil {
		return nil, err
	}
	file := &File{Path: name, Size: size, thorough: true}
	if err := file.fill(bufio.NewReader(watched{ctx, content})); err != nil {
		return nil, err
	}
	return file, r.budget.keep(file)
}

func (f *File) fill(content *bufio.Reader) error {
	head, err := content.Peek(headSize)
	if err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	f.Unchecked = uncheckedKind(head)
	if !isBinary(f.Path, head) {
		return f.fillText(content)
	}
	return spool(content, f.Size, func(whole io.ReaderAt) error {
		f.readBinary(whole)
		return nil
	})
}

func (f *File) fillText(content io.Reader) error {
	text, err := io.ReadAll(io.LimitReader(content, textLimit(f.Path)))
	f.setText(text)
	return err
}

// add puts a file that has been read in the tree.
func (r *Reader) add(file *File) error {
	r.Tree.Add(file)
	return r.budget.keep(file)
}

// Entry adds one file to the tree, and looks into it if it is an archive.
func (r *Reader) Entry(ctx context.Context, name string, size int64, content io.Reader) error {
	name, err := r.place(".", name)
	if err != nil {
		return err
	}
	if err := r.budget.admit(ctx, name, size); err != nil {
		return err
	}
	return r.entry(ctx, name, size, content, 0)
}

// entry reads one file of an archive, to its end, so that the archive's checksums are verified.
func (r *Reader) entry(ctx context.Context, name string, size int64, content io.Reader, depth int) error {
	file := &File{Path: name, Size: size}
	hasher := fsutil.NewHasher()
	source := &unpack.Recorded{Source: watched{ctx, content}}
	buffered := bufio.NewReader(io.TeeReader(source, hasher))
	head, _ := buffered.Peek(headSize)
	var err error
	// The archives within an image are never loaded from.
	if !isArchive(head) || r.Tree.Rooted {
		err = file.fill(buffered)
	} else {
		err = r.nested(ctx, file, buffered, depth+1)
		// Damage within the inner archive marks only that archive.
		if source.Err == nil && !isRefusal(err) {
			file.Err = err
			err = nil
		}
	}
	if err == nil {
		_, err = io.Copy(io.Discard, buffered)
	}
	if err = cmp.Or(err, source.Err); err != nil {
		return err
	}
	file.SHA256 = hasher.SHA256()
	return r.add(file)
}

// spool gives use random access to a stream, without holding a large one in memory.
func spool(content io.Reader, size int64, use func(io.ReaderAt) error) error {
	if size <= memorySpool {
		data := make([]byte, size)
		if _, err := io.ReadFull(content, data); err != nil {
			return err
		}
		return use(bytes.NewReader(data))
	}
	return spoolToDisk(io.LimitReader(content, size), func(whole io.ReaderAt, _ int64) error { return use(whole) })
}

func spoolToDisk(content io.Reader, use func(whole io.ReaderAt, size int64) error) error {
	const remedy = "set TMPDIR to a folder with room for the largest library"
	scratch, err := os.CreateTemp("", "ggmlpack-audit-")
	if err != nil {
		return refusef("%w; %s", err, remedy)
	}
	// Where an open file can be unlinked, not even a kill leaves it behind.
	if os.Remove(scratch.Name()) != nil {
		defer os.Remove(scratch.Name())
	}
	defer scratch.Close()
	source := &unpack.Recorded{Source: content}
	size, err := io.CopyBuffer(struct{ io.Writer }{scratch}, source, make([]byte, 1<<20))
	if err != nil && source.Err == nil {
		return refusef("%w; %s", err, remedy)
	}
	if err != nil {
		return err
	}
	return use(scratch, size)
}

// watched stops a long read when its context ends.
type watched struct {
	ctx    context.Context
	source io.Reader
}

func (w watched) Read(p []byte) (int, error) {
	if err := w.ctx.Err(); err != nil {
		return 0, refusal{err}
	}
	return w.source.Read(p)
}
