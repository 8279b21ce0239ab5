#include "ggml.h"

int registry(void) { return base(); }
