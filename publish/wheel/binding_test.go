package wheel_test

import (
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/publish/wheel"
)

func TestTheMainWheelNamesItsBindingAndItsHook(t *testing.T) {
	metadata := wheel.Metadata{Name: "my-app", Requires: []string{"llama-cpp-python==0.3.36"}}
	out, _ := pack(t, standin.Release(t, standin.Spec{}), metadata)
	files := read(t, out, "my_app"+linuxTag)
	wantTexts(t, files["my_app-1.1.1.dist-info/METADATA"], "\nRequires-Dist: llama-cpp-python==0.3.36\n")
	wantTexts(t, files["my_app-1.1.1.dist-info/entry_points.txt"], "hook-dirs = my_app_libs:_pyinstaller_hook_folders")
	wantTexts(t, files["my_app_libs/__init__.py"], "def _pyinstaller_hook_folders(")
	wantTexts(t, files["my_app_libs/hook-my_app_libs.py"], "\ndatas = ")
}
