package loader_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

func TestRPCServer(t *testing.T) {
	if !isolated(t, func() {
		from := testkit.Release(t, "linux-x64/rpc/x64")
		t.Setenv("GGMLPACK_CACHE", t.TempDir())
		t.Setenv("GGMLPACK_RELEASE", from)
		t.Setenv("LOADER_TEST_SERVER", startRPCServer(t, installAll(t, from)))
	}) {
		return
	}
	rt := open(t, "")
	_, err := rt.AddServer(t.Context(), freeAddress(t))
	testkit.WantError(t, err, "RPC server 127.0.0.1:")
	_, err = rt.AddServer(t.Context(), "127.0.0.1")
	testkit.WantError(t, err, "HOST:PORT")
	for range 2 {
		_, err = rt.AddServer(t.Context(), os.Getenv("LOADER_TEST_SERVER"))
		must(t, err)
	}
	equal(t, "devices", rt.Devices(), "[CPU RPC0]")
	remote, err := rt.Device("remote")
	must(t, err)
	equal(t, "link", remote.LinkTo(rt.Default()), loader.Link{})
	results, err := rt.Check(t.Context())
	must(t, err)
	wantComputed(t, results, "RPC0")
}

func freeAddress(t *testing.T) string {
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:0")
	must(t, err)
	must(t, listener.Close())
	return listener.Addr().String()
}

func startRPCServer(t *testing.T, dir string) string {
	program := testkit.Compile(t, "gcc", filepath.Join(dir, "server"), `
#include "ggml-rpc.h"
int main(int argc, char **argv) {
    ggml_backend_load_all();
    ggml_backend_dev_t cpu = ggml_backend_dev_by_name("CPU");
    __typeof__(ggml_backend_rpc_start_server) *start = ggml_backend_reg_get_proc_address(ggml_backend_reg_by_name("RPC"), "ggml_backend_rpc_start_server");
    start(argv[1], NULL, 1, 1, &cpu);
}`, "-I"+filepath.Join(dir, "include"), "-L"+dir, "-Wl,-rpath,"+dir, "-lggml", "-lggml-base")
	return testkit.Daemon(
		t,
		func(port string) *exec.Cmd { return exec.CommandContext(t.Context(), program, "127.0.0.1:"+port) },
	)
}
