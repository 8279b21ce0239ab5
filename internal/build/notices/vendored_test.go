package notices

import (
	"slices"
	"testing"
)

func TestVendoredCodeGetsItsVersionAndPackageURL(t *testing.T) {
	set := vendoredSet{}
	for _, file := range [][2]string{
		{"vendor/cpp-httplib/httplib.cpp", "int x;"},
		{"vendor/cpp-httplib/httplib.h", "#define CPPHTTPLIB_VERSION \"0.58.0\"\n"},
		{"vendor/miniaudio/miniaudio.h", "#define MA_VERSION_MAJOR 0\r\n#define MA_VERSION_MINOR 11\r\n" +
			"#define MA_VERSION_REVISION 25\r\n#define DR_VERSION \"9.9\"\n"},
		{"examples/stb_image.h", "/* stb_image - v2.30 - an image loader */"},
		{"src/subprocess.h", "// the project's own"},
		{"deps/mixer/mixer.h", "// https://github.com/Acme/mixer.git\n#define MIXER_VERSION \"v1.2\"\n"},
		{"deps/tiny.h", "#define TINY_VERSION_MAJOR 3\n#define TINY_VERSION_MINOR 1\n"},
		{"deps/plain/plain.c", ""},
	} {
		set.add(vendoredAs(file[0], nil), file[0], []byte(file[1]), nil)
	}
	var got []string
	for _, library := range set {
		if library != nil {
			got = append(got, library.name+" "+library.purl(library.name, library.version))
		}
	}
	slices.Sort(got)
	want := []string{
		"cpp-httplib pkg:github/yhirose/cpp-httplib@v0.58.0", "miniaudio pkg:github/mackron/miniaudio@0.11.25",
		"mixer pkg:github/acme/mixer@1.2", "plain ", "stb_image pkg:github/nothings/stb@2.30", "tiny pkg:generic/tiny@3.1",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}
