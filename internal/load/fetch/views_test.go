package fetch

import (
	"fmt"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
)

func sampleIndex() *bundles.Index {
	part := func(id string, kind bundles.Kind, folder, path string) bundles.Part {
		file := bundles.File{Path: path, Role: bundles.RoleLibrary, SHA256: id}
		return bundles.Part{ID: id, Kind: kind, Folder: folder, Files: []bundles.File{file}}
	}
	return &bundles.Index{
		Bundles: []bundles.Bundle{
			{Platform: "linux-x64", Backend: "cpu", Parts: []string{"core"}},
			{Platform: "linux-x64", Backend: "cuda13", Parts: []string{"core", "cuda"}},
			{Platform: "linux-x64", Backend: "vulkan", Parts: []string{"core", "vulkan"}},
		},
		Parts: []bundles.Part{
			part("core", bundles.KindCore, "", "libggml.so"),
			part("cuda", bundles.KindBackend, "cuda13", "cuda13/libggml-cuda.so"),
			part("vulkan", bundles.KindBackend, "vulkan", "libggml-vulkan.so"),
		},
	}
}

func TestViewsLeaveTheVerifiedIndexAsItIs(t *testing.T) {
	index := sampleIndex()
	for list, want := range map[string]string{
		"linux-x64/cpu":    "[linux-x64/cpu] 1",
		"linux-x64/vulkan": "[linux-x64/cpu linux-x64/vulkan] 2",
	} {
		view := narrow(index, list)
		if got := fmt.Sprint(view.Bundles, len(view.Parts)); got != want {
			t.Errorf("%s: got %s, want %s", list, got, want)
		}
	}
	flat, subfolders := flatten(index)
	if got := fmt.Sprint(flat.Parts[1].Files[0].Path, " ", subfolders); got != "libggml-cuda.so map[cuda:cuda13]" {
		t.Errorf("flattened: %s", got)
	}
	if fmt.Sprintf("%#v", *index) != fmt.Sprintf("%#v", *sampleIndex()) {
		t.Errorf("the index has changed: %#v", index)
	}
}

func TestDownloadsNeedTheSameCore(t *testing.T) {
	shipped := &Release{Source: folder{dir: "app"}, Index: narrow(sampleIndex(), "linux-x64/vulkan")}
	other := &Release{Source: folder{dir: "server"}, Index: sampleIndex()}
	joined, err := shipped.WithDownloads(other, "linux-x64")
	if err != nil || len(joined.Index.Bundles) != 3 || len(shipped.Index.Bundles) != 2 {
		t.Fatalf("%v, %v", joined, err)
	}
	for i, want := range []bool{false, true, false} {
		if part := other.Index.Parts[i]; joined.IsDownloaded(part) != want {
			t.Errorf("%s is downloaded: want %t", part.ID, want)
		}
	}
	other.Index.Parts[0].Files[0].SHA256 = "another"
	if _, err := shipped.WithDownloads(other, "linux-x64"); err == nil {
		t.Error("a backend of another core was taken")
	}
}
