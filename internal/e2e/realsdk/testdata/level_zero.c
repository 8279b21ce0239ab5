// A Level Zero loader that reports one Intel GPU, without which ggmlpack would not try SYCL. Nothing computes through it.
#include <stdint.h>

int zeInit(int flags) { return 0; }
int zeDriverGet(uint32_t *count, void **drivers) { return *count = 1, 0; }
int zeDeviceGet(void *driver, uint32_t *count, void **devices) { return *count = 1, 0; }

int zeDeviceGetProperties(void *device, uint32_t *properties) {
    enum { TYPE = 4, VENDOR = 5, GPU = 1, INTEL = 0x8086 };
    properties[TYPE] = GPU;
    properties[VENDOR] = INTEL;
    return 0;
}
