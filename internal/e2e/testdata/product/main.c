#include <stdio.h>

#include "ggml-backend.h"
#include "product.h"

// With an argument it loads no backend, as the users of a linked bundle do not.
int main(int argc, char **argv) {
    if (argc < 2) {
        ggml_backend_load_all();
    }
    puts(product_report());
    for (size_t i = 0; i < ggml_backend_reg_count(); i++) {
        puts(ggml_backend_reg_name(ggml_backend_reg_get(i)));
    }
    return 0;
}
