//go:build linux && amd64

package pipeline

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestAMissingRightStopsTheRunBeforeItBuilds(t *testing.T) {
	feed := standin.NewFeed(t)
	npm := standin.Serve(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Authorization") == "Bearer expired" {
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	for want, inputs := range map[string]map[string]string{
		"NUGET_API_KEY":   {"inputs.nuget": feed.Index, "secrets.nuget-api-key": "expired"},
		"401":             {"inputs.npm": npm.URL, "secrets.npm-token": "expired"},
		"contents: write": {"inputs.github-release": "v1"},
		"id-token: write": {"inputs.provenance": "true"},
		"image and base":  {"inputs.image": feed.Host + "/app"},
	} {
		w := newWorkflow(t, t.TempDir(), inputs)
		testkit.Write(t, w.github, map[string]string{"read-only": ""})
		_, result := w.job("access", nil)
		result.Want(t, 1, want)
	}
}

func TestThePlanGivesEachShardItsRunner(t *testing.T) {
	w := newWorkflow(t, t.TempDir(), map[string]string{
		"inputs.selectors": "linux-x64/hip/x64 linux-arm64/cpu osx-arm64/metal",
		"inputs.runners":   `{"linux-x64/hip": ["self-hosted", "large"], "ubuntu-24.04": "ours"}`,
	})
	r, result := w.job("plan", nil)
	result.Want(t, 0)
	var plan struct {
		Include []struct {
			Cells, Runner string
			RunsOn        json.RawMessage `json:"runs_on"`
		}
	}
	check(t, json.Unmarshal([]byte(strings.TrimPrefix(r.lines("output")[0], "matrix=")), &plan))
	seen := map[string]bool{}
	for _, shard := range plan.Include {
		want := `"ours"`
		if strings.Contains(shard.Cells, "/hip/") {
			want = `["self-hosted","large"]`
		} else if strings.Contains(shard.Cells, "osx") {
			want = `"` + shard.Runner + `"`
		}
		if string(shard.RunsOn) != want {
			t.Errorf("%s runs on %s, want %s", shard.Cells, shard.RunsOn, want)
		}
		seen[want] = true
	}
	if len(seen) != 3 {
		t.Errorf("the plan has the runners %v", seen)
	}
}

func TestThePlanWarnsOfTheSizeOfAMDsRuntime(t *testing.T) {
	dir := testkit.Write(t, t.TempDir(), map[string]string{"ggmlpack.yaml": "toolchain: system"})
	w := newWorkflow(t, dir, map[string]string{"inputs.selectors": "linux-x64/hip/x64", "inputs.github-release": "v1"})
	_, result := w.job("plan", nil)
	result.Want(t, 0, "::warning::", "2 GiB")
}

func TestAPrivateRepositorysShardsAreSmaller(t *testing.T) {
	longest := func(private string) (minutes int) {
		w := newWorkflow(t, t.TempDir(), map[string]string{
			"inputs.selectors":                "*/cuda13",
			"github.event.repository.private": private,
		})
		r, result := w.job("plan", nil)
		result.Want(t, 0)
		var ahead []struct{ Minutes int }
		check(t, json.Unmarshal([]byte(strings.TrimPrefix(r.lines("output")[1], "device-code=")), &ahead))
		for _, build := range ahead {
			minutes = max(minutes, build.Minutes)
		}
		return minutes
	}
	if public, private := longest("false"), longest("true"); private == 0 || private >= public {
		t.Errorf("a job compiles for %d minutes in a private repository, and for %d in a public one", private, public)
	}
}

func TestTheSignCommandGetsItsSecretsAsText(t *testing.T) {
	repository := testkit.Write(t, t.TempDir(), map[string]string{
		"ggmlpack.yaml": "sign: sh sign.sh {file}\n",
		"sign.sh":       `printf %s "$TOKEN" >> "$1"`,
	})
	const token = `a $b "c" = 100%`
	w := newWorkflow(
		t,
		repository,
		map[string]string{"secrets.SIGN_SECRETS": "# the token\r\nTOKEN=" + token + "\r\n\r\n"},
	)
	shard := standin.Release(t, standin.Spec{Platforms: []matrix.Platform{matrix.WinX64}})
	check(t, os.CopyFS(filepath.Join(w.artifacts, "ggmlpack-shard-1"), os.DirFS(shard)))
	r, result := w.job("sign", nil)
	result.Want(t, 0, "ggml-base.dll")
	if !slices.Contains(r.lines("env"), "TOKEN="+token) || !strings.Contains(w.said, "::add-mask::"+token+"25\n") {
		t.Errorf("the variables are %q, and the log is:\n%s", r.lines("env"), w.said)
	}

	w.context["secrets.SIGN_SECRETS"] = "KEY=-----BEGIN\nsecret line\n"
	_, result = w.job("sign", nil)
	result.Want(t, 1, "must be NAME=value")
	if strings.Contains(w.said, "secret line") {
		t.Errorf("the log holds a secret:\n%s", w.said)
	}
}

func TestAGitHubReleaseIsPublishedWholeAndNeverChanged(t *testing.T) {
	w := newWorkflow(t, t.TempDir(), map[string]string{"inputs.github-release": "v1"})
	site := testkit.Write(t, filepath.Join(w.artifacts, "ggmlpack-release"),
		map[string]string{"a.zip": "a", "b.zip": "b", "index.json": "{}", "part.tar.gz": "p"})
	want := func(status int, draft, uploads string, texts ...string) {
		t.Helper()
		_, result := w.job("github-release", nil)
		result.Want(t, status, texts...)
		for name, want := range map[string]string{"draft": draft, "uploads": uploads} {
			if got, _ := os.ReadFile(filepath.Join(w.github, name)); strings.Join(strings.Fields(string(got)), " ") != want {
				t.Fatalf("%s is %q, want %q", name, got, want)
			}
		}
	}
	const all = "; a.zip ; b.zip part.tar.gz ; index.json"
	testkit.Write(t, w.github, map[string]string{"cut": "b.zip"})
	want(1, "true", "; a.zip")
	testkit.Write(t, w.github, map[string]string{"cut": ""})
	want(0, "false", all)
	testkit.Write(t, w.github, map[string]string{"draft": "true", "body": "Somebody's notes"})
	want(0, "true", all)
	testkit.Write(t, site, map[string]string{"c.zip": "c", "index.json": "[]"})
	want(1, "true", all, "another index.json, which is never replaced")
}
