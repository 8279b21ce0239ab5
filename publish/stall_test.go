package publish_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

func TestNoCommandWaitsInSilence(t *testing.T) {
	dist := standin.Release(t, standin.Spec{})
	host := testkit.Silent(t)
	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	t.Setenv("NUGET_API_KEY", "key")
	standin.Login(t, host, standin.Password)
	for _, c := range []struct {
		args   []string
		status int
		says   string
	}{
		{[]string{"publish", dist, "oci://" + host + "/ggml:1"}, 1, "waiting for " + host},
		{[]string{"publish", dist, "nuget+http://" + host + "/v3/index.json"}, 1, "waiting for " + host},
		{[]string{"publish", dist, "pypi+http://" + host + "/"}, 1, "waiting for " + host},
		{[]string{"audit", "oci://" + host + "/ggml:1"}, 2, host},
		{[]string{"install", "oci://" + host + "/ggml:1", t.TempDir()}, 1, "waiting for"},
		{[]string{"install", "http://" + host + "/ggml", t.TempDir()}, 1, "waiting for"},
	} {
		testkit.Ggmlpack(t, c.args...).Want(t, c.status, c.says, "nothing came for")
	}
}
