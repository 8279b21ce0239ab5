package host

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ggmlpack/ggmlpack/internal/testkit"
)

// layerSource is a layer that passes every call on, but for the one named FAULTY, which does FAULT.
const layerSource = `
#include <string.h>
#include <unistd.h>
typedef void *(*lookup)(void *, const char *);
struct link { struct link *next; lookup instance, device; };
struct node { int type; struct node *next; int function; struct link *link; };
static lookup below;
static int fault(void) { FAULT; }
static int create(struct node *info, void *allocator, void **instance) {
    struct node *chain = info;
    while (chain->type != 47 || chain->function) chain = chain->next;
    below = chain->link->instance, chain->link = chain->link->next;
    return ((int (*)(void *, void *, void *))below(0, "vkCreateInstance"))(info, allocator, instance);
}
static int create_device(void *physical, struct node *info, void *allocator, void **device);
static lookup device_below;
static void *own_instance;
void *vkGetDeviceProcAddr(void *device, const char *name) { return device_below(device, name); }
void *vkGetInstanceProcAddr(void *instance, const char *name) {
    if (!strcmp(name, FAULTY)) return fault;
    if (!strcmp(name, "vkCreateInstance")) return create;
    if (!strcmp(name, "vkCreateDevice")) return create_device;
    return own_instance = instance, below(instance, name);
}
static int create_device(void *physical, struct node *info, void *allocator, void **device) {
    struct node *chain = info;
    while (chain->type != 48 || chain->function) chain = chain->next;
    lookup next = chain->link->instance;
    device_below = chain->link->device, chain->link = chain->link->next;
    return ((int (*)(void *, void *, void *, void *))next(own_instance, "vkCreateDevice"))(physical, info, allocator, device);
}`

// installLayer adds an implicit layer under XDG_DATA_HOME.
func installLayer(t *testing.T, name, faulty, fault string) {
	dir := filepath.Join(os.Getenv("XDG_DATA_HOME"), "vulkan", "implicit_layer.d")
	testkit.Write(t, dir, map[string]string{name + ".json": fmt.Sprintf(`{"file_format_version": "1.0.0", "layer": {
		"name": "VK_LAYER_TEST_%s", "type": "GLOBAL", "library_path": "./%[1]s.so", "api_version": "1.3.0", "implementation_version": "1",
		"description": "", "disable_environment": {"NO_%[1]s": "1"}}}`, name)})
	testkit.Compile(t, "gcc", filepath.Join(dir, name+".so"), layerSource, "-shared", "-fPIC", "-Wl,-Bsymbolic",
		fmt.Sprintf("-DFAULTY=%q", faulty), "-DFAULT="+fault)
}

func needLavapipe(t *testing.T) {
	if manifests, _ := filepath.Glob("/usr/share/vulkan/icd.d/lvp_*"); len(manifests) == 0 {
		testkit.Lacks(t, "lavapipe")
	}
	t.Setenv("XDG_DATA_HOME", t.TempDir())
}

func TestAFaultyLayerIsNamedAndLeftOut(t *testing.T) {
	const crash = "return *(volatile int *)0"
	for _, c := range []struct{ call, fault, says string }{
		{"vkCreateInstance", crash, "crashes"},
		{"vkCreateDevice", crash, "crashes"},
		{"vkEnumeratePhysicalDevices", "return -3", "finds no device"},
	} {
		t.Run(c.call, func(t *testing.T) {
			needLavapipe(t)
			installLayer(t, "innocent", "", "return 0")
			equal(t, "with a sound layer", ask(t, Vulkan).Environment, "[]")
			installLayer(t, "overlay", c.call, c.fault)
			driver := ask(t, Vulkan)
			equal(t, "answer", []any{hasDevices(driver), driver.Environment}, "[true [NO_overlay=1]]")
			if !strings.Contains(driver.Notice, c.says+" with the implicit layer VK_LAYER_TEST_overlay") ||
				strings.Contains(driver.Notice, "innocent") {
				t.Error(driver.Notice)
			}
		})
	}
}

func TestTwoFaultyLayersAreBothLeftOut(t *testing.T) {
	needLavapipe(t)
	installLayer(t, "one", "vkCreateInstance", "_exit(1)")
	installLayer(t, "two", "vkCreateInstance", "_exit(1)")
	if driver := ask(t,
		Vulkan); !hasDevices(driver) || !slices.Contains(driver.Environment, "NO_one=1") ||
		!slices.Contains(driver.Environment, "NO_two=1") {
		t.Errorf("%+v", driver)
	}
}

func TestADriverThatCrashesDoesNotBlameALayer(t *testing.T) {
	t.Setenv("XDG_DATA_HOME", t.TempDir())
	installLayer(t, "innocent", "", "return 0")
	standIn(t, "libvulkan.so.1", "__attribute__((constructor)) void opened(void) { __builtin_trap(); }")
	driver := ask(t, Vulkan)
	equal(t, "answer", []any{driver.State, driver.Notice, driver.Environment}, "[crashed  []]")
}

func TestAnswersAreForgottenWhenTheirInputsChange(t *testing.T) {
	needLavapipe(t)
	t.Setenv("XDG_CONFIG_DIRS", t.TempDir())
	t.Setenv("OCL_ICD_VENDORS", t.TempDir())
	installLayer(t, "overlay", "", "return 0")
	changes := func(what string, change func()) {
		t.Helper()
		before := Fingerprint()
		change()
		if Fingerprint() == before {
			t.Errorf("%s goes unnoticed", what)
		}
	}
	layers := filepath.Join(os.Getenv("XDG_DATA_HOME"), "vulkan", "implicit_layer.d")
	later := time.Now().Add(time.Hour)
	for _, name := range []string{"overlay.json", "overlay.so"} {
		changes("a new "+name, func() { _ = os.Chtimes(filepath.Join(layers, name), later, later) })
	}
	for _, name := range []string{"vulkan/icd.d/new.json", "vulkan/loader_settings.d/vk_loader_settings.json"} {
		changes(name, func() { testkit.Write(t, os.Getenv("XDG_CONFIG_DIRS"), map[string]string{name: "{}"}) })
	}
	changes(
		"an OpenCL driver",
		func() { testkit.Write(t, os.Getenv("OCL_ICD_VENDORS"), map[string]string{"new.icd": "libnew.so"}) },
	)
	if files := ask(t, Vulkan).Files; !slices.Contains(files, filepath.Join(layers, "overlay.json")) {
		t.Errorf("the description lists %v", files)
	}
	names := []string{"NO_overlay"}
	for _, row := range apis {
		names = slices.Concat(names, row.hiding, row.steering)
	}
	for _, row := range apis {
		for i, pattern := range row.related {
			name := strings.Replace(pattern, "*", "OTHER", 1)
			changes(name, func() { t.Setenv(name, fmt.Sprint("value", i)) })
		}
	}
	for i, pattern := range names {
		name := strings.Replace(pattern, "*", "_1", 1)
		value := fmt.Sprint("value", i)
		changes(name, func() { t.Setenv(name, value) })
		equal(t, name+" in the description", recordedVariables(Query{APIs: []API{Vulkan}})[name], value)
	}
}

func TestAVendorsDriverThatDoesNotLoadIsNamed(t *testing.T) {
	needLavapipe(t)
	dir := t.TempDir()
	absent := testkit.Compile(t, "gcc", filepath.Join(dir, "libabsent.so.6"), "int window;", "-shared", "-fPIC",
		"-Wl,-soname,libabsent.so.6")
	driver := testkit.Compile(t, "gcc", filepath.Join(dir, "libgpu.so"),
		"extern int window; int use(void) { return window; }", "-shared", "-fPIC", absent)
	foreign := "\x7fELF" + strings.Repeat("\x01", 60)
	const manifest = `{"file_format_version": "1.0.0", "ICD": {"library_path": %q, "api_version": "1.3.0"}}`
	testkit.Write(t, dir, map[string]string{
		"lib32.so": foreign,
		"gpu.json": fmt.Sprintf(manifest, driver),
		"32.json":  fmt.Sprintf(manifest, "./lib32.so"),
		"gpu.icd":  driver + "\n",
	})
	t.Setenv("VK_DRIVER_FILES", filepath.Join(dir, "gpu.json")+":"+filepath.Join(dir, "32.json"))
	t.Setenv("OCL_ICD_VENDORS", dir)
	standIn(t, "libOpenCL.so.1", `int clGetPlatformIDs(void) { return -1001; } int clGetDeviceIDs, clGetDeviceInfo;`)
	for api, file := range map[API]string{Vulkan: "gpu.json", OpenCL: "gpu.icd"} {
		problem := ask(t, api).Problem
		if !strings.Contains(problem, file) || !strings.Contains(problem, "libabsent.so.6") ||
			strings.Contains(problem, "lib32") {
			t.Errorf("%s: %s", api, problem)
		}
	}
}
