package testkit

import (
	"net"
	"os/exec"
	"testing"
	"time"
)

// Daemon starts an outside server on a free port of loopback, waits until it listens, and returns its host:port.
// The command must belong to the test's context, which ends it.
func Daemon(t testing.TB, command func(port string) *exec.Cmd) string {
	t.Helper()
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	address := listener.Addr().String()
	_, port, _ := net.SplitHostPort(address)
	cmd := command(port)
	_ = listener.Close()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Wait() })
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(20 * time.Millisecond) {
		if conn, err := new(net.Dialer).DialContext(t.Context(), "tcp", address); err == nil {
			_ = conn.Close()
			return address
		}
	}
	t.Fatalf("%s did not start", cmd.Path)
	return ""
}
