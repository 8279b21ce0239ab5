package loader_test

import (
	"archive/zip"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"
	"testing/fstest"

	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
)

func TestOpenAfterABindingHasUnloadedTheBackends(t *testing.T) {
	if !isolated(t, func() { newMachine(t, hopper, "") }) {
		return
	}
	first := open(t, getKit(t).gpuRelease())
	call := func(name string, args ...uintptr) uintptr {
		address, err := first.Symbol(name)
		must(t, err)
		return dl.Func(address).Call(args...)
	}
	for range 2 {
		for call("ggml_backend_reg_count") > 0 {
			call("ggml_backend_unload", call("ggml_backend_reg_get", 0))
		}
		rt := open(t, getKit(t).gpuRelease())
		equal(t, "devices in ggml's registry", call("ggml_backend_dev_count"), 2)
		for _, device := range append(rt.Devices(), first.Devices()...) {
			must(t, loader.Prove(device))
		}
	}
}

// filesUnder returns the regular files of dir, below a prefix.
func filesUnder(t *testing.T, prefix, dir string) fstest.MapFS {
	files := fstest.MapFS{}
	must(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			files[prefix+path] = &fstest.MapFile{Mode: 0o755}
			files[prefix+path].Data, err = os.ReadFile(filepath.Join(dir, path))
		}
		return err
	}))
	return files
}

func TestAnArchivePackedOnAMacOpensAndIsMendedInPlace(t *testing.T) {
	files := filesUnder(t, "ggml/", newMachine(t, "", "").installed())
	for _, name := range []string{"__MACOSX/ggml/._ggmlpack.json", "._ggml", ".DS_Store", "ggml/._libggml-cpu-x64.so"} {
		files[name] = &fstest.MapFile{Data: []byte("Mac OS X")}
	}
	archive, err := os.Create(filepath.Join(t.TempDir(), "Archive.zip"))
	must(t, err)
	packer := zip.NewWriter(archive)
	must(t, errors.Join(packer.AddFS(files), packer.Close(), archive.Close()))
	run(t, 0, "devices", archive.Name())

	library := stored(t, "archives/*/libggml-base.so.*")[0]
	saved := filepath.Join(
		testkit.Write(t, filepath.Dir(library), map[string]string{"chats/today": "the program's own"}), "chats", "today",
	)
	must(t, os.Truncate(library, 10))
	run(t, 0, "devices", archive.Name())
	text, err := os.ReadFile(saved)
	equal(t, "what the program wrote", []any{string(text), err}, "[the program's own <nil>]")
}

func TestAnEmbeddedReleaseNeedsNoSub(t *testing.T) {
	files := filesUnder(t, "assets/ggml/", newMachine(t, "", "").cpuRelease())
	_, err := loader.Install(t.Context(), loader.FS(files), t.TempDir())
	must(t, err)
	files["assets/other/index.json"] = files["assets/ggml/index.json"]
	_, err = loader.Pick(t.Context(), loader.FS(files))
	testkit.WantError(t, err, "assets/ggml, assets/other", "fs.Sub")
}
