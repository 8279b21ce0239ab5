package standin

import (
	"encoding/base64"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"golang.org/x/crypto/bcrypt"

	"github.com/ggmlpack/ggmlpack/internal/remote/transfer"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/publish"
)

// The login that [Registry] takes.
const (
	User     = "releaser"
	Password = "correct-horse-battery"
)

// Open opens a release for publishing.
func Open(t testing.TB, dir string, options publish.Options) *publish.Release {
	t.Helper()
	rel, err := publish.Open(dir, options)
	if err != nil {
		t.Fatal(err)
	}
	return rel
}

// Registry starts the real docker-registry on loopback, behind a password, and returns the Server in front of it.
func Registry(t testing.TB) *Server {
	t.Helper()
	program := testkit.Need(t, "docker-registry")
	dir := t.TempDir()
	hash, err := bcrypt.GenerateFromPassword([]byte(Password), bcrypt.MinCost)
	if err != nil {
		t.Fatal(err)
	}
	host := testkit.Daemon(t, func(port string) *exec.Cmd {
		testkit.Write(t, dir, map[string]string{
			"users": User + ":" + string(hash) + "\n",
			"config.yml": fmt.Sprintf(
				"version: 0.1\nstorage: {filesystem: {rootdirectory: %q}}\nhttp: {addr: %q}\nauth: {htpasswd: {realm: test, path: %q}}\n",
				filepath.Join(dir, "data"),
				"127.0.0.1:"+port,
				filepath.Join(dir, "users"),
			),
		})
		return exec.CommandContext(t.Context(), program, "serve", filepath.Join(dir, "config.yml"))
	})
	proxy := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: host})
	proxy.ErrorLog = log.New(io.Discard, "", 0)
	return Serve(t, proxy)
}

// Login makes the test's Docker keychain hold one password for host and nothing else, and returns the keychain's file.
func Login(t testing.TB, host, password string) string {
	t.Helper()
	login := base64.StdEncoding.EncodeToString([]byte(User + ":" + password))
	dir := testkit.Write(t, t.TempDir(),
		map[string]string{"config.json": fmt.Sprintf(`{"auths": {%q: {"auth": %q}}}`, host, login)})
	t.Setenv("DOCKER_CONFIG", dir)
	return filepath.Join(dir, "config.json")
}

// Drop and Lose are faults beside the HTTP statuses. Drop cuts the connection in the middle of a request, and Lose cuts
// it once the request has been carried out.
const (
	Drop = -1
	Lose = -2
)

// Server stands on loopback in front of a handler. It records requests, and fails those that Fault chooses.
type Server struct {
	URL, Host string

	mu       sync.Mutex
	fault    func(*http.Request) int
	requests []string
}

// Serve starts a Server, and makes retries quick for the rest of the test.
func Serve(t testing.TB, handler http.Handler) *Server {
	t.Helper()
	usual := transfer.FirstWait
	transfer.FirstWait = time.Millisecond
	s := &Server{}
	server := httptest.NewUnstartedServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch fault := s.note(r); fault {
		case 0:
			handler.ServeHTTP(w, r)
		case Drop:
			_, _ = io.CopyN(io.Discard, r.Body, r.ContentLength/2)
			panic(http.ErrAbortHandler)
		case Lose:
			handler.ServeHTTP(httptest.NewRecorder(), r)
			panic(http.ErrAbortHandler)
		default:
			w.WriteHeader(fault)
		}
	}))
	server.Config.ErrorLog = log.New(io.Discard, "", 0)
	server.Start()
	t.Cleanup(func() {
		server.Close()
		transfer.FirstWait = usual
	})
	s.URL = server.URL
	s.Host = server.Listener.Addr().String()
	return s
}

// Fault sets the function that gives each request's fault, or 0. It is called for one request at a time.
func (s *Server) Fault(choose func(*http.Request) int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.fault = choose
}

// Take returns "METHOD URI" for each request since the last call.
func (s *Server) Take() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	requests := slices.Clone(s.requests)
	s.requests = nil
	return requests
}

func (s *Server) note(r *http.Request) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.requests = append(s.requests, r.Method+" "+r.RequestURI)
	if s.fault == nil {
		return 0
	}
	return s.fault(r)
}
