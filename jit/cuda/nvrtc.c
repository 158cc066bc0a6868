/* Compiles a plan's source to a cubin. PTX would not load under a driver older than NVRTC. */
#include "jit/cuda/context.h"

#include "jit/gpu/shaders.h"
#include "registry/headroom.h"

#include <dlfcn.h>
#include <limits.h>
#include <nvrtc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#define FUNCTIONS(F)                                                                               \
    F(nvrtcCompileProgram)                                                                         \
    F(nvrtcCreateProgram)                                                                          \
    F(nvrtcDestroyProgram)                                                                         \
    F(nvrtcGetCUBIN)                                                                               \
    F(nvrtcGetCUBINSize)                                                                           \
    F(nvrtcGetErrorString)                                                                         \
    F(nvrtcGetNumSupportedArchs)                                                                   \
    F(nvrtcGetProgramLog)                                                                          \
    F(nvrtcGetProgramLogSize)                                                                      \
    F(nvrtcGetSupportedArchs)                                                                      \
    F(nvrtcVersion)

enum {
    MAX_ARCHITECTURES = 64,
    MAX_HEADERS = 32,
    MAX_OPTIONS = XD_GPU_CONSTANTS + 8,
    HEADROOM = 128 << 20
};

/* A multiprocessor's registers, and what a thread should get by with for blocks to overlap. */
enum { REGISTERS = 64 << 10, THRIFTY_THREAD = 128 };

static struct {
    FUNCTIONS(XD_POINTER_TO)
} nvrtc;

static int version, target;

static bool check(nvrtcResult result, const char *function, xd_reason_t *reason) {
    return result == NVRTC_SUCCESS ||
           xd_give_up(reason,
                      result == NVRTC_ERROR_OUT_OF_MEMORY ? XD_ERROR_MEMORY : XD_ERROR_DEVICE,
                      "%s: %s", function, nvrtc.nvrtcGetErrorString(result));
}

#define NVRTC(reason, name, ...) check(nvrtc.name(__VA_ARGS__), #name, reason)

/* NVRTC opens this by name alone, which fails if its own folder is not on the library path. */
static void load_builtins(void *library, int major, int minor) {
    char folder[PATH_MAX], path[PATH_MAX + 64];
    if (dlinfo(library, RTLD_DI_ORIGIN, folder) != 0)
        return;
    snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* A cubin runs on later minor versions of its architecture too. */
static bool choose_target(xd_reason_t *reason) {
    const int wanted = xd_cu_context.architecture;
    int count = 0, known[MAX_ARCHITECTURES];
    if (!NVRTC(reason, nvrtcGetNumSupportedArchs, &count) ||
        (count <= MAX_ARCHITECTURES && !NVRTC(reason, nvrtcGetSupportedArchs, known)))
        return false;
    for (int i = 0; i < count && count <= MAX_ARCHITECTURES; i++)
        if (known[i] / 10 == wanted / 10 && known[i] <= wanted && known[i] > target)
            target = known[i];
    return target || xd_decline(reason, "NVRTC %d.%d cannot compile for sm_%d", version / 100,
                                version % 100, wanted);
}

bool xd_nvrtc_open(xd_reason_t *reason) {
#define SYMBOL(name) {#name, (void *)&nvrtc.name},
    static const xd_symbol_t symbols[] = {FUNCTIONS(SYMBOL)};
    if (target)
        return true;
    void *library = xd_open_toolkit_library("nvrtc", symbols, XD_COUNT(symbols), reason);
    int major = 0, minor = 0;
    if (!library || !NVRTC(reason, nvrtcVersion, &major, &minor))
        return false;
    version = 100 * major + minor;
    load_builtins(library, major, minor);
    return choose_target(reason);
}

typedef struct {
    char text[MAX_OPTIONS][48];
    const char *list[MAX_OPTIONS];
    int count;
} options_t;

XD_PRINTF(2) static void add(options_t *options, const char *format, ...) {
    va_list args;
    va_start(args, format);
    vsnprintf(options->text[options->count], sizeof options->text[0], format, args);
    va_end(args);
    options->list[options->count] = options->text[options->count];
    options->count++;
}

static void write_options(options_t *options, const xd_gpu_plan_t *plan, int resident) {
    add(options, "--gpu-architecture=sm_%d", target);
    add(options, "--device-as-default-execution-space");
    add(options, "--fmad=false"); /* only the summation order says what is fused */
    add(options, "--ptxas-options=--warn-on-spills");
    if (version >= 1209) /* or it would open the driver, and keep files in the user's home */
        add(options, "--no-cache");
    add(options, "-DBITS=%d", 8 * xd_type_size(xd_type(plan->piece.datatype)->lane));
    add(options, "-DTHREADS=%d", plan->threads);
    add(options, "-DRESIDENT_BLOCKS=%d", resident);
    for (int i = 0; i < XD_GPU_CONSTANTS; i++)
        add(options, "-DVALUE_%d=%d", i, plan->constant[i]);
}

static bool create_program(nvrtcProgram *program, const char *name, xd_reason_t *reason) {
    const char *names[MAX_HEADERS], *texts[MAX_HEADERS];
    int count = 0;
    for (const xd_shader_t *file = xd_shaders; file->name && count < MAX_HEADERS; file++)
        if (strstr(file->name, ".h") || strstr(file->name, ".cuh")) {
            names[count] = file->name;
            texts[count++] = xd_shader(file->name)->data;
        }
    return NVRTC(reason, nvrtcCreateProgram, program, xd_shader(name)->data, name, count, texts,
                 names);
}

/* Whether the log speaks of spills. Its first line becomes the reason of a failure. */
static bool read_log(nvrtcProgram program, xd_reason_t *failure) {
    size_t size = 0;
    char *log =
        nvrtc.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
    const bool read = log && nvrtc.nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS,
               spills = read && strstr(log, "spill");
    if (read && failure && *log)
        xd_give_up(failure, failure->status, "NVRTC: %.*s", (int)strcspn(log, "\n\""), log);
    free(log);
    return spills;
}

static void *compile(const xd_gpu_plan_t *plan, int resident, bool *spills, xd_reason_t *reason) {
    nvrtcProgram program;
    if (!create_program(&program, plan->shader, reason))
        return NULL;
    options_t options = {.count = 0};
    write_options(&options, plan, resident);
    const bool compiled = NVRTC(reason, nvrtcCompileProgram, program, options.count, options.list);
    *spills = read_log(program, compiled ? NULL : reason);
    size_t size = 0;
    void *cubin = NULL;
    if (compiled && NVRTC(reason, nvrtcGetCUBINSize, program, &size) && !(cubin = malloc(size)))
        xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    if (cubin && !NVRTC(reason, nvrtcGetCUBIN, program, cubin)) {
        free(cubin);
        cubin = NULL;
    }
    nvrtc.nvrtcDestroyProgram(&program);
    return cubin;
}

/* Blocks that share a multiprocessor hide each other's waits, but not at the price of spills. */
void *xd_nvrtc_compile(const xd_gpu_plan_t *plan, xd_reason_t *reason) {
    const int *c = plan->constant, words = xd_type_size(xd_type(plan->piece.datatype)->lane) / 4;
    const int sums =
        c[XD_GPU_RM] * c[XD_GPU_RN] * c[XD_GPU_MM] * c[XD_GPU_MN] / c[XD_GPU_TEAM] * words;
    const bool thrifty = plan->variant->engine == XD_ENGINE_FMA && sums <= THRIFTY_THREAD / 2;
    const int resident =
        thrifty ? REGISTERS / THRIFTY_THREAD / (int)xd_round_up(plan->threads, 32) : 1;
    if (!xd_has_headroom(HEADROOM)) { /* NVRTC is an LLVM, which aborts without memory */
        xd_give_up(reason, XD_ERROR_MEMORY, "less than %d MB of memory is left for NVRTC",
                   HEADROOM >> 20);
        return NULL;
    }
    bool spills = false;
    void *cubin = compile(plan, resident, &spills, reason);
    if (!cubin || !spills || resident == 1)
        return cubin;
    free(cubin);
    return compile(plan, 1, &spills, reason);
}
