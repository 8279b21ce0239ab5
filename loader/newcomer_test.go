package loader_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func TestBackendsThatTheLoaderHasNeverHeardOf(t *testing.T) {
	for _, c := range []struct {
		name   string
		traits bundles.Traits
		option loader.Option
		chosen string
	}{
		{"no traits", bundles.Traits{}, nil, "[cuda13 sycl cpu]"},
		{"no traits, named", bundles.Traits{}, loader.Only("cuda14"), "[cuda14 cpu]"},
		{"on request", bundles.Traits{Driver: "cuda", Priority: 610, OnRequest: true}, nil, "[cuda13 sycl cpu]"},
		{"better on a known API", bundles.Traits{Driver: "cuda", Priority: 610}, nil, "[cuda14 sycl cpu]"},
		{"worse on a known API", bundles.Traits{Driver: "cuda", Priority: 100}, nil, "[cuda13 sycl cpu]"},
		{"one of a family", bundles.Traits{Driver: "cuda", Priority: 610, Family: "cuda"}, loader.Only("cuda"), "[cuda14 cpu]"},
		{"no probe", bundles.Traits{Driver: "npu", Priority: 450}, nil, "[cuda13 cuda14 sycl cpu]"},
		{"no probe, after the CPU", bundles.Traits{Driver: "npu", Priority: -1}, nil, "[cuda13 sycl cuda14 cpu]"},
	} {
		t.Run(c.name, func(t *testing.T) {
			index := wholeIndex(t, matrix.LinuxX64)
			index, err := release.Assemble(
				*index,
				append(
					index.Parts,
					bundles.Part{
						ID:       "new",
						Kind:     bundles.KindBackend,
						Platform: matrix.LinuxX64,
						Backend:  "cuda14",
						Traits:   c.traits,
					},
				),
			)
			must(t, err)
			options := []loader.Option{quiet}
			if c.option != nil {
				options = append(options, c.option)
			}
			choice, err := loader.Choose(index, described(t, "laptop"), options...)
			must(t, err)
			equal(t, "chosen", choice.Chosen, c.chosen)
		})
	}
}

// withNewcomer returns a release with a stand-in backend, acme, whose driver API no loader can ask.
func (m machine) withNewcomer(t *testing.T, priority int) string {
	dir := filepath.Join(t.TempDir(), "dist")
	must(t, os.CopyFS(dir, os.DirFS(m.cpuRelease())))
	index, err := loader.InstallAll(t.Context(), loader.FS(os.DirFS(dir)), t.TempDir(), matrix.LinuxX64)
	must(t, err)
	module := m.module(t, filepath.Join(t.TempDir(), "libggml-acme.so"), "Tensile", "ACME_STANDIN", "ACME_VISIBLE")
	part := bundles.Part{
		Kind:     bundles.KindBackend,
		Platform: matrix.LinuxX64,
		Backend:  "acme",
		Traits:   bundles.Traits{Driver: "acme", Priority: priority, Registry: "Tensile"},
	}
	staged, err := release.Stage(t.TempDir(), part,
		[]release.Input{{Path: filepath.Base(module), Role: bundles.RoleModule, Source: module}})
	must(t, err)
	_, err = release.Add(t.Context(), dir, *index, []release.Staged{staged})
	must(t, err)
	return dir
}

func TestABackendWithoutAProbeIsJudgedByItsTrial(t *testing.T) {
	m := newMachine(t, "", "")
	first := m.withNewcomer(t, 700)
	last := m.withNewcomer(t, -150)
	t.Setenv("ACME_STANDIN", "")
	wantRejection(t, run(t, 0, "devices", first).Rejected, "acme", loader.ReasonNoDevice)
	testkit.Ggmlpack(t, "devices", first, "--require-gpu").Want(t, 1, "a GPU is required")

	t.Setenv("ACME_STANDIN", ada)
	equal(t, "devices", run(t, 0, "check", first, "--require-gpu").Devices, "[Tensile0 CPU]")
	equal(t, "devices after the CPU", run(t, 0, "devices", last).Devices, "[CPU Tensile0]")
	equal(t, "devices when asked for", run(t, 0, "devices", last, "--prefer", "acme").Devices, "[Tensile0 CPU]")

	// Stock ggml would put its device first, so it gets that backend only on request.
	program := stockProgram(t, filepath.Join(t.TempDir(), "stock"), m.installed())
	testkit.Ggmlpack(t, "exec", last, "--", program).Want(t, 0, "backends=CPU, ")
	testkit.Ggmlpack(
		t,
		"exec",
		last,
		"--device",
		"acme:0",
		"--",
		program,
	).Want(t, 0, "best=Tensile0",
		"backends=Tensile,CPU, ")
	for backend, want := range map[string]int{"auto": 0, "acme": 1} {
		dir := t.TempDir()
		testkit.Ggmlpack(t, "install", last, dir, "--backend", backend).Want(t, 0)
		modules, _ := filepath.Glob(filepath.Join(dir, "*acme*"))
		equal(t, "modules installed for "+backend, len(modules), want)
	}
}
