// A program that takes the steps in its arguments, each NAME or NAME=VALUE, and prints a line for each that has a result.
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "ggml-backend.h"
#include "ggmlpack.h"

static int progress(const char *part, int64_t done, int64_t total, void *cancel) {
    if (done == total) printf("arrived=%s\n", part);
    return cancel != NULL;
}

static void *count(void *result) { return *(size_t *)result = ggml_backend_dev_count(), NULL; }

// Makes the file once the first module has been loaded, and never returns.
static void stuck_log(enum ggml_log_level level, const char *text, void *path) {
    static int stuck;
    if (!strstr(text, "loaded") || stuck++) return;
    fclose(fopen(path, "w"));
    for (;;) pause();
}

static void nosy_log(enum ggml_log_level level, const char *text, void *user) { printf("log with %zu devices: %s", ggml_backend_dev_count(), text); }

// The steps after "fork" run in the child. The parent says how that ended.
static void continue_in_child(void) {
    fflush(stdout);
    if (fork() == 0) {
        alarm(120);
        return;
    }
    int status;
    wait(&status);
    printf("child=%d\n", status);
    fflush(stdout);
    _exit(0);
}

// Starts the choice on another thread, and returns once that has made the file.
static void choose_until(const char *path) {
    static size_t ignored;
    pthread_t thread;
    pthread_create(&thread, NULL, count, &ignored);
    while (access(path, F_OK) != 0) usleep(1000);
}

// The CPU computes on four threads unless it is told otherwise.
static void compute(void) {
    ggml_backend_t cpu = ggml_backend_init_by_type(GGML_BACKEND_DEVICE_TYPE_CPU, NULL);
    struct ggml_context *context = ggml_init((struct ggml_init_params){.mem_size = 1 << 22});
    struct ggml_tensor *numbers = ggml_repeat(context, ggml_arange(context, 0, 64, 1), ggml_new_tensor_2d(context, GGML_TYPE_F32, 64, 64));
    struct ggml_tensor *product = ggml_mul_mat(context, numbers, numbers);
    struct ggml_cgraph *graph = ggml_new_graph(context);
    ggml_build_forward_expand(graph, product);
    ggml_backend_graph_compute(cpu, graph);
    printf("computed=%.0f\n", *(float *)product->data);
}

static void step(const char *name, const char *value) {
    if (!strcmp(name, "load_all")) ggml_backend_load_all_from_path(value);
    if (!strcmp(name, "load")) ggml_backend_load(value);
    if (!strcmp(name, "unload")) ggml_backend_unload(ggml_backend_reg_get(0));
    if (!strcmp(name, "chdir") && chdir(value)) abort();
    if (!strcmp(name, "daemon")) signal(SIGCHLD, SIG_IGN), close(0), close(2);
    if (!strcmp(name, "log")) ggml_log_set(nosy_log, NULL);
    if (!strcmp(name, "stuck_log")) ggml_log_set(stuck_log, (void *)value);
    if (!strcmp(name, "getenv")) printf("%s=%s\n", value, getenv(value) ? getenv(value) : "unset");
    if (!strcmp(name, "fork")) continue_in_child();
    if (!strcmp(name, "choose_until")) choose_until(value);
    if (!strcmp(name, "compute")) compute();
    if (!strcmp(name, "size")) {
        long long size = ggmlpack_download_size(value);
        printf("size=%lld %s\n", size, ggmlpack_error());
    }
    if (!strcmp(name, "update") || !strcmp(name, "cancel_update")) {
        int status = ggmlpack_update(value, progress, *name == 'c' ? "" : NULL);
        printf("updated=%d %s\n", status, ggmlpack_error());
    }
    if (!strcmp(name, "plan")) puts(ggmlpack_plan());
    if (!strcmp(name, "open") || !strcmp(name, "cancel")) {
        int status = ggmlpack_open(value, progress, *name == 'c' ? "" : NULL);
        printf("status=%d %s\n", status, ggmlpack_error());
    }
    if (!strcmp(name, "list")) {
        for (size_t i = 0; i < ggml_backend_dev_count(); i++) printf("%s%s", i ? "," : "list=", ggml_backend_dev_name(ggml_backend_dev_get(i)));
        puts(";");
    }
    if (!strcmp(name, "ranked")) {
        for (size_t i = 0; i < ggmlpack_device_count(); i++) printf("%s%s", i ? "," : "ranked=", ggml_backend_dev_name(ggmlpack_device(i)));
        puts(ggmlpack_device(99) ? "" : ";");
    }
    if (!strcmp(name, "threads")) {
        pthread_t threads[4];
        size_t counts[4];
        for (int i = 0; i < 4; i++) pthread_create(&threads[i], NULL, count, &counts[i]);
        for (int i = 0; i < 4; i++) pthread_join(threads[i], NULL), printf("%zu ", counts[i]);
    }
}

int main(int argc, char **argv) {
    for (int i = 1; i < argc; i++) {
        char *value = strchr(argv[i], '=');
        if (value) *value++ = 0;
        step(argv[i], value);
    }
}
