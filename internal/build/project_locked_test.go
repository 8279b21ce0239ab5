//go:build linux && amd64

package build_test

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

// newLockedProject is a project that builds with the locked tools of the user's cache. more ends its top CMake file.
func newLockedProject(t *testing.T, configuration, more string) *workshop {
	t.Helper()
	if _, err := toolchains.Client(); err != nil {
		testkit.Lacks(t, "a conda client")
	}
	w := newProject(t, "source: source\n"+configuration)
	w.env = append(w.env, "GGMLPACK_CACHE="+testkit.ColdCache(t))
	top, err := os.ReadFile(w.path("source/CMakeLists.txt"))
	w.must(err)
	w.write("source/CMakeLists.txt", string(top)+more)
	return w
}

func TestALockedBuildDownloadsNothingAndSaysSo(t *testing.T) {
	server := httptest.NewServer(
		http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("the build reached the server") }),
	)
	t.Cleanup(server.Close)
	w := newLockedProject(t, paintTargets,
		"add_custom_command(TARGET paint PRE_LINK COMMAND ${CMAKE_COMMAND} -P ${CMAKE_SOURCE_DIR}/page.cmake)\n")
	w.write("source/page.cmake", "file(DOWNLOAD "+server.URL+" page.html)\n")
	w.run("build", "linux-x64/cpu/x64").Want(t, 0, "linux-x64/project tried to download from 127.0.0.1")
}

func TestAProgramGetsTheLockedOpenSSLOnLinuxAndWindows(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "wine")
	w := newLockedProject(t, "project: {libraries: paint, programs: secure, openssl: true}\n", `
find_package(OpenSSL 3 REQUIRED)
add_executable(secure secure.c)
target_link_libraries(secure OpenSSL::SSL)
if(WIN32)
  set_target_properties(ggml ggml-base ${GGML_AVAILABLE_BACKENDS} PROPERTIES PREFIX "")
endif()
`)
	w.write("source/secure.c", `#include <openssl/ssl.h>
int main(void) {
    printf("%s %s\n", OpenSSL_version(OPENSSL_VERSION), X509_get_default_cert_dir());
    return !SSL_CTX_new(TLS_client_method());
}
`)
	w.run("build", "linux-x64/cpu/x64", "win-x64/cpu/x64").Want(t, 0)
	w.wantFiles("linux-x64/project+programs", "libcrypto.so.3 libssl.so.3 secure")
	w.wantFiles("win-x64/project+programs", "vcruntime140.dll libcrypto-3-x64.dll libssl-3-x64.dll secure.exe")
	w.run("install", "dist", "app", "--backend", "cpu").Want(t, 0)
	w.tool(w.path("app/secure")).Want(t, 0, " /etc/ssl/certs\n")
	w.tool("grep", "-r", "Apache License", "app/licenses/project/openssl").Want(t, 0)

	// The tiny ggml cannot be loaded, so only the emulator can run the command. wine's prefix is in the user's cache.
	shared, err := fsutil.CacheRoot()
	w.must(err)
	w.env = append(w.env, "GGMLPACK_CACHE="+shared)
	w.write("ggmlpack.yaml", "smoke: {run: secure, expect: OpenSSL 3., cells: win-x64}\n")
	w.run("smoke", "dist").Want(t, 0, "on wine")

	w.run("pack", "dist", "--format", "symbols", "--out", "symbols").Want(t, 0)
	w.run("install", "dist", "windows", "--all", "--platform", "win-x64").Want(t, 0)
	_, signature, _ := strings.Cut(w.tool("objdump", "-p", "windows/paint.dll").Want(t, 0).Stdout, "RSDS signature ")
	w.tool("nm", filepath.Join("symbols", "buildid", signature[:32], "debuginfo")).Want(t, 0, "planted_crash")
	w.tool("ls", "windows/paint.lib", "windows/ggml-base.lib").Want(t, 0)
}
