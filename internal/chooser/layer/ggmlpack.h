/* The chooser's API. libggml exports it in a bundle that was built with `chooser: true`.
 *
 * No program has to call it: ggml_backend_load_all and the first look at ggml's devices make the choice by themselves.
 * Call it to pass options, to show the progress of a download, or to learn the reasons.
 *
 * All text is UTF-8. Returned text stays valid until the process ends. Any thread may call any function. */
#ifndef GGMLPACK_H
#define GGMLPACK_H

#include <stddef.h>
#include <stdint.h>

#if !defined(_WIN32) || defined(__MINGW32__)
#define GGMLPACK_API __attribute__((visibility("default")))
#elif defined(GGML_BUILD)
#define GGMLPACK_API __declspec(dllexport)
#else
#define GGMLPACK_API __declspec(dllimport)
#endif

#ifdef __cplusplus
extern "C" {
#endif

struct ggml_backend_device;

enum ggmlpack_status {
    /* The chosen backends are loaded. */
    GGMLPACK_OK = 0,
    /* The companion program could not run, so the options were not applied. The best CPU level is loaded. */
    GGMLPACK_FALLBACK = 1,
    /* The options are wrong or cannot be met on this machine. Call again, or let ggml make the default choice. */
    GGMLPACK_FAILED = 2,
    /* The progress function ended the download. Call again to resume it. */
    GGMLPACK_CANCELLED = 3,
    /* This process has already loaded its backends, with other options or by itself. */
    GGMLPACK_TOO_LATE = 4
};

/* Is told how many bytes of one part have arrived, on the thread that asked for the download.
 * It returns 0 to go on, and anything else to cancel. It must not call ggml or this API. */
typedef int (*ggmlpack_progress)(const char *part, int64_t done, int64_t total, void *user);

/* Chooses and loads the backends. Call it before any function that lists or starts ggml's devices.
 * options is NULL or a JSON object, such as {"prefer": ["vulkan"], "from": "https://example.com/ggml"}.
 * progress may be NULL. A later call with the same options, or with NULL, returns the same status. */
GGMLPACK_API enum ggmlpack_status ggmlpack_open(const char *options, ggmlpack_progress progress, void *user);

/* The bytes that ggmlpack_open would download with these options, or -1 on an error. It fetches only an index, and loads
 * nothing. If a backend then fails its trial, ggmlpack_open may download the next best too. */
GGMLPACK_API int64_t ggmlpack_download_size(const char *options);

/* Fetches and tries what the next start is to use, from the release that the option "from" names: newer downloaded
 * backends, and cuBLAS where CUDA has started without it. It loads nothing and takes long, so call it on a thread of
 * its own. With NULL, the options are those of ggmlpack_open. It returns GGMLPACK_OK, _FAILED or _CANCELLED. */
GGMLPACK_API enum ggmlpack_status ggmlpack_update(const char *options, ggmlpack_progress progress, void *user);

/* The cause and the remedy after a size of -1 or any status but GGMLPACK_OK, and otherwise "". */
GGMLPACK_API const char *ggmlpack_error(void);

/* The latest plan as JSON: what was chosen, the devices, and why not the rest.
 * This and the next two functions make the default choice if none has been tried yet. */
GGMLPACK_API const char *ggmlpack_plan(void);

/* The devices, best first, as ggml_backend_dev_t. An index past the end gives NULL. */
GGMLPACK_API size_t ggmlpack_device_count(void);
GGMLPACK_API struct ggml_backend_device *ggmlpack_device(size_t index);

#ifdef __cplusplus
}
#endif

#endif
