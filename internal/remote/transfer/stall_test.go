package transfer

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httptrace"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/remote/retry"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// pacedServer answers after a pause, and then sends a byte after each further one.
type pacedServer []time.Duration

func (pauses pacedServer) RoundTrip(req *http.Request) (*http.Response, error) {
	wait := func(pause time.Duration) error {
		select {
		case <-time.After(pause):
			return nil
		case <-req.Context().Done():
			return req.Context().Err()
		}
	}
	if trace := httptrace.ContextClientTrace(req.Context()); trace != nil {
		trace.WroteRequest(httptrace.WroteRequestInfo{})
	}
	if err := wait(pauses[0]); err != nil {
		return nil, err
	}
	body, out := io.Pipe()
	go func() {
		for _, pause := range pauses[1:] {
			if err := wait(pause); err != nil {
				out.CloseWithError(err)
			}
			_, _ = out.Write([]byte{0})
		}
		_ = out.Close()
	}()
	return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
}

// The clock of a synctest bubble runs through the real limits at once.
func TestOnlySilenceEndsADownload(t *testing.T) {
	const slow, never = 25 * time.Second, time.Hour
	for name, c := range map[string]struct {
		server  pacedServer
		reader  time.Duration
		stalled bool
	}{
		"a slow server":     {server: pacedServer{slow, slow, slow, slow, slow}},
		"a slow reader":     {server: pacedServer{0, 0}, reader: never},
		"no answer":         {server: pacedServer{never}, stalled: true},
		"half of an answer": {server: pacedServer{0, 0, never}, stalled: true},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			lines := make(chan string, 100)
			log := func(format string, args ...any) { lines <- fmt.Sprintf(format, args...) }
			err := Retry(t.Context(), "get", log, func() error {
				body, _, err := Get(t.Context(), Client(c.server, log), "https://example.com/file", 0)
				if err != nil {
					return err
				}
				defer body.Close()
				time.Sleep(c.reader)
				_, err = io.ReadAll(body)
				return err
			})
			if !c.stalled && err != nil ||
				c.stalled && (!errors.As(err, new(retry.Stall)) || time.Since(start).Round(10*time.Second) != time.Minute) {
				t.Errorf("%s: after %s: %v", name, time.Since(start), err)
			}
			if c.stalled && <-lines != "waiting for example.com, which has been silent for 10s" {
				t.Errorf("%s: the wait was not announced", name)
			}
		})
	}
}

func TestAServerHasLongerToStoreAnUpload(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		req, _ := http.NewRequestWithContext(t.Context(), http.MethodPut, "https://example.com/file", nil)
		resp, err := Client(pacedServer{time.Hour}, nil).Do(req)
		if err == nil {
			resp.Body.Close()
		}
		testkit.WantError(t, err, "nothing came for 5m")
	})
}

func TestARequestCanBeSentTwice(t *testing.T) {
	server := httptest.NewServer(
		http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) }),
	)
	defer server.Close()
	req, _ := http.NewRequestWithContext(t.Context(), http.MethodPatch, server.URL, strings.NewReader("layer"))
	for range 2 {
		resp, err := Client(nil, nil).Transport.RoundTrip(req)
		if err != nil {
			t.Fatal(err)
		}
		if echo, _ := io.ReadAll(resp.Body); string(echo) != "layer" {
			t.Errorf("the server got %q", echo)
		}
		resp.Body.Close()
	}
}
