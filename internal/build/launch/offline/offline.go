// Package offline runs a build step that must not download.
// Its proxy, which refuses every request, tells what was tried.
// Where the system allows, the step also gets a network of its own, which stops programs that ignore the proxy.
package offline

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/build/launch"
	"github.com/ggmlpack/ggmlpack/internal/term/proc"
)

const (
	marker   = "--ggmlpack-offline"
	isolated = "isolated"
	refusal  = "ggmlpack refused a download from "
	// proxied is set beside the proxy's variables, to tell them from a user's own.
	proxied = "GGMLPACK_OFFLINE"
)

var proxyVariables = []string{"http_proxy", "https_proxy", "all_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"}

func init() { launch.Serve(marker, 1, serve) }

// Command is [proc.Command] for a step that must not download. Ask [CanIsolate] before setting isolate.
func Command(ctx context.Context, isolate bool, command ...string) *exec.Cmd {
	// If this fails, so does the command's start.
	self, _ := os.Executable()
	if !isolate {
		return proc.Command(ctx, self, append([]string{marker, "shared"}, command...)...)
	}
	cmd := proc.Command(ctx, self, append([]string{marker, isolated}, command...)...)
	ownNetwork(cmd)
	return cmd
}

// Refused returns the host, if a line of a step's output tells of a refused download.
func Refused(line string) (host string, refused bool) {
	_, host, refused = strings.Cut(line, refusal)
	return host, refused
}

// Leave takes the proxy out of this process's environment, for a compiler launcher that has servers of its own.
func Leave() {
	if os.Getenv(proxied) != "" {
		for _, name := range proxyVariables {
			_ = os.Unsetenv(name)
		}
	}
}

func serve(ctx context.Context, args []string) error {
	if args[0] == isolated {
		if err := raiseLoopback(); err != nil {
			return err
		}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", "127.0.0.1:0")
	if err != nil || len(args) == 1 {
		return err
	}
	proxy := http.Server{
		ReadHeaderTimeout: time.Minute,
		Handler: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			fmt.Fprintln(os.Stderr, refusal+r.URL.Hostname())
			http.Error(w, "a locked build does not download", http.StatusForbidden)
		}),
	}
	go func() { _ = proxy.Serve(listener) }()
	ctx, stop := signal.NotifyContext(ctx, syscall.SIGTERM)
	defer stop()
	cmd := proc.Command(ctx, args[1], args[2:]...)
	cmd.Stdout = os.Stdout
	cmd.Stderr = os.Stderr
	cmd.Env = append(os.Environ(), proxied+"=1")
	for _, name := range proxyVariables {
		cmd.Env = append(cmd.Env, name+"=http://"+listener.Addr().String())
	}
	return cmd.Run()
}
