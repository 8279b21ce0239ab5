package feed

import (
	"bytes"
	"context"
	"io"
	"mime/multipart"
	"net/http"
	"os"

	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/term/ui"
)

// Field is a name with one value.
type Field struct{ Name, Value string }

// Form is an upload: some fields, and then the file at Path.
type Form struct {
	Fields              []Field
	FileField, FileName string
	Path                string
	Size                int64
}

// Request returns a request that streams the form, and tells task how far it is.
func (f Form) Request(ctx context.Context, method, address string, task *ui.Task) (*http.Request, error) {
	var frame bytes.Buffer
	form := multipart.NewWriter(&frame)
	// Writing to memory cannot fail.
	for _, field := range f.Fields {
		_ = form.WriteField(field.Name, field.Value)
	}
	_, _ = form.CreateFormFile(f.FileField, f.FileName)
	head := frame.Len()
	_ = form.Close()
	req, err := http.NewRequestWithContext(ctx, method, address, nil)
	if err != nil {
		return nil, transfer.Permanent(err)
	}
	req.ContentLength = int64(frame.Len()) + f.Size
	req.GetBody = func() (io.ReadCloser, error) {
		file, err := os.Open(f.Path)
		if err != nil {
			return nil, err
		}
		whole := io.MultiReader(bytes.NewReader(frame.Bytes()[:head]), file, bytes.NewReader(frame.Bytes()[head:]))
		body := struct {
			io.Reader
			io.Closer
		}{whole, file}
		return transfer.Watch(body, func(done int64) { task.Set(done, f.Size) }), nil
	}
	req.Header.Set("Content-Type", form.FormDataContentType())
	// This lets the server refuse the key or the size before any of the file is sent.
	req.Header.Set("Expect", "100-continue")
	req.Body, err = req.GetBody()
	return req, err
}
