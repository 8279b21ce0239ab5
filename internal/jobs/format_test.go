package jobs

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/publish"
)

// memo stands for the package of a new format, which writes a release's version into a file.
type memo struct{ path, text string }

func packMemo(ctx context.Context, rel *publish.Release, dir, prefix string) ([]publish.Artifact, error) {
	return memo{filepath.Join(dir, "memo"), prefix + rel.Index.Version}.Send(ctx)
}

func prepareMemo(_ context.Context, rel *publish.Release, address, prefix string) (publish.Delivery, error) {
	if address == "full" {
		return nil, errors.New("there is no room")
	}
	return memo{address, prefix + rel.Index.Version}, nil
}

func (m memo) Send(context.Context) ([]publish.Artifact, error) {
	return []publish.Artifact{{Name: m.text, Status: publish.Written}}, os.WriteFile(m.path, []byte(m.text), 0o644)
}

func (memo) Close() {}

func TestANewFormatIsOnePackageAndOneRow(t *testing.T) {
	prefix := func(s settings) string { return s.prefix }
	usual := formats
	t.Cleanup(func() { formats = usual })
	formats = append(slices.Clone(formats), format{
		names:       []string{"memo"},
		writes:      "a short note",
		pack:        with(packMemo, prefix),
		destination: "memo+FILE",
		scheme:      "memo+",
		example:     "memo+version.txt",
		about:       "a file",
		prepare:     with(prepareMemo, prefix),
		flags:       []string{"--prefix"},
	})
	help := strings.Join(append(DestinationExamples(), FormatNames(), FormatHelp(), DestinationHelp()), "\n")
	for _, want := range []string{"or memo", "a short note", "memo+FILE", "memo+version.txt"} {
		if !strings.Contains(help, want) {
			t.Errorf("the help lacks %q:\n%s", want, help)
		}
	}

	outgoing := Outgoing{Release: standin.Release(t, standin.Spec{}), Prefix: "v"}
	t.Chdir(t.TempDir())
	if _, err := (Pack{Outgoing: outgoing, Format: "memo", Out: "."}).Run(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	_, err := Publish{Outgoing: outgoing, Destinations: []string{"memo+first", "site", "memo+full"}}.Run(t.Context(), nil)
	testkit.WantError(t, err, "memo+full", "no room", "no destination got anything")
	if made, _ := os.ReadDir("."); len(made) != 1 {
		t.Fatalf("a refused run left %v", made)
	}
	sent, err := Publish{Outgoing: outgoing, Destinations: []string{"memo+first", "site"}}.Run(t.Context(), nil)
	if err != nil || sent.Digest != "" || len(sent.Others) != 1 || sent.Others[0].Digest == "" {
		t.Fatalf("got %+v, %v", sent, err)
	}
	for _, name := range []string{"memo", "first"} {
		if text, _ := os.ReadFile(name); string(text) != "v1.1.1" {
			t.Errorf("%s holds %q", name, text)
		}
	}
}

func TestFormatFor(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct{ destination, format, address, says string }{
		{"site/ggml", "tar", "site/ggml", ""},
		{"./www.example.com/ggml", "tar", "./www.example.com/ggml", ""},
		{"OCI://registry.example.com/ggml", "oci", "OCI://registry.example.com/ggml", ""},
		{"NuGet+https://feed.example.com/a+b", "nuget", "https://feed.example.com/a+b", ""},
		{"npm+https://registry.example.com/", "npm", "https://registry.example.com/", ""},
		{"pypi+https://index.example.com/", "wheel", "https://index.example.com/", ""},
		{"", "", "", "cannot publish"},
		{"https://me:hunter2@feed.example.com/", "", "", "cannot publish"},
		{"nuget:feed", "", "", "cannot publish"},
		{"registry.example.com/team/ggml", "", "", "looks like an address"},
		{"team/ggml:latest", "", "", "looks like an address"},
	} {
		f, err := formatFor(c.destination)
		if c.says != "" {
			if err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "hunter2") {
				t.Errorf("%q gave %v", c.destination, err)
			}
		} else if err != nil || f.names[0] != c.format || f.address(c.destination) != c.address {
			t.Errorf("%q gave %v, %v", c.destination, f.names, err)
		}
	}
}

func TestFlagsMustFitAFormatInUse(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, c := range []struct {
		flags   Outgoing
		formats string
		says    string
	}{
		{Outgoing{Keep: 2, Prefix: "x"}, "nuget tar", ""},
		{Outgoing{Channels: []string{"v*"}, TakeOver: true}, "oci", ""},
		{Outgoing{Limits: []string{"None", "github-release"}}, "tar", ""},
		{Outgoing{Layout: "flat"}, "tar", ""},
		{Outgoing{Keep: 2}, "oci", "--keep goes with the format tar"},
		{Outgoing{Keep: -1}, "tar", "at least 1"},
		{Outgoing{Prefix: "x"}, "tar oci", "--prefix goes with the format nuget"},
		{Outgoing{Layout: "llamasharp"}, "wheel", "--layout goes with the format nuget"},
		{Outgoing{Layout: "deep"}, "nuget", "unknown layout"},
		{Outgoing{Channels: []string{"v["}}, "oci", "neither a tag nor a pattern"},
		{Outgoing{Layout: "node-llama-cpp@3.22.3"}, "nuget", "goes with the format npm"},
		{Outgoing{Layout: "node-llama-cpp"}, "npm", "node-llama-cpp@3.22.3"},
		{Outgoing{Layout: "llamasharp"}, "npm", "goes with the format nuget"},
		{Outgoing{Limits: []string{"pypi"}}, "nuget", "goes with pypi+URL"},
		{Outgoing{Limits: []string{"other"}}, "nuget", "unknown limits"},
		{Outgoing{MaxSize: "large"}, "tar", "--max-size"},
	} {
		var used []format
		for name := range strings.FieldsSeq(c.formats) {
			f, _ := formatNamed(name)
			used = append(used, f)
		}
		_, _, err := c.flags.read(nil, used, "")
		if (err == nil) != (c.says == "") || err != nil && !strings.Contains(err.Error(), c.says) {
			t.Errorf("%+v with %s gave %v", c.flags, c.formats, err)
		}
	}
}

func TestLocalFolder(t *testing.T) {
	t.Chdir(testkit.Write(t, t.TempDir(), map[string]string{"layout/oci-layout": "{}"}))
	for from, want := range map[string]string{
		"dist":                            "dist",
		"dist/index.json":                 "dist",
		"site/ggml-1.0.index.json":        "",
		"layout":                          "",
		"layout:1.0":                      "",
		"https://example.com/ggml":        "",
		"oci://registry.example.com/ggml": "",
	} {
		if got := localFolder(from); got != want {
			t.Errorf("%s gave %q", from, got)
		}
	}
}
