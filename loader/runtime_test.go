package loader_test

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/native/dl"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/loader"
	"github.com/ggmlpack/ggmlpack/matrix"
)

func open(t *testing.T, from string, options ...loader.Option) *loader.Runtime {
	t.Helper()
	rt, err := loader.Open(t.Context(), from, append([]loader.Option{quiet}, options...)...)
	must(t, err)
	return rt
}

func symbol(t *testing.T, rt *loader.Runtime, name string) dl.Func {
	t.Helper()
	address, err := rt.Symbol(name)
	must(t, err)
	return dl.Func(address)
}

func TestSelectAndPlace(t *testing.T) {
	if !isolated(t, func() { newMachine(t, ada+";"+hopper, bigIGPU+";"+hopper) }) {
		return
	}
	rt := open(t, getKit(t).gpuRelease())
	equal(t, "devices", rt.Devices(), "[CUDA1 CUDA0 Vulkan1 Vulkan0 CPU]")
	for selector, want := range map[string]string{
		"": "CUDA1", "auto": "CUDA1", "vulkan1": "Vulkan1", "4": "CPU", "CPU": "CPU", "gpu": "CUDA1", "gpu:1": "CUDA0", "gpu2": "Vulkan0",
		"igpu": "Vulkan0", "dgpu": "CUDA1", "cuda": "CUDA1", "cuda13": "CUDA1", "cuda:0": "CUDA0", "cu13:1": "CUDA1", "vk:0": "Vulkan0",
		"0000:1A:00.0": "CUDA1", "02:00.0": "CUDA0", "00000000:05:00.0": "Vulkan0", "vulkan:0000:1a:00.0": "Vulkan1",
		"GPU-02020202-0202-0202-0202-020202020202": "CUDA0",
	} {
		device, err := rt.Device(selector)
		must(t, err)
		equal(t, "device "+selector, device, want)
	}
	for selector, want := range map[string]string{
		"7": "5 devices were found", "-1": "out of range", "cuda:2": "2 cuda devices were found", "Vulkan2": "2 vulkan devices were found",
		"gpu:3": "3 gpu devices", "vulkn1": `did you mean "Vulkan1"`, "hip": "no loaded device", "0000:77:00.0": "no loaded device",
		"cuda12": "outranked", "cuda:05:00.0": "has the identity",
	} {
		_, err := rt.Device(selector)
		testkit.WantError(t, err, want)
	}
	for text, want := range map[string]string{
		"main=Vulkan1,vae=main,clip=cpu":   "[Vulkan1 Vulkan1 CPU Vulkan1]",
		"CLIP = igpu ;\r\n vae=clip,":      "[CUDA1 Vulkan0 Vulkan0 CUDA1]",
		"cuda:0,vae=unet,clip=cpu":         "[CUDA0 CUDA0 CPU CUDA0]",
		"":                                 "[CUDA1 CUDA1 CUDA1 CUDA1]",
		"main=vae,vae=0000:05:00.0,clip=1": "[Vulkan0 Vulkan0 CUDA0 Vulkan0]",
	} {
		where, err := rt.Place(text, "vae", "clip", "unet")
		must(t, err)
		equal(t, text, []loader.Device{where.Main(), where.Of("vae"), where.Of("Clip"), where.Of("unet")}, want)
	}
	for text, want := range map[string]string{
		"vea=cpu": `did you mean "vae"`, "vae=clip,clip=vae": "circle", "main=main": "circle", "main=vae": "circle",
		"vae=": "PART=DEVICE", "vae=cpu,vae=gpu": "twice", "clip=cuda:9": "clip: ",
	} {
		_, err := rt.Place(text, "vae", "clip")
		testkit.WantError(t, err, want)
	}
	d := rt.Devices()
	equal(t, "two CUDA cards", d[0].LinkTo(d[1]), loader.Link{SameRuntime: true, Direct: true})
	equal(t, "two routes", d[0].LinkTo(d[2]), loader.Link{SameCard: true})
	equal(t, "two Vulkan cards", d[2].LinkTo(d[3]), loader.Link{SameRuntime: true})
	equal(t, "card and CPU", d[0].LinkTo(d[4]), loader.Link{})
	equal(t, "free memory", d[0].FreeMemory()>>30, 40)
}

func TestHandlesAndLog(t *testing.T) {
	if !isolated(t, func() { newMachine(t, "", "") }) {
		return
	}
	var log bytes.Buffer
	rt := open(t, getKit(t).cpuRelease(), loader.LogTo(slog.New(slog.NewTextHandler(&log, nil))))
	testkit.WantError(t, errors.New(log.String()),
		`level=INFO msg="load_backend: loaded CPU backend from `+rt.Dir(), "library=ggml")
	cpu := rt.Default()
	backend, err := cpu.NewBackend()
	must(t, err)
	equal(t, "device of the backend", symbol(t, rt, "ggml_backend_get_device").Call(backend), cpu.Handle())
	equal(t, "registry", symbol(t, rt, "ggml_backend_reg_by_name").WithText("CPU"), cpu.Registry())
	equal(t, "has a function for threads", cpu.Proc("ggml_backend_set_n_threads") != 0, true)
	_, err = rt.Symbol("ggml_no_such_thing")
	testkit.WantError(t, err, "ggml_no_such_thing")
	equal(t, "levels mapped", len(mapped(t, "libggml-cpu")), 1)
}

func TestBackendsAreAddedFromManyGoroutines(t *testing.T) {
	if !isolated(t, func() {
		newMachine(t, turing+";"+hopper, hopper)
		t.Setenv("HIP_STANDIN", "Radeon,2,0,7,16")
	}) {
		return
	}
	k := getKit(t)
	rt := open(t, k.gpuRelease(), loader.Only("cpu"))
	var adding sync.WaitGroup
	for i := range 12 {
		adding.Go(func() {
			var devices []loader.Device
			var err error
			switch i % 4 {
			case 0:
				devices, err = rt.AddModule(t.Context(), "ROCm", k.path("hip"))
			case 1:
				var other *loader.Runtime
				if other, err = loader.Open(t.Context(), k.gpuRelease(), quiet, loader.Only("vulkan")); err == nil {
					devices = other.Devices()[:1]
				}
			default:
				devices, err = rt.Add(t.Context(), []matrix.Backend{"cuda", "vulkan"}[i%2])
			}
			if err != nil || len(devices) != 1 || loader.Prove(devices[0]) != nil {
				t.Errorf("goroutine %d: %v, %v", i, devices, err)
			}
		})
	}
	adding.Wait()
	equal(t, "devices, ours and ggml's",
		[]any{len(rt.Devices()), symbol(t, rt, "ggml_backend_dev_count").Call()}, "[4 4]")
	equal(t, "default", rt.Default(), "CPU")
	equal(t, "what C sees", dl.String(dl.Process.Func("getenv").WithText("CUDA_VISIBLE_DEVICES")), "1")
	_, err := rt.Add(t.Context(), matrix.CUDA12)
	testkit.WantError(t, err, "already loaded")
	_, err = rt.Add(t.Context(), matrix.SYCL)
	testkit.WantError(t, err, "no such bundle")
}

func TestOutsideModules(t *testing.T) {
	if !isolated(t, func() {
		newMachine(t, "", "")
		t.Setenv("HIP_STANDIN", "Radeon,2,0,7,16")
	}) {
		return
	}
	k := getKit(t)
	rt := open(t, k.cpuRelease())
	beside, err := os.Executable()
	must(t, err)
	t.Chdir(k.path("hip"))
	_, err = rt.AddModule(t.Context(), "hip", "")
	testkit.WantError(t, err, filepath.Join(filepath.Dir(beside), "libggml-hip.so"), "GGMLPACK_MODULE_PATH")
	t.Setenv("GGMLPACK_MODULE_PATH", ".:"+k.path("vulkan"))
	_, err = rt.AddModule(t.Context(), "hip", "")
	testkit.WantError(t, err, "working directory", k.path("vulkan", "libggml-hip.so"))
	_, err = rt.AddModule(t.Context(), "sycl", k.path("hip", "libggml-hip.so"))
	testkit.WantError(t, err, `registers as "ROCm", not as sycl`)
	_, err = rt.AddModule(t.Context(), "sycl", k.path("cuda13", "libcudart.so.13"))
	testkit.WantError(t, err, "not a ggml module")
	equal(t, "backends in ggml", symbol(t, rt, "ggml_backend_reg_count").Call(), 1)
	t.Setenv("GGMLPACK_MODULE_PATH", k.path("vulkan")+":"+k.path("hip"))
	devices, err := rt.AddModule(t.Context(), "hip", "")
	must(t, err)
	equal(t, "devices", descriptions(devices), "[ROCm0=Radeon]")
}

func TestReleaseIsNeverSoughtInTheWorkingDirectory(t *testing.T) {
	k := getKit(t)
	t.Chdir(k.installed())
	_, err := loader.Locate("")
	testkit.WantError(t, err, "tried", bundles.InstalledFile, bundles.IndexFile, "GGMLPACK_RELEASE")
	t.Setenv("GGMLPACK_RELEASE", k.cpuRelease())
	source, err := loader.Locate("")
	must(t, err)
	equal(t, "source", source, k.cpuRelease())
}

func TestForgottenInitIsAnError(t *testing.T) {
	if !isolated(t, func() {
		newMachine(t, hopper, "")
		t.Setenv(noInitVariable, "1")
	}) {
		return
	}
	_, err := loader.Open(t.Context(), getKit(t).gpuRelease())
	testkit.WantError(t, err, "loader.Init()")
	equal(t, "touched", touched(), "")
	equal(t, "the CPU needs no child", open(t, getKit(t).gpuRelease(), loader.Only("cpu")).Devices(), "[CPU]")
}

func TestCancelEndsAHungDriver(t *testing.T) {
	if !isolated(t, func() {
		newMachine(t, hopper, "")
		t.Setenv("CUDA_STANDIN_FAULT", "hang")
	}) {
		return
	}
	ctx, cancel := context.WithCancel(t.Context())
	go func() {
		for ctx.Err() == nil && !strings.Contains(touched(), "cuda driver") {
			time.Sleep(20 * time.Millisecond)
		}
		cancel()
	}()
	_, err := loader.Open(ctx, getKit(t).gpuRelease())
	equal(t, "cancelled", errors.Is(err, context.Canceled), true)
}

func TestAnotherGGMLInTheProcessIsNamed(t *testing.T) {
	foreign := func(t *testing.T, name string) string {
		return testkit.Compile(t, "gcc", filepath.Join(t.TempDir(), name),
			`const char *ggml_version(void) { return "0.9.4"; }`, "-shared", "-fPIC")
	}
	t.Run("loaded by the application", func(t *testing.T) {
		if !isolated(t, func() { newMachine(t, "", "") }) {
			return
		}
		path := foreign(t, "libggml-base.so.0")
		_, err := dl.Open(path)
		must(t, err)
		_, err = loader.Open(t.Context(), getKit(t).cpuRelease())
		testkit.WantError(t, err, "another ggml (0.9.4)", path)
	})
	t.Run("the same one is adopted", func(t *testing.T) {
		if !isolated(t, func() { newMachine(t, "", "") }) {
			return
		}
		_, err := dl.Open(filepath.Join(getKit(t).installed(), "libggml.so"))
		must(t, err)
		must(t, loader.Prove(open(t, getKit(t).cpuRelease()).Default()))
		equal(t, "copies of the core", len(mapped(t, "libggml-base")), 1)
	})
	t.Run("from a second release", func(t *testing.T) {
		if !isolated(t, func() { newMachine(t, "", "") }) {
			return
		}
		first := open(t, getKit(t).cpuRelease())
		var staged []release.Staged
		for kind, role := range map[bundles.Kind]bundles.Role{bundles.KindCore: bundles.RoleLibrary, bundles.KindLevel: bundles.RoleModule} {
			part, err := release.Stage(t.TempDir(), bundles.Part{Kind: kind, Platform: matrix.LinuxX64, Level: "x64"},
				[]release.Input{{Path: string(kind) + ".so", Role: role, Source: foreign(t, "lib.so")}})
			must(t, err)
			staged = append(staged, part)
		}
		second, err := release.Add(t.Context(), t.TempDir(),
			bundles.Index{Name: "ggml", Version: "1", GGML: bundles.Source{Version: "0.9.4"}}, staged)
		must(t, err)
		_, err = loader.Open(t.Context(), second.Dir)
		testkit.WantError(t, err, "cannot load ggml 0.9.4", "another ggml ("+first.Choice().GGML.Version, first.Dir())
	})
}
