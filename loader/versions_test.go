package loader_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

func TestPinRollBackAndRemove(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	versions := func(status int, verb string, more ...string) testkit.Result {
		t.Helper()
		return testkit.Ggmlpack(t, append([]string{"versions", verb, s.URL}, more...)...).Want(t, status)
	}
	first := s.publish(m.version(t, "1", sound))
	s.start("1", "cpu")
	wantText(t, versions(1, "rollback").Stderr, "cannot be rolled back")
	wantText(t, versions(2, "remove", "1").Stderr, "only stored version")
	s.publish(m.version(t, "2", sound))
	testkit.Ggmlpack(t, "update", s.URL, "--dry-run").Want(t, 0, "ggml 2 is offered, and would download")
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 0, "the next start uses ggml 2")

	versions(0, "rollback")
	s.start("1", "cpu")
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 0, "was rolled back")
	equal(t, "versions", s.states(), "2:rolled-back 1:current")
	s.publish(m.version(t, "3", sound))
	s.start("3", "cpu")

	wantText(t, versions(2, "pin", "7").Stderr, "stored ones are: 3")
	versions(2, "pin", "")
	versions(0, "pin", first[:20])
	requests := s.count("")
	_, err := loader.Prune(0)
	must(t, err)
	s.start("1", "cpu")
	equal(t, "requests while pinned", s.count(""), requests)
	testkit.Ggmlpack(t, "update", s.URL).Want(t, 0, "another version is pinned")
	wantText(t, versions(2, "remove", "1").Stderr, "pinned")
	versions(0, "unpin")
	s.start("3", "cpu")

	equal(t, "versions", s.states(), "3:current 1:stored")
	equal(t, "stored levels", len(stored(t, "parts/*/libggml-cpu-*")), 2)
	wantText(t, versions(0, "remove", "1").Stdout, "freed")
	equal(t, "stored levels, and their links", len(stored(t, "*/*/libggml-cpu-*")), 2)
	equal(t, "versions", s.states(), "3:current")
	s.start("3", "cpu", "--offline")
	testkit.Ggmlpack(t, "versions", m.cpuRelease()).Want(t, 2, "is on this machine")
}

func TestAPinnedVersionThatIsLostGivesWayToTheOfferedOne(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	s.publish(m.version(t, "1", sound))
	s.start("1", "cpu")
	must(t, loader.PinVersion(t.Context(), s.source(), "1"))
	for _, path := range stored(t, "*/*/libggml-cpu-*") {
		must(t, os.Remove(path))
	}
	s.remove("part-*")
	s.publish(m.version(t, "2", sound))
	_, said := s.start("2", "cpu")
	wantText(t, said, "held back")
}

// sign signs the release in dir with a new key, which it returns.
func sign(t *testing.T, dirs ...string) string {
	key := newSigner(t)
	for _, dir := range dirs {
		key.sign(t, dir, "index.json")
	}
	return key.public
}

func TestPinsHoldOnEveryPath(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	ctx := t.Context()
	first := m.version(t, "1", sound)
	key := sign(t, first)
	digest := s.publish(first)
	s.start("1", "cpu", "--pin-key", key)
	// The same index is signed again, and an application that pins the new key shares the store.
	s.start("1", "cpu", "--pin-key", sign(t, s.dir))
	// One that pins nothing takes a version which the key did not sign.
	s.publish(m.version(t, "2", sound))
	s.start("2", "cpu")
	for flag, pin := range map[[2]string]loader.Option{{"--pin-key", key}: loader.PinKey(key), {"--pin-digest", digest}: loader.PinDigest(digest)} {
		must(t, loader.PinVersion(ctx, s.source(), "2"))
		s.start("1", "cpu", flag[:]...)
		must(t, loader.PinVersion(ctx, s.source(), ""))
		s.start("1", "cpu", flag[:]...)
		s.start("1", "cpu", flag[0], flag[1], "--offline")
		equal(t, "versions", s.states(pin), "2:refused 1:current")
		wantIs(t, loader.PinVersion(ctx, s.source(), "2", pin), loader.ErrUntrusted)
		_, err := loader.Update(ctx, s.source(), pin)
		wantIs(t, err, loader.ErrUntrusted)
		_, err = loader.RollBack(ctx, s.source(), pin)
		wantIs(t, err, loader.ErrNotStored)
	}
	_, err := loader.Install(ctx, s.source(), t.TempDir(), loader.PinKey(key))
	wantIs(t, err, loader.ErrUntrusted)
	installed, err := loader.Install(ctx, s.source(), t.TempDir(), loader.PinDigest(digest))
	must(t, err)
	equal(t, "installed", installed.Version, "1")
	testkit.Ggmlpack(t, "check", s.URL, "--pin-key", key).Want(t, 1, "not trusted")
	_, err = loader.Open(ctx, s.URL, loader.Offline(), loader.PinKey(sign(t)))
	wantIs(t, err, loader.ErrUntrusted)
}

func TestAnOlderVersionOfAPublishedFolderOpensOnANewMachine(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	first := m.version(t, "1", noGPU)
	second := m.version(t, "2", noGPU)
	key := sign(t, first, second)
	digest, _, err := fsutil.HashFile(filepath.Join(first, "index.json"))
	must(t, err)
	for _, dir := range []string{first, second} {
		testkit.Ggmlpack(t, "publish", dir, s.dir).Want(t, 0)
	}
	for _, from := range []string{s.URL, s.dir, s.URL + "/ggml-1.index.json", filepath.Join(s.dir, "ggml-1.index.json")} {
		t.Setenv("GGMLPACK_CACHE", t.TempDir())
		run(t, 0, "devices", from, "--pin-digest", digest, "--pin-key", key)
		notice, err := os.ReadFile(stored(t, "sets/*/licenses/libggml-cpu-x64.so.txt")[0])
		equal(t, "version from "+from, []any{string(notice), err}, "[1 <nil>]")
	}
	equal(t, "version", run(t, 0, "devices", s.URL+"/ggml-1.index.json").Release.Version, "1")
	s.start("2", "cpu")
}

func TestPinsAndRollBacksHoldInInstallAndThroughRemovalAndDamage(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	for _, number := range []string{"1", "2"} {
		s.publish(m.version(t, number, sound))
		s.start(number, "cpu")
	}
	installs := func(want string) {
		t.Helper()
		index, err := loader.Install(t.Context(), s.source(), t.TempDir(), quiet)
		must(t, err)
		all, err := loader.InstallAll(t.Context(), s.source(), t.TempDir(), "linux-x64", quiet)
		must(t, err)
		equal(t, "installed", []string{index.Version, all.Version}, []string{want, want})
	}
	must(t, loader.PinVersion(t.Context(), s.source(), "1"))
	installs("1")
	must(t, os.Truncate(stored(t, "releases/*/versions.json")[0], 40))
	_, said := s.start("1", "cpu")
	wantText(t, said, "damaged")
	must(t, loader.PinVersion(t.Context(), s.source(), ""))

	testkit.Ggmlpack(t, "versions", "rollback", s.URL).Want(t, 0)
	installs("1")
	testkit.Ggmlpack(t, "versions", "remove", s.URL, "1").Want(t, 2, "not rolled back")
	testkit.Ggmlpack(t, "versions", "remove", s.URL, "2").Want(t, 0)
	s.start("1", "cpu")
	installs("1")

	for _, path := range stored(t, "releases/*/versions*.json") {
		must(t, os.Truncate(path, 40))
	}
	_, said = s.start("1", "cpu", "--offline")
	wantText(t, said, "must be made again")
}

func TestTheStoreKeepsWhatStartsAndNoMore(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	first := s.publish(m.version(t, "1", noGPU))
	s.start("1", "cpu", "--pin-digest", first)
	for _, number := range []string{"2", "3", "4", "5"} {
		s.publish(m.version(t, number, noGPU))
		testkit.Ggmlpack(t, "update", s.URL).Want(t, 0)
	}
	equal(t, "versions", s.states(), "5:current 4:stored 1:stored")
	equal(t, "stored levels", len(stored(t, "parts/*/libggml-cpu-*")), 3)
	testkit.Ggmlpack(t, "versions", "remove", s.URL, "1").Want(t, 2, "other pins")

	testkit.Ggmlpack(t, "cache", "prune", "--unused", "0").Want(t, 0)
	s.start("5", "cpu", "--offline")
	s.start("1", "cpu", "--offline", "--pin-digest", first)
	testkit.Ggmlpack(t, "cache", "prune", "--unused", "0", "--abandoned", "--dry-run").Want(t, 0, "MB")
	equal(t, "stored levels after a dry run", len(stored(t, "parts/*/libggml-cpu-*")), 3)
	testkit.Ggmlpack(t, "cache", "prune", "--unused", "0", "--abandoned").Want(t, 0)
	equal(t, "parts of an abandoned release", stored(t, "parts/*"), "[]")
}

func TestAReleaseOnThisMachineLeavesTwoVersionsInTheStore(t *testing.T) {
	m := newMachine(t, "", "")
	s := newSite(t)
	for _, number := range []string{"1", "2", "3", "4"} {
		s.publish(m.version(t, number, noGPU))
		run(t, 0, "devices", s.dir)
	}
	equal(t, "stored levels, and their links", len(stored(t, "*/*/libggml-cpu-*")), 4)
}
