// The functions of ggml that load or list backends. Each lets the choice be made, and then does what ggml's own does.
#include "choice.h"
#include "stock.h"

using namespace ggmlpack;

void ggml_backend_load_all(void) { choose_from(own_folder()); }

void ggml_backend_load_all_from_path(const char *path) {
    if (!path || !*path) return choose_from(own_folder());
    std::error_code ignored;
    fs::path folder;
    try {
        folder = fs::absolute(fs::u8path(path), ignored);
    } catch (const std::exception &) {
        // On Windows, a path in the ANSI code page is no UTF-8.
        return choose_from(own_folder());
    }
    if (fs::equivalent(folder, own_folder(), ignored)) return choose_from(own_folder());
    bool has_index = fs::exists(folder / GGMLPACK_INDEX, ignored);
    if (has_index && fs::exists(folder / GGMLPACK_COMPANION, ignored)) return choose_from(folder);
    // Any other folder holds the application's own modules.
    stock_ggml_backend_load_all_from_path(path);
}

size_t ggml_backend_reg_count(void) {
    choose_if_empty();
    return stock_ggml_backend_reg_count();
}

ggml_backend_reg_t ggml_backend_reg_get(size_t index) {
    choose_if_empty();
    return stock_ggml_backend_reg_get(index);
}

ggml_backend_reg_t ggml_backend_reg_by_name(const char *name) {
    choose_if_empty();
    return stock_ggml_backend_reg_by_name(name);
}

size_t ggml_backend_dev_count(void) {
    choose_if_empty();
    return stock_ggml_backend_dev_count();
}

ggml_backend_dev_t ggml_backend_dev_get(size_t index) {
    choose_if_empty();
    return stock_ggml_backend_dev_get(index);
}

ggml_backend_dev_t ggml_backend_dev_by_name(const char *name) {
    choose_if_empty();
    return stock_ggml_backend_dev_by_name(name);
}

ggml_backend_dev_t ggml_backend_dev_by_type(enum ggml_backend_dev_type type) {
    choose_if_empty();
    return stock_ggml_backend_dev_by_type(type);
}

ggml_backend_t ggml_backend_init_by_name(const char *name, const char *params) {
    choose_if_empty();
    return stock_ggml_backend_init_by_name(name, params);
}

ggml_backend_t ggml_backend_init_by_type(enum ggml_backend_dev_type type, const char *params) {
    choose_if_empty();
    return stock_ggml_backend_init_by_type(type, params);
}

ggml_backend_t ggml_backend_init_best(void) {
    choose_if_empty();
    return stock_ggml_backend_init_best();
}
