#include "ggml.h"
#include "ggml-cpu/shared.h"

const char *where = __FILE__;

int base(void) { return SHARED; }
