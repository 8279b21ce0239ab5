package feed

import (
	"bytes"
	"context"
	"mime/multipart"
	"net/http"
	"net/url"

	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
)

// TryLogin sends an upload that has the fields and no file, as no feed has a call that tests a login. Feeds judge the
// login first, so an answer that faults the form shows that it was taken. known is false if the answer shows neither.
func (c *Client) TryLogin(
	ctx context.Context,
	method string,
	address *url.URL,
	fields []Field,
) (known bool, err error) {
	err = c.Do(ctx, "upload to "+address.Host, func() (err error) {
		known, err = c.sendEmptyForm(ctx, method, address.String(), fields)
		return err
	})
	return known, err
}

func (c *Client) sendEmptyForm(ctx context.Context, method, address string, fields []Field) (known bool, err error) {
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	// Writing to memory cannot fail.
	for _, field := range fields {
		_ = form.WriteField(field.Name, field.Value)
	}
	_ = form.Close()
	req, err := http.NewRequestWithContext(ctx, method, address, &body)
	if err != nil {
		return false, transfer.Permanent(err)
	}
	req.Header.Set("Content-Type", form.FormDataContentType())
	err = c.Send(req, SameHost, nil)
	switch transfer.Status(err) {
	case http.StatusBadRequest, http.StatusUnprocessableEntity:
		return true, nil
	case http.StatusInternalServerError:
		// Some servers answer so to every form that they cannot read.
		return false, nil
	}
	return false, err
}
