// A backend with a name and no device, to stand for one that a fork adds.
#include "ggml-backend-impl.h"

static const char *name(ggml_backend_reg_t reg) { return "ACME"; }

static size_t device_count(ggml_backend_reg_t reg) { return 0; }

GGML_BACKEND_API ggml_backend_reg_t ggml_backend_acme_reg(void) {
    static struct ggml_backend_reg reg = {GGML_BACKEND_API_VERSION, {name, device_count}};
    return &reg;
}

GGML_BACKEND_DL_IMPL(ggml_backend_acme_reg)
