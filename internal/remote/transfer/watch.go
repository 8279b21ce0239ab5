package transfer

import (
	"io"
	"net/http"
	"net/http/httptrace"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
)

// commitFactor lengthens the stall limit for a server that has a whole upload, and stores it before it answers.
const commitFactor = 10

// watched sends req, which it may change, and fails once nothing has moved for the stall limit.
func (g guard) watched(req *http.Request) (*http.Response, error) {
	limit := retry.StallLimit()
	host := req.URL.Host
	ctx, dog := retry.Watch(req.Context(), limit, func(silence time.Duration) {
		if g.log != nil {
			g.log("waiting for %s, which has been silent for %s", host, silence.Round(time.Millisecond))
		}
	})
	if req.Method == http.MethodPut || req.Method == http.MethodPatch {
		ctx = httptrace.WithClientTrace(ctx,
			&httptrace.ClientTrace{WroteRequest: func(httptrace.WroteRequestInfo) { dog.Expect(commitFactor * limit) }})
	}
	req = req.WithContext(ctx)
	var resp *http.Response
	var err error
	if open := req.GetBody; open != nil && req.Body != nil && req.Body != http.NoBody {
		req.GetBody = func() (io.ReadCloser, error) {
			body, err := open()
			return Watch(body, func(int64) { dog.Expect(limit) }), err
		}
		// After it renews a token, the registry client sends the request again with the body that it has used up.
		req.Body.Close()
		req.Body, err = req.GetBody()
	}
	if err == nil {
		resp, err = g.next.RoundTrip(req)
	}
	if err != nil {
		dog.Stop()
		return nil, dog.Explain(err)
	}
	dog.Expect(0)
	resp.Request = req
	resp.Body = answerBody{resp.Body, dog, limit}
	return resp, nil
}

// answerBody counts only the time spent in Read, so that a slow reader is not taken for a silent server.
type answerBody struct {
	io.ReadCloser
	dog   *retry.Watchdog
	limit time.Duration
}

func (b answerBody) Read(p []byte) (int, error) {
	b.dog.Expect(b.limit)
	defer b.dog.Expect(0)
	n, err := b.ReadCloser.Read(p)
	return n, b.dog.Explain(err)
}

func (b answerBody) Close() error {
	defer b.dog.Stop()
	return b.ReadCloser.Close()
}

// Watch returns source, and tells report how many bytes have been read from it so far.
func Watch(source io.ReadCloser, report func(done int64)) io.ReadCloser {
	return &watchedReader{ReadCloser: source, report: report}
}

type watchedReader struct {
	io.ReadCloser
	report func(int64)
	done   int64
}

func (r *watchedReader) Read(p []byte) (int, error) {
	n, err := r.ReadCloser.Read(p)
	r.done += int64(n)
	r.report(r.done)
	return n, err
}
