//go:build linux && amd64

package build_test

import (
	"os"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestImportJoinsAReleaseWhoseCoreHasOtherNames(t *testing.T) {
	for configuration, core := range map[string]string{"library-prefix: acme": "libacme-ggml-base.so.9", "linked: true": "libggml-base.so"} {
		t.Run(configuration, func(t *testing.T) {
			w := newWorkshop(t)
			w.write("ggmlpack.yaml", configuration)
			w.build("linux-x64/cpu/x64").Want(t, 0)
			w.run("install", "dist", "app", "--backend", "cpu").Want(t, 0)
			// patchelf is a locked tool.
			shared, err := fsutil.CacheRoot()
			w.must(err)
			w.env = append(w.env, "GGMLPACK_CACHE="+shared)

			stock := testkit.Compile(t, "gcc", w.path("stock/libggml-base.so.9"), "int base(void) { return 0; }",
				"-shared", "-fPIC", "-Wl,-soname,libggml-base.so.9")
			for folder, linkedTo := range map[string]string{"theirs": stock, "ours": w.path("app/" + core)} {
				testkit.Compile(t, "gcc", w.path(folder+"/libggml-opencl.so"),
					"int base(void); int ggml_backend_init(void) { return base(); }", "-shared", "-fPIC", linkedTo)
				w.run("import", folder, "--cell", "linux-x64/opencl").Want(t, 0)
				w.run("audit", "dist").Want(t, 0)
			}

			w.must(os.Remove(w.path("app/ggmlpack.json")))
			w.run("import", "app", "--cell", "linux-x64/cpu", "--ggml", "9.0.0").Want(t, 0)
		})
	}
}
