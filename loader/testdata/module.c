// A module that registers as NAME, lists the cards of the variable CARDS that the variable VISIBLE shows, and has the
// real CPU module at the path CPU do its work. Cards named Crash, Garbage and BadQuant do as they are named.
#ifdef _WIN32
#include <windows.h>
#define dlopen(path, mode) LoadLibraryA(path)
#define dlsym GetProcAddress
#else
#include <dlfcn.h>
#endif
#include "ggml-backend.h"
#include "standin.h"

struct ggml_backend_device { void *functions[15]; ggml_backend_reg_t reg; struct card *card; char name[32], pci[32]; };
struct ggml_backend_reg { int api_version; void *functions[4], *context; };

static struct card cards[8];
static struct ggml_backend_device devices[8];
static struct ggml_backend_reg registry;
static ggml_backend_dev_t cpu;
static size_t count;

static const char *device_name(ggml_backend_dev_t d) { return d->name; }
static const char *description(ggml_backend_dev_t d) { return d->card->name; }
static void memory(ggml_backend_dev_t d, size_t *free, size_t *total) { *free = (*total = (size_t)d->card->gigabytes << 30) / 2; }
static int type(ggml_backend_dev_t d) { return d->card->type == 1 ? GGML_BACKEND_DEVICE_TYPE_IGPU : GGML_BACKEND_DEVICE_TYPE_GPU; }
static ggml_backend_buffer_type_t buffer_type(ggml_backend_dev_t d) { return ggml_backend_cpu_buffer_type(); }

static void properties(ggml_backend_dev_t d, struct ggml_backend_dev_props *p) {
    p->name = d->name, p->description = d->card->name, p->type = type(d), p->device_id = d->card->type == 4 ? NULL : d->pci;
    memory(d, &p->memory_free, &p->memory_total);
}

static ggml_backend_t start(ggml_backend_dev_t d, const char *params) {
    if (!strcmp(d->card->name, "Crash")) abort();
    void **backend = (void **)ggml_backend_dev_init(cpu, params), **field = backend;
    while (*field != cpu) field++;
    *field = d;
    return (ggml_backend_t)backend;
}

static bool supports(ggml_backend_dev_t d, struct ggml_tensor *op) {
    if (!strcmp(d->card->name, "Garbage") || (!strcmp(d->card->name, "BadQuant") && ggml_is_quantized(op->src[0]->type))) {
        op->op = GGML_OP_NONE;
    }
    return true;
}

static const char *registry_name(ggml_backend_reg_t r) { return NAME; }
static size_t device_count(ggml_backend_reg_t r) { return count; }
static ggml_backend_dev_t device(ggml_backend_reg_t r, size_t i) { return &devices[i]; }

ggml_backend_reg_t ggml_backend_init(void) {
    note(NAME " module");
    misbehave("GGML_STANDIN_FAULT_" NAME);
    if (!strcmp(NAME, "OpenCL")) {
        char line[4096];
        snprintf(line, sizeof line, "kernels in %s", getenv("GGML_OPENCL_KERNEL_CACHE_DIR"));
        note(line);
    }
#ifdef RUNTIME
    extern const char *runtime_origin(void);
    note(runtime_origin());
#endif
    ggml_backend_reg_t cpu_registry = ((ggml_backend_reg_t (*)(void))dlsym(dlopen(CPU, RTLD_NOW), "ggml_backend_init"))();
    cpu = ggml_backend_reg_dev_get(cpu_registry, 0);
    count = visible_cards(CARDS, VISIBLE, cards);
    for (size_t i = 0; i < count; i++) {
        devices[i] = (struct ggml_backend_device){
            {device_name, description, memory, type, properties, start, buffer_type, NULL, NULL, supports}, &registry, &cards[i]};
        snprintf(devices[i].name, 32, NAME "%zu", i);
        snprintf(devices[i].pci, 32, "0000:%02x:00.0", cards[i].bus);
    }
    registry = (struct ggml_backend_reg){cpu_registry->api_version, {registry_name, device_count, device}};
    return &registry;
}
