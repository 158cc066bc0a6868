/* A front for the real NVRTC, at REAL_NVRTC, whose cubins carry their PTX for the driver's
 * stand-in. */
#include <dlfcn.h>
#include <errno.h>
#include <limits.h>
#include <nvrtc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "tests/support/cuda/bridge.h"

enum { MAX_OPTIONS = 256 };

/* The real library's function of this name. */
#define REAL(name) (__extension__(__typeof__(&(name))) real_symbol(#name))

/* The injected failure if there is one, or else the result of the real function. */
#define FORWARD(name, ...) (intercept(#name) ? injected : REAL(name)(__VA_ARGS__))

typedef struct {
    char *bytes;
    size_t size;
} output_t;

static void *library;
static _Thread_local nvrtcResult injected;

static void open_library(void) {
    library = dlopen(REAL_NVRTC, RTLD_NOW | RTLD_LOCAL);
}

static void *real_symbol(const char *name) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, open_library);
    void *symbol = library ? dlsym(library, name) : NULL;
    if (!symbol) {
        stand_in_report(name, "cannot be loaded from " REAL_NVRTC);
        abort();
    }
    return symbol;
}

static bool intercept(const char *function) {
    injected = (nvrtcResult)stand_in_intercept(function);
    return injected != NVRTC_SUCCESS;
}

/* Fetches one of a program's outputs. The result has no bytes if there is none. */
static output_t fetch(nvrtcProgram program, nvrtcResult (*measure)(nvrtcProgram, size_t *),
                      nvrtcResult (*get)(nvrtcProgram, char *)) {
    size_t size = 0;
    char *bytes = measure(program, &size) == NVRTC_SUCCESS && size ? malloc(size) : NULL;
    if (bytes && get(program, bytes) == NVRTC_SUCCESS)
        return (output_t){bytes, size};
    free(bytes);
    return (output_t){0};
}

/* `mode` is for fopen. Returns 0 or an errno. */
static int save(const char *folder, int number, const char *suffix, const char *mode,
                const char *bytes, size_t size) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%d.%s", folder, number, suffix);
    FILE *file = fopen(path, mode);
    if (!file)
        return errno;
    const bool complete = fwrite(bytes, 1, size, file) == size;
    return fclose(file) == 0 && complete ? 0 : EIO;
}

static void dump(const char *folder, nvrtcProgram program, output_t cubin, const char *ptx) {
    /* Other processes may share the folder, so a number is claimed by creating its cubin. */
    static atomic_int next;
    int number, error;
    do
        error = save(folder, number = next++, "cubin", "wx", cubin.bytes, cubin.size);
    while (error == EEXIST);
    const output_t log = fetch(program, REAL(nvrtcGetProgramLogSize), REAL(nvrtcGetProgramLog));
    if (error || !log.bytes || save(folder, number, "ptx", "w", ptx, strlen(ptx)) ||
        save(folder, number, "log", "w", log.bytes, strlen(log.bytes)))
        stand_in_report("XD_EMULATE_DUMP", "cannot write to the folder");
    free(log.bytes);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
    if (intercept(__func__))
        return injected;
    if (count < 0 || count > MAX_OPTIONS)
        return NVRTC_ERROR_INVALID_INPUT;
    const char *folder = getenv("XD_EMULATE_DUMP");
    const bool dumping = folder && *folder;
    const char *all[MAX_OPTIONS + 2];
    bool cached = CUDA_VERSION >= 12090;
    for (int i = 0; i < count; i++) {
        all[i] = options[i];
        cached = cached && !strstr(options[i], "-no-cache");
    }
    /* NVRTC's cache would call the driver, through functions that are not documented. */
    if (cached)
        all[count++] = "--no-cache";
    if (dumping)
        all[count++] = "--ptxas-options=-v";
    const nvrtcResult result = REAL(nvrtcCompileProgram)(program, count, all);
    if (result != NVRTC_SUCCESS || !dumping)
        return result;
    const output_t cubin = fetch(program, REAL(nvrtcGetCUBINSize), REAL(nvrtcGetCUBIN));
    const output_t ptx = fetch(program, REAL(nvrtcGetPTXSize), REAL(nvrtcGetPTX));
    if (cubin.bytes && ptx.bytes)
        dump(folder, program, cubin, ptx.bytes);
    free(cubin.bytes);
    free(ptx.bytes);
    return NVRTC_SUCCESS;
}

nvrtcResult nvrtcVersion(int *major, int *minor) {
    return FORWARD(nvrtcVersion, major, minor);
}

nvrtcResult nvrtcGetNumSupportedArchs(int *count) {
    return FORWARD(nvrtcGetNumSupportedArchs, count);
}

nvrtcResult nvrtcGetSupportedArchs(int *archs) {
    const char *newest = getenv("XD_EMULATE_NVRTC_ARCH");
    const nvrtcResult result = FORWARD(nvrtcGetSupportedArchs, archs);
    int count = 0;
    if (result == NVRTC_SUCCESS && newest)
        REAL(nvrtcGetNumSupportedArchs)(&count);
    for (int i = 1; i < count; i++)
        archs[i] = archs[i] > strtol(newest, NULL, 10) ? archs[i - 1] : archs[i];
    return result;
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name,
                               int count, const char *const *headers, const char *const *names) {
    return FORWARD(nvrtcCreateProgram, program, source, name, count, headers, names);
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) {
    return FORWARD(nvrtcDestroyProgram, program);
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) {
    return FORWARD(nvrtcGetProgramLogSize, program, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) {
    return FORWARD(nvrtcGetProgramLog, program, log);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) {
    size_t ptx = 0;
    const nvrtcResult result = FORWARD(nvrtcGetCUBINSize, program, size);
    if (result == NVRTC_SUCCESS && REAL(nvrtcGetPTXSize)(program, &ptx) == NVRTC_SUCCESS)
        *size += sizeof PTX_MARK + ptx;
    return result;
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *cubin) {
    const nvrtcResult result = FORWARD(nvrtcGetCUBIN, program, cubin);
    size_t size = 0;
    if (result != NVRTC_SUCCESS || REAL(nvrtcGetCUBINSize)(program, &size) != NVRTC_SUCCESS)
        return result;
    if (size != cubin_size(cubin))
        stand_in_report(__func__, "this cubin does not end with its headers");
    memcpy(cubin + size, PTX_MARK, sizeof PTX_MARK);
    return REAL(nvrtcGetPTX)(program, cubin + size + sizeof PTX_MARK);
}

nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) {
    return FORWARD(nvrtcGetPTXSize, program, size);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *ptx) {
    return FORWARD(nvrtcGetPTX, program, ptx);
}

const char *nvrtcGetErrorString(nvrtcResult result) {
    return REAL(nvrtcGetErrorString)(result);
}
