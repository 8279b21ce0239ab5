#include "ggml.h"

int vendor(void);

int ggml_backend_init(void) { return base() * 0 + vendor(); }
