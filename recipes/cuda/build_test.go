package cuda_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/ggmlpack/ggmlpack/bundles"
	"github.com/ggmlpack/ggmlpack/internal/base/fsutil"
	"github.com/ggmlpack/ggmlpack/internal/release"
	"github.com/ggmlpack/ggmlpack/internal/testkit"
	"github.com/ggmlpack/ggmlpack/internal/toolchains"
)

func TestLockedToolkits(t *testing.T) {
	testkit.Full(t)
	for major, ptxDriver := range map[string]string{"12": "12.9", "13": "13.0"} {
		t.Run(major, func(t *testing.T) {
			dist := testkit.Release(t, "linux-x64/cuda"+major+"/x64", "--config", cutDown(t, "sm_90, compute_75"))
			checkRelease(t, dist, major, ptxDriver, lockedToolkit(t, "cuda"+major))
		})
	}
}

func TestMachinesOwnToolkit(t *testing.T) {
	testkit.Full(t)
	testkit.Need(t, "ninja")
	packages := lockedToolkit(t, "cuda13")
	t.Setenv("CUDA_PATH", inNVIDIAsLayout(t, packages))
	dist := filepath.Join(t.TempDir(), "dist")
	testkit.Ggmlpack(t, "build", "linux-x64/cuda13/x64", "--toolchain", "system", "--config",
		cutDown(t, "sm_90, compute_75"), "--out", dist).
		Want(t, 0,
			"no licence text was found for libcudart.so.13")
	checkRelease(t, dist, "13", "13.0", packages)
	testkit.Ggmlpack(
		t,
		"build",
		"linux-x64/cuda12/x64",
		"--toolchain",
		"system",
		"--dry-run",
	).Want(t, 1,
		"not the CUDA 12 Toolkit")
}

func lockedToolkit(t *testing.T, name string) (prefix string) {
	t.Helper()
	cache, cacheErr := fsutil.CacheRoot()
	lock, err := toolchains.LoadLock("")
	if err := errors.Join(cacheErr, err); err != nil {
		t.Fatal(err)
	}
	testkit.OnLinuxX64(t)
	testkit.Slow(t)
	set, err := lock.Set(cache, name)
	if err != nil {
		t.Fatal(err)
	}
	if err := set.Install(t.Context(), nil); err != nil {
		t.Fatal(err)
	}
	return set.Prefix()
}

// inNVIDIAsLayout returns a link to a toolkit laid out as NVIDIA's deb packages do it, with no licence text and no version file.
func inNVIDIAsLayout(t *testing.T, packages string) string {
	t.Helper()
	local := t.TempDir()
	root := filepath.Join(local, "cuda-13.0")
	place := func(name string, entry fs.DirEntry, err error) error {
		from := filepath.Join(packages, name)
		to := filepath.Join(root, name)
		switch {
		case err != nil:
			return err
		case entry.IsDir():
			return os.MkdirAll(to, 0o755)
		case entry.Type() == fs.ModeSymlink:
			target, err := os.Readlink(from)
			return errors.Join(err, os.Symlink(target, to))
		case os.Link(from, to) == nil:
			return nil
		}
		return errors.Join(fsutil.Copy(to, from), os.Chmod(to, 0o755))
	}
	for _, folder := range []string{"bin", "nvvm", "targets/x86_64-linux/include", "targets/x86_64-linux/lib"} {
		if err := fs.WalkDir(os.DirFS(packages), folder, place); err != nil {
			t.Fatal(err)
		}
	}
	// conda's profile takes the target's folder for the top one.
	profile := strings.NewReplacer("$(_HERE_)/../$(_TARGET_DIR_)", "$(_HERE_)/..", "$(TOP)/include",
		"$(TOP)/$(_TARGET_DIR_)/include", "-L$(TOP)/lib", "-L$(TOP)/$(_TARGET_DIR_)/lib")
	const nvml = "targets/x86_64-linux/include/nvml.h"
	text, err := os.ReadFile(filepath.Join(root, "bin", "nvcc.profile"))
	if err := errors.Join(err,
		fsutil.WriteFile(filepath.Join(root, "bin", "nvcc.profile"), []byte(profile.Replace(string(text)))),
		fsutil.Copy(filepath.Join(root, nvml), filepath.Join(lockedToolkit(t, "nvml-headers"), nvml)),
		os.Symlink("targets/x86_64-linux/lib", filepath.Join(root, "lib64")),
		os.Symlink("targets/x86_64-linux/include", filepath.Join(root, "include")),
		os.Symlink(root, filepath.Join(local, "cuda")),
	); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(local, "cuda")
}

func checkRelease(t *testing.T, dist, major, ptxDriver, packages string) {
	t.Helper()
	built, err := release.Open(dist)
	if err != nil {
		t.Fatal(err)
	}
	module, _ := built.Index.Part("linux-x64/cuda" + major)
	for _, target := range []string{"sm_90", "compute_75"} {
		if _, ok := built.Index.ForTarget(module, target); !ok {
			t.Errorf("there is no module for %s alone", target)
		}
	}
	requires := map[bundles.RequirementType]bundles.Requirement{}
	for _, requirement := range module.Requires {
		requires[requirement.Type] = requirement
	}
	if driver := requires[bundles.RequireCUDADriver].Min; !strings.HasPrefix(driver, major+".") {
		t.Errorf("the module asks for CUDA driver %q", driver)
	}
	drivers := map[string]string{}
	for _, target := range requires[bundles.RequireGPUTargets].Targets {
		drivers[target.Name] = max(target.Driver, requires[bundles.RequireCUDADriver].Min)
	}
	if len(drivers) != 2 || drivers["sm_90"] == "" || drivers["compute_75"] != ptxDriver {
		t.Errorf("targets and their drivers: %v, want sm_90, and compute_75 with %s", drivers, ptxDriver)
	}
	if module.Options["GGML_CUDA_NCCL"] != "OFF" || module.Options["GGML_CUDA_GRAPHS"] != "ON" {
		t.Errorf("recorded options: %v", module.Options)
	}
	runtime, _ := built.Index.Part(module.ID + "/runtime")
	var libraries []string
	for _, file := range runtime.Files {
		if file.Role != bundles.RoleLibrary {
			continue
		}
		libraries = append(libraries, strings.TrimSuffix(file.Path, ".so."+major))
		if sum, _, err := fsutil.HashFile(filepath.Join(packages, "lib", file.Path)); err != nil || sum != file.SHA256 {
			t.Errorf("%s is not the vendor's file: %v", file.Path, err)
		}
	}
	if !slices.Equal(libraries, []string{"libcudart", "libcublasLt", "libcublas"}) {
		t.Errorf("the runtime holds %v", libraries)
	}
	for _, component := range runtime.Components {
		if !strings.HasPrefix(component.Version, major+".") {
			t.Errorf("component %+v is not at its vendor's version", component)
		}
	}
	checkEachLibraryIsMissed(t, dist, runtime)
}

func checkEachLibraryIsMissed(t *testing.T, dist string, runtime bundles.Part) {
	t.Helper()
	dir := filepath.Join(t.TempDir(), "installed")
	aside := filepath.Join(t.TempDir(), "aside")
	testkit.Ggmlpack(t, "install", dist, dir, "--all").Want(t, 0)
	// Without its index, the folder is judged by its binaries alone.
	if err := os.Remove(filepath.Join(dir, bundles.InstalledFile)); err != nil {
		t.Fatal(err)
	}
	testkit.Ggmlpack(t, "audit", dir).Want(t, 0)
	for _, file := range runtime.Files {
		if file.Role != bundles.RoleLibrary {
			continue
		}
		err := os.Rename(filepath.Join(dir, file.Path), aside)
		testkit.Ggmlpack(t, "audit", dir).Want(t, 1, file.Path+" is not found")
		if err := errors.Join(err, os.Rename(aside, filepath.Join(dir, file.Path))); err != nil {
			t.Fatal(err)
		}
	}
}
