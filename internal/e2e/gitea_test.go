package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/published"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

// Tests often run as root in a container. Nothing here may ask another host.
const giteaSettings = `I_AM_BEING_UNSAFE_RUNNING_AS_ROOT = true
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = PORT_NUMBER
ROOT_URL = http://127.0.0.1:PORT_NUMBER/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[service]
REQUIRE_SIGNIN_VIEW = true
[cron.update_checker]
ENABLED = false
`

// gitea starts the real one on loopback, closed to all but one user, and returns its host:port and that user's token.
func gitea(t *testing.T) (host, token string) {
	program := filepath.Join(filepath.Dir(published.Fetched(t, "gitea 1.25", "conda-meta", func(dir string) {
		run(
			t,
			dir,
			"micromamba",
			"create",
			"-q",
			"-y",
			"-p",
			filepath.Join(dir, "prefix"),
			"-c",
			"conda-forge",
			"--override-channels",
			"--no-deps",
			"gitea=1.25",
		).Want(t,
			0)
	})), "bin", "gitea")
	dir := t.TempDir()
	admin := func(words string) *exec.Cmd {
		return command(
			t,
			dir,
			program,
			append([]string{"--work-path", dir, "--config", filepath.Join(dir, "app.ini")}, strings.Fields(words)...)...)
	}
	host = testkit.Daemon(t, func(port string) *exec.Cmd {
		testkit.Write(t, dir, map[string]string{"app.ini": strings.ReplaceAll(giteaSettings, "PORT_NUMBER", port)})
		return admin("web")
	})
	created := testkit.Exec(t, admin("admin user create --username "+standin.User+" --password "+standin.Password+
		" --email releaser@example.com --must-change-password=false --access-token --access-token-scopes write:package")).Want(t, 0)
	return host, regexp.MustCompile(`[0-9a-f]{40}`).FindString(created.Stdout)
}

const printVersion = `
using System.Runtime.InteropServices;
System.Console.WriteLine("ggml " + Marshal.PtrToStringUTF8(ggml_version()));
[DllImport("ggml-base")] static extern nint ggml_version();
`

func TestAPrivateGiteaServesImagesPackagesAndWheels(t *testing.T) {
	testkit.Full(t)
	dist := testkit.Release(t, "linux-x64/rpc/x64")
	host, token := gitea(t)
	standin.Login(t, host, token)
	for name, value := range map[string]string{
		"NUGET_API_KEY": token, "NUGET_USERNAME": standin.User, "NUGET_PASSWORD": token, "TWINE_USERNAME": standin.User, "TWINE_PASSWORD": token,
	} {
		t.Setenv(name, value)
	}
	packages := host + "/api/packages/" + standin.User
	image := "oci://" + host + "/" + standin.User + "/ggml:1.1.1"
	feed := "http://" + packages + "/nuget/index.json"
	for _, destination := range []string{image, "nuget+" + feed, "pypi+http://" + packages + "/pypi"} {
		testkit.Ggmlpack(t, "publish", dist, destination).Want(t, 0, "written")
		if again := testkit.Ggmlpack(
			t,
			"publish",
			dist,
			destination,
		).Want(
			t,
			0,
			"present",
		); strings.Contains(
			again.Stdout,
			"written",
		) {
			t.Errorf("a second run sent more:\n%s", again.Stdout)
		}
	}

	t.Setenv("GGMLPACK_CACHE", t.TempDir())
	testkit.Ggmlpack(t, "check", image).Want(t, 0)

	s := testkit.NewSolution(t, feed)
	s.Project("App", "Exe", printVersion, "Ggml.Backend.Rpc")
	s.Run(
		s.Dotnet,
		"nuget",
		"update",
		"source",
		"local",
		"--username",
		standin.User,
		"--password",
		token,
		"--store-password-in-clear-text",
		"--allow-insecure-connections",
	).Want(t,
		0)
	s.Run(s.Dotnet, "run", "--project", "App").Want(t, 0, "ggml 1.1.1")

	site := t.TempDir()
	pip := command(t, site, "pip", "--isolated", "install", "--no-cache-dir", "--target", site, "--index-url",
		"http://"+standin.User+":"+token+"@"+packages+"/pypi/simple", "ggml[rpc]")
	// No other index may be asked for these names.
	pip.Env = []string{"PATH=" + os.Getenv("PATH"), "PIP_CONFIG_FILE=" + os.DevNull}
	testkit.Exec(t, pip).Want(t, 0, "ggml-rpc")
}
