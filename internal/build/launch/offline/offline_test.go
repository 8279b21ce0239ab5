//go:build linux

package offline

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestADownloadIsRefusedAndNamed(t *testing.T) {
	var requests atomic.Int32
	server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer server.Close()
	t.Setenv("no_proxy", "")
	t.Setenv("NO_PROXY", "")
	download := func(isolate bool, first string) string {
		dir := testkit.Write(t, t.TempDir(),
			map[string]string{"get.cmake": first + "\nfile(DOWNLOAD " + server.URL + " ${CMAKE_CURRENT_LIST_DIR}/page)"})
		return testkit.Exec(
			t,
			Command(t.Context(), isolate, testkit.Need(t, "cmake"), "-P", dir+"/get.cmake"),
		).Want(t,
			0).Stderr
	}
	const ignoreProxy = "set(ENV{no_proxy} *)"
	if host, _ := Refused(download(false, "")); strings.TrimSpace(host) != "127.0.0.1" || requests.Load() != 0 {
		t.Errorf("the proxy named %q, and %d requests passed it", host, requests.Load())
	}
	download(false, ignoreProxy)
	if requests.Swap(0) != 1 {
		t.Error("this test's download cannot reach the server, so it proves nothing")
	}
	testkit.Unshare(t)
	if !CanIsolate() {
		t.Fatal("this user may make namespaces, and CanIsolate denies it")
	}
	if _, refused := Refused(download(true, "") + download(true, ignoreProxy)); !refused || requests.Load() != 0 {
		t.Errorf("in a network of its own: named is %t, and %d requests left it", refused, requests.Load())
	}
}
