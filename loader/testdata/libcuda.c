#include "standin.h"

static struct card cards[8];
static int count;

__attribute__((constructor)) static void opened(void) { note("cuda driver"); }

int cuDriverGetVersion(int *version) {
    *version = getenv("CUDA_STANDIN_VERSION") ? atoi(getenv("CUDA_STANDIN_VERSION")) : 13000;
    return 0;
}

int cuInit(unsigned flags) {
    misbehave("CUDA_STANDIN_FAULT");
    if (getenv("CUDA_STANDIN_ERROR")) return atoi(getenv("CUDA_STANDIN_ERROR"));
    count = visible_cards("CUDA_STANDIN", "CUDA_VISIBLE_DEVICES", cards);
    return count ? 0 : 100;
}

int cuDeviceGetCount(int *out) { return *out = count, 0; }
int cuDeviceGet(int *out, int i) { return *out = i, 0; }
int cuDeviceGetName(char *out, int size, int i) { return snprintf(out, size, "%s", cards[i].name), 0; }
int cuDeviceTotalMem_v2(size_t *out, int i) { return *out = (size_t)cards[i].gigabytes << 30, 0; }
int cuDeviceGetPCIBusId(char *out, int size, int i) { return snprintf(out, size, "0000:%02X:00.0", cards[i].bus), 0; }
int cuDeviceGetUuid(char *out, int i) { return memset(out, cards[i].bus, 16), 0; }

int cuDeviceGetAttribute(int *out, int which, int i) {
    *out = which == 75 ? cards[i].capability / 10 : which == 76 ? cards[i].capability % 10 : which == 18 && cards[i].type == 1;
    return 0;
}
