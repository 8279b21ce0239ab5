package e2e

import (
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/build/notices"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/source"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

func TestABundleHoldsTheNoticesOfAllThatIsInIt(t *testing.T) {
	needLockedTools(t)
	everywhere := []string{
		"Version 3, 29 June 2007",
		"GCC RUNTIME LIBRARY EXCEPTION",
		"Copyright 2024 Mozilla Foundation",
		"Jeffrey Quesnelle and Bowen Peng",
	}
	for cell, want := range map[string]struct{ texts, embedded []string }{
		"linux-x64/cpu/x64": {everywhere, []string{"libgcc", "libstdc++", "llamafile", "yarn"}},
		"win-x64/cpu/x64": {
			slices.Concat(everywhere, []string{"Zope Public License", "Lockless Inc"}),
			[]string{"libgcc", "libgomp", "libstdc++", "llamafile", "mingw-w64-runtime", "winpthreads", "yarn"},
		},
	} {
		built := must(release.Open(testkit.Release(t, cell)))(t)
		var texts strings.Builder
		var embedded []string
		for _, part := range built.Index.Parts {
			err := built.Staged(part).Walk(func(file bundles.File, content io.Reader) (err error) {
				if file.Role == bundles.RoleLicense {
					_, err = io.Copy(&texts, content)
				}
				return err
			})
			if err != nil {
				t.Fatal(err)
			}
			for _, component := range part.Components {
				if component.Embedded && component.License != "" && component.PURL != "" {
					embedded = append(embedded, component.Name)
				}
			}
		}
		for _, text := range want.texts {
			if !strings.Contains(texts.String(), text) {
				t.Errorf("no licence text of %s says %q", cell, text)
			}
		}
		slices.Sort(embedded)
		if !slices.Equal(embedded, want.embedded) {
			t.Errorf("%s names %q as compiled in, want %q", cell, embedded, want.embedded)
		}
	}
}

func TestTheSYCLBackendsSourceCallsForLLVMsTerms(t *testing.T) {
	testkit.Slow(t)
	tree := must(source.Get(t.Context(), source.Request{Version: "1.1.1", Cache: must(fsutil.CacheRoot())(t)}))(t)
	names := slices.DeleteFunc(
		slices.Clone(tree.Files()),
		func(name string) bool { return !strings.HasPrefix(name, "src/ggml-sycl/") },
	)
	set := notices.New("licenses/ggml-sycl")
	if err := set.AddSource(tree, names, nil); err != nil {
		t.Fatal(err)
	}
	const terms = "Apache License Version 2.0, January 2004 ... END OF TERMS AND CONDITIONS ... LLVM Exceptions to the Apache 2.0 License"
	set.AddTerms(nil, []string{testkit.Write(t, t.TempDir(), map[string]string{"LICENSE": terms}) + "/LICENSE"})
	if notice := string(
		set.Texts["NOTICE"],
	); !strings.Contains(notice, "Intel Corporation") || !strings.Contains(notice, "Codeplay") ||
		string(set.Texts["Apache-2.0.txt"]) != terms ||
		len(set.Lacking) > 0 {
		t.Errorf("components %v, lacking %v, notice:\n%s", set.Components, set.Lacking, notice)
	}
}
