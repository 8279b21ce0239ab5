package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAFinishedReleaseIsSignedWholeOrNotAtAll(t *testing.T) {
	t.Parallel()
	testkit.Need(t, "osslsigncode")
	dist := standin.Release(t, standin.Spec{
		Platforms: []matrix.Platform{matrix.LinuxX64, matrix.WinX64},
		Backends:  []matrix.Backend{matrix.RPC},
		Runtime:   100,
	})
	const script = `osslsigncode sign -certs cert.pem -key key.pem -in "$1" -out "$1.signed" && mv "$1.signed" "$1"`
	work := testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": "name: ggml\n"})
	run(t, work, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=throw-away", "-days", "2",
		"-addext", "extendedKeyUsage=codeSigning", "-keyout", "key.pem", "-out", "cert.pem").Want(t, 0)
	run(t, work, "minisign", "-G", "-W", "-p", "release.pub", "-s", "release.key").Want(t, 0)
	ggmlpack := testkit.Binary(t)
	index := filepath.Join(dist, "index.json")
	unsigned := string(testlibs.Read(t, index))

	run(t, work, ggmlpack, "sign", dist, "--binaries").Want(t, 2, "no command to sign with")
	run(t, work, ggmlpack, "sign", dist, "--binaries", "--if-any").Want(t, 0, "no binary was signed")
	testkit.Write(t, work, map[string]string{"ggmlpack.yaml": "sign: sh sign.sh {file}\n"})
	for failure, text := range map[string]string{
		"the token is locked":       `case $1 in *rpc*) echo the token is locked >&2; exit 1;; esac; ` + script,
		"must sign {file} in place": "true",
		"would fail the audit":      `truncate -s 700 "$1"`,
	} {
		testkit.Write(t, work, map[string]string{"sign.sh": text})
		run(t, work, ggmlpack, "sign", dist, "--binaries").Want(t, 1, failure, "is unchanged")
		if string(testlibs.Read(t, index)) != unsigned {
			t.Fatalf("the release changed, though %s", failure)
		}
	}

	testkit.Write(t, work, map[string]string{"sign.sh": script})
	linux := must(filepath.Glob(filepath.Join(dist, "part-linux-*")))(t)
	runtimes := must(filepath.Glob(filepath.Join(dist, "part-*-runtime-*")))(t)
	run(t, work, ggmlpack, "sign", dist, "--binaries", "--key", "release.key").Want(t, 0, "ggml-rpc.dll")
	for _, archive := range append(linux, runtimes...) {
		must(os.Stat(archive))(t)
	}
	run(
		t,
		work,
		ggmlpack,
		"install",
		dist,
		"app",
		"--all",
		"--platform",
		"win-x64",
		"--pin-key",
		"release.pub",
	).Want(
		t,
		0,
	)
	for _, name := range []string{"ggml.dll", "ggml-base.dll", "ggml-cpu-x64.dll", "ggml-rpc.dll"} {
		run(t, work, "osslsigncode", "verify", "-CAfile", "cert.pem", "-in", "app/"+name).
			Want(t, 0, "Signature verification: ok")
	}
	run(t, work, ggmlpack, "audit", dist).Want(t, 0)

	run(t, work, ggmlpack, "sign", standin.Release(t, standin.Spec{}), "--binaries").Want(t, 2, "nothing to sign")
}
