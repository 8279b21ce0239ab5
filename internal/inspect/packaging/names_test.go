package packaging

import "testing"

func TestWhichDependencyIsNamedLikeALibrary(t *testing.T) {
	p := Package{
		Depends: []string{
			"numpy",
			"zlib1g",
			"libgcc-s1",
			"nvidia-cublas-cu12",
			"nvidia-cuda-nvrtc-cu12",
			"libyaml-0-2",
			"vc14_runtime",
			"libfoo.so.1",
		},
	}
	for library, want := range map[string]string{
		"libz.so.1": "zlib1g", "libgcc_s.so.1": "libgcc-s1", "cublasLt64_12.dll": "nvidia-cublas-cu12", "@rpath/libyaml-0.2.dylib": "libyaml-0-2",
		"MSVCP140.dll": "vc14_runtime", "libfoo.so.1": "libfoo.so.1",
		"libfoo.so.2": "", "libgomp.so.1": "", "libcudart.so.12": "", "libzstd.so.1": "", "libnuma.so.1": "", "1": "",
	} {
		if got := p.Supplier(library); got != want {
			t.Errorf("%s is left to %q, want %q", library, got, want)
		}
	}
}
