//go:build linux && amd64

package bench

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"aead.dev/minisign"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
)

// commandLines are run in their order, and each may rest on those above it.
// $OUT is a new folder for each run. $SITE is a folder that $URL serves.
var commandLines = []struct{ name, line string }{
	{"init", "init $OUT"},
	{"matrix", "matrix"},
	{"matrix-github", "matrix --github"},
	{"doctor", "doctor"},
	{"build-dry-run", "build all --dry-run"},
	{"host", "host"},
	{"audit", "audit $DIST"},
	{"audit-diff", "audit --diff $DIST $DIST"},
	{"merge", "merge $OUT $DIST"},
	{"sign", "sign $DIST --key $KEY"},
	{"publish-first", "publish $DIST $SITE"},
	{"publish-unchanged", "publish $DIST $SITE"},
	{"publish-folder", "publish $DIST $OUT"},
	{"publish-registry", "publish $DIST $REGISTRY"},
	{"publish-mirror", "publish $REGISTRY $OUT"},
	{"publish-nuget", "publish $DIST nuget+$FEED"},
	{"publish-pypi", "publish $DIST pypi+$INDEX/legacy/"},
	{"publish-npm", "publish $DIST npm+$INDEX/"},
	{"access", "access $OUT $REGISTRY nuget+$FEED"},
	{"pack-tar", "pack $DIST --out $OUT --format tar"},
	{"pack-oci", "pack $DIST --out $OUT --format oci"},
	{"pack-nuget", "pack $DIST --out $OUT --format nuget"},
	{"pack-wheel", "pack $DIST --out $OUT --format wheel"},
	{"pack-npm", "pack $DIST --out $OUT --format npm"},
	{"pack-symbols", "pack $DIST --out $OUT --format symbols"},
	{"smoke", "smoke $DIST"},
	{"install-all", "install $DIST $APP --all"},
	{"install-unchanged", "install $DIST $APP --all"},
	{"why", "why $APP/libggml-base.so.1"},
	{"audit-installed", "audit $APP"},
	{"import", "import $APP --cell linux-x64/cpu --out $OUT"},
	{"devices-installed", "devices $APP"},
	{"pick", "pick $URL"},
	{"plan-first", "plan $URL"},
	{"plan", "plan $URL"},
	{"install", "install $URL $OUT"},
	{"devices", "devices $URL"},
	{"exec", "exec $URL -- true"},
	{"check", "check $URL"},
	{"bench", "bench $URL"},
	{"update", "update $URL"},
	{"versions", "versions $URL"},
	{"versions-pin", "versions pin $URL $VERSION"},
	{"versions-unpin", "versions unpin $URL"},
	{"report", "report $URL --out $OUT/report.json"},
	{"prune", "cache prune --dry-run"},
	// A target runs its command inside Mage's process, so it adds only Mage's start. These are one of each kind.
	{"mage-matrix", "mage matrix:list"},
	{"mage-doctor", "mage toolchains:doctor"},
	{"mage-build-dry-run", "mage build:all -dryrun"},
	{"mage-audit", "mage audit:path $DIST"},
	{"mage-merge", "mage release:merge $OUT $DIST"},
	{"mage-publish-folder", "mage publish:folder $OUT -release=$DIST"},
	{"mage-pack-oci", "mage pack:oci -release=$DIST -out=$OUT"},
	{"mage-check", "mage verify -release=$DIST"},
	{"mage-prune", "mage cache:prune -dryrun"},
}

// BenchmarkCommands times each command on the release in GGMLPACK_BENCH_RELEASE, or else on ggml's CPU backend.
// It compares the CPU time with that of one SHA-256 pass over the release, the least that a full check can cost.
func BenchmarkCommands(b *testing.B) {
	testkit.Full(b)
	original := os.Getenv("GGMLPACK_BENCH_RELEASE")
	if original == "" {
		original = testkit.Release(b)
	}
	values := prepareCommands(b, original)
	onePass := hashingTime(b, values["DIST"])
	b.Logf("one pass takes %.3f s", onePass)
	program := testkit.Binary(b)
	// The smoke command is the least that starts the loader in each bundle.
	checkout := testkit.Write(b, b.TempDir(), map[string]string{"smoke.yaml": "smoke: {run: 'true'}\n"})
	for _, command := range commandLines {
		b.Run(command.name, func(b *testing.B) {
			if command.name == "smoke" {
				b.Setenv("GGMLPACK_CONFIG", "smoke.yaml")
			}
			var cpu, peak float64
			for b.Loop() {
				values["OUT"] = b.TempDir()
				var args []string
				for word := range strings.FieldsSeq(command.line) {
					args = append(args, os.Expand(word, func(name string) string { return values[name] }))
				}
				cmd := exec.CommandContext(b.Context(), program, args...)
				cmd.Dir = checkout
				if args[0] == "mage" {
					cmd = exec.CommandContext(b.Context(), "go", append([]string{"tool"}, args...)...)
					cmd.Dir = testkit.Root()
				}
				cpu += measure(b, cmd).cpu
				peak = max(peak, testkit.PeakMB(cmd))
			}
			b.ReportMetric(cpu/float64(b.N), "cpu-s")
			b.ReportMetric(cpu/float64(b.N)/onePass, "cpu/sha256")
			b.ReportMetric(peak, "peak-MB")
		})
	}
}

// prepareCommands starts the servers, and returns the values of the names in commandLines.
func prepareCommands(b *testing.B, original string) map[string]string {
	b.Helper()
	work := b.TempDir()
	dist := filepath.Join(work, "dist")
	site := filepath.Join(work, "site")
	check(b, os.CopyFS(dist, os.DirFS(original)))
	opened, err := release.Open(dist)
	check(b, err)
	_, key, err := minisign.GenerateKey(nil)
	check(b, err)
	keyText, err := key.MarshalText()
	check(b, err)
	testkit.Write(b, work, map[string]string{"release.key": string(keyText)})
	registry := standin.Registry(b)
	standin.Login(b, registry.Host, standin.Password)
	for _, name := range []string{"NUGET_API_KEY", "NPM_TOKEN", "TWINE_USERNAME", "TWINE_PASSWORD"} {
		b.Setenv(name, standin.Password)
	}
	b.Setenv("GGMLPACK_CACHE", testkit.ColdCache(b))
	return map[string]string{
		"DIST":     dist,
		"VERSION":  opened.Index.Version,
		"KEY":      filepath.Join(work, "release.key"),
		"APP":      filepath.Join(work, "app"),
		"SITE":     site,
		"URL":      standin.Serve(b, http.FileServer(http.Dir(site))).URL,
		"REGISTRY": "oci://" + registry.Host + "/ggml:latest",
		"FEED":     standin.NewFeed(b).Index,
		"INDEX":    standin.Serve(b, &forgetfulIndex{}).URL,
	}
}

// hashingTime returns the CPU time that this process takes to hash each archive of a release.
func hashingTime(b *testing.B, dist string) float64 {
	b.Helper()
	opened, err := release.Open(dist)
	check(b, err)
	before := ownCPUTime(b)
	for _, part := range opened.Index.Parts {
		_, _, err := fsutil.HashFile(opened.Staged(part).ArchivePath)
		check(b, err)
	}
	return (ownCPUTime(b) - before).Seconds()
}

func ownCPUTime(b *testing.B) time.Duration {
	b.Helper()
	var usage syscall.Rusage
	check(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}
