package oci_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/testkit/standin"
	"github.com/ggmlpack/ggmlpack/internal/testkit/testlibs"
)

func TestAPartForOneTargetSurvivesACopyOfTheImage(t *testing.T) {
	front, keychain := serve(t)
	dir := standin.Release(t, withRuntime)
	opened, err := release.Open(dir)
	testlibs.Must(t, err)
	runtime, _ := opened.Index.Part("linux-x64/vulkan/runtime")
	runtime.Kind = bundles.KindRuntimeTarget
	runtime.Of = runtime.ID
	runtime.Target = "one"
	part := standin.Stage(
		t,
		runtime,
		release.Input{Path: "kernels", Role: bundles.RoleData, Data: []byte("of one target")},
	)
	standin.Add(t, dir, withRuntime, part)

	repo := front.Host + "/team/ggml"
	mustPush(t, dir, repo)
	run(t, "oras", "cp", "--recursive", "--from-plain-http", "--to-plain-http",
		"--from-registry-config", keychain, "--to-registry-config", keychain,
		repo+":1.1.1", repo+"-copy:1.1.1").Want(t, 0)
	served := t.TempDir()
	testkit.Ggmlpack(t, "publish", "--no-smoke", "oci://"+repo+"-copy:1.1.1", served).Want(t, 0)
	if _, err := os.Stat(filepath.Join(served, part.Archive.Name)); err != nil {
		t.Error(err)
	}
}
