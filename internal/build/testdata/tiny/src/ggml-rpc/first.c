#include "ggml.h"

int ggml_backend_init(void) { return base(); }
