package e2e

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestASignedDLLVerifiesAfterPacking(t *testing.T) {
	t.Parallel()
	needLockedTools(t)
	testkit.Need(t, "osslsigncode")
	work := testkit.Write(t, t.TempDir(), map[string]string{
		"ggmlpack.yaml": "sign: sh sign.sh {file}\n",
		"sign.sh":       `osslsigncode sign -certs cert.pem -key key.pem -in "$1" -out "$1.signed" && mv "$1.signed" "$1"`,
	})
	newCertificate := func() {
		run(t, work, "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=throw-away", "-days", "2",
			"-addext", "extendedKeyUsage=codeSigning", "-keyout", "key.pem", "-out", "cert.pem").Want(t, 0)
	}
	config := filepath.Join(work, "ggmlpack.yaml")
	// The signatures of a certificate that has been replaced must not come back from the cache,
	// though only the script names it.
	newCertificate()
	testkit.Release(t, "win-x64/cpu/x64", "--config", config)
	newCertificate()
	dist := testkit.Release(t, "win-x64/cpu/x64", "--config", config)
	testkit.Ggmlpack(t, "pack", dist).Want(t, 0)
	run(t, work, "unzip", "-qj", filepath.Join(dist, "ggml-1.1.1-win-x64-cpu.zip"), "*.dll", "*.dll.a").Want(t, 0)
	for _, name := range []string{"ggml.dll", "ggml-base.dll", "ggml-cpu-x64.dll"} {
		run(t, work, "osslsigncode", "verify", "-CAfile", "cert.pem", "-in", name).Want(t, 0, "Signature verification: ok")
	}
	must(os.Stat(filepath.Join(work, "libggml.dll.a")))(t)

	again := testkit.Release(t, "win-x64/cpu/x64", "--config", config)
	run(t, work, "cmp", filepath.Join(dist, "index.json"), filepath.Join(again, "index.json")).Want(t, 0)

	testkit.Write(t, work, map[string]string{"sign.sh": "true"})
	run(t, work, testkit.Binary(t), "build", "win-x64/cpu/x64").Want(t, 1, "must sign {file} in place")
}
