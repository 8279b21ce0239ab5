package cmake

import (
	"fmt"
	"strings"
)

// cpuCallsPrelude declares what it needs of ggml itself, since a project's options can change what the headers declare.
const cpuCallsPrelude = `#include <stdbool.h>
#include <string.h>
void *ggml_backend_reg_by_name(const char *), *ggml_backend_reg_get_proc_address(void *, const char *), *ggml_backend_reg_dev_get(void *, size_t);
void *ggml_backend_dev_init(void *, const char *), *ggml_backend_get_device(void *), *ggml_backend_dev_backend_reg(void *), ggml_backend_load_all(void);
static inline void *cpu(void) {
  if (!ggml_backend_reg_by_name("CPU")) ggml_backend_load_all();
  return ggml_backend_reg_by_name("CPU");
}
#define PROC(type, name, ...) ((type (*)(__VA_ARGS__))ggml_backend_reg_get_proc_address(cpu(), name))
static inline int has(const char *name) {
  struct feature { const char *name, *value; } *f = cpu() ? PROC(struct feature *, "ggml_backend_get_features", void *)(cpu()) : NULL;
  while (f && f->name && strcmp(f->name, name)) f++;
  return f && f->name;
}
`

// cpuCalls defines the CPU module's functions that ggml's registry can reach.
// Each entry is an object of its own, so that a project may define some of them itself.
func cpuCalls() []string {
	var features strings.Builder
	for name := range strings.FieldsSeq(`sse3 ssse3 avx avx_vnni avx2 bmi2 f16c fma avx512 avx512_vbmi avx512_vnni avx512_bf16 amx_int8
		neon arm_fma fp16_va dotprod matmul_int8 sve sme riscv_v vsx vxe wasm_simd llamafile`) {
		fmt.Fprintf(&features, "int ggml_cpu_has_%s(void) { return has(%q); }\n", name, strings.ToUpper(name))
	}
	return []string{
		features.String(),
		`void *ggml_backend_cpu_reg(void) { return cpu(); }`,
		`void *ggml_backend_cpu_init(void) { return cpu() ? ggml_backend_dev_init(ggml_backend_reg_dev_get(cpu(), 0), NULL) : NULL; }`,
		`bool ggml_backend_is_cpu(void *b) { return b && ggml_backend_dev_backend_reg(ggml_backend_get_device(b)) == cpu(); }`,
		`void ggml_backend_cpu_set_n_threads(void *b, int n) { PROC(void, "ggml_backend_set_n_threads", void *, int)(b, n); }`,
		`void ggml_backend_cpu_set_abort_callback(void *b, void *f, void *data) { PROC(void, "ggml_backend_set_abort_callback", void *, void *, void *)(b, f, data); }`,
	}
}

// cpuCallsHook lets a project call those functions, though the module that has them is opened only at run time.
// They form an archive behind libggml, from which the linker takes only what the project calls.
func cpuCallsHook() string {
	var code strings.Builder
	fmt.Fprintf(&code, "\nset(prelude %s)\nadd_library(ggmlpack-cpu-calls STATIC EXCLUDE_FROM_ALL)\n",
		cmakeText(cpuCallsPrelude))
	for i, call := range cpuCalls() {
		fmt.Fprintf(&code, addCPUCall, i, cmakeText(call+"\n"))
	}
	return code.String() + linkCPUCalls
}

const addCPUCall = `set(call %[2]s)
file(CONFIGURE OUTPUT "${CMAKE_BINARY_DIR}/cpu-calls/%[1]d.c" CONTENT "@prelude@@call@" @ONLY)
target_sources(ggmlpack-cpu-calls PRIVATE "${CMAKE_BINARY_DIR}/cpu-calls/%[1]d.c")
`

// The archive needs libggml after it on the command line. The project's own warnings are not for this code.
const linkCPUCalls = `set_target_properties(ggmlpack-cpu-calls PROPERTIES POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden COMPILE_OPTIONS -w
  UNITY_BUILD OFF INTERFACE_LINK_LIBRARIES "$<TARGET_LINKER_FILE:ggml>;ggml-base")
set_property(TARGET ggml APPEND PROPERTY INTERFACE_LINK_LIBRARIES "$<BUILD_INTERFACE:ggmlpack-cpu-calls>")
`
