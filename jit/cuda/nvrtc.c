/* Compiles a plan's source with NVRTC. The result is a cubin, because PTX would not load under a
 * driver that is older than NVRTC. Only for a device that is newer than NVRTC is it PTX, which the
 * driver then compiles. */
#include "jit/cuda/context.h"

#include "jit/gpu/device/process.h"
#include "jit/gpu/device/shaders.h"
#include "registry/base/headroom.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <nvrtc.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

#define FUNCTIONS(F)                                                                               \
    F(nvrtcCompileProgram)                                                                         \
    F(nvrtcCreateProgram)                                                                          \
    F(nvrtcDestroyProgram)                                                                         \
    F(nvrtcGetCUBIN)                                                                               \
    F(nvrtcGetCUBINSize)                                                                           \
    F(nvrtcGetErrorString)                                                                         \
    F(nvrtcGetNumSupportedArchs)                                                                   \
    F(nvrtcGetPTX)                                                                                 \
    F(nvrtcGetPTXSize)                                                                             \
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

/* The registers of a multiprocessor, and each thread's budget when several blocks share one. */
enum { REGISTERS = 64 << 10, THREAD_REGISTERS = 128 };

static struct {
    FUNCTIONS(XD_POINTER_TO)
} nvrtc;

static int version, target;
static bool driver_compiles; /* `target` is of an older generation than the device */
static xd_digest_t compiler;

static bool check(nvrtcResult result, const char *function, xd_reason_t *reason) {
    return result == NVRTC_SUCCESS ||
           xd_give_up(reason,
                      result == NVRTC_ERROR_OUT_OF_MEMORY ? XD_ERROR_MEMORY : XD_ERROR_DEVICE,
                      "%s: %s", function, nvrtc.nvrtcGetErrorString(result));
}

#define NVRTC(reason, name, ...) check(nvrtc.name(__VA_ARGS__), #name, reason)

/* Preloads libnvrtc-builtins. NVRTC opens that library by its bare name, which fails if NVRTC's own
 * folder is not on the library path. */
static void load_builtins(void *library, int major, int minor) {
    char folder[PATH_MAX], path[PATH_MAX + 64];
    if (dlinfo(library, RTLD_DI_ORIGIN, folder) != 0)
        return;
    snprintf(path, sizeof path, "%s/libnvrtc-builtins.so.%d.%d", folder, major, minor);
    dlopen(path, RTLD_NOW | RTLD_LOCAL);
}

/* Sets `target` to the device's architecture or, if NVRTC does not know that, to the newest earlier
 * one with minor version 0. Its cubins run on later minor versions, and its PTX on all later
 * architectures. Another minor version may be a Tegra's, such as 87 or 101, whose cubins run
 * nowhere else. */
static bool choose_target(xd_reason_t *reason) {
    const int wanted = xd_cu_context.architecture;
    int count = 0, known[MAX_ARCHITECTURES];
    if (!NVRTC(reason, nvrtcGetNumSupportedArchs, &count) ||
        (count <= MAX_ARCHITECTURES && !NVRTC(reason, nvrtcGetSupportedArchs, known)))
        return false;
    for (int i = 0; i < count && count <= MAX_ARCHITECTURES; i++)
        if ((known[i] == wanted || (known[i] < wanted && known[i] % 10 == 0)) && known[i] > target)
            target = known[i];
    driver_compiles = target / 10 < wanted / 10;
    return target || xd_decline(reason, "NVRTC %d.%d cannot compile for sm_%d", version / 100,
                                version % 100, wanted);
}

/* Sets `compiler`, NVRTC's part of each cache key. nvrtcVersion does not tell patch releases apart,
 * but their files differ in size. */
static void identify_compiler(void *library) {
    struct link_map *map = NULL;
    struct stat file = {.st_size = 0};
    if (dlinfo(library, RTLD_DI_LINKMAP, (void *)&map) == 0)
        stat(map->l_name, &file);
    const int64_t numbers[] = {version, file.st_size};
    compiler = (xd_digest_t){{0}};
    xd_digest_add(&compiler, numbers, sizeof numbers);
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
    identify_compiler(library);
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
    add(options, "--gpu-architecture=%s_%d", driver_compiles ? "compute" : "sm", target);
    add(options, "--device-as-default-execution-space");
    add(options, "--fmad=false"); /* only an explicit fma() may be fused */
    if (!driver_compiles)
        add(options, "--ptxas-options=--warn-on-spills");
    /* NVRTC's own cache would open the driver, and keep files in the user's home. */
    if (version >= 1209)
        add(options, "--no-cache");
    add(options, "-DBITS=%d", 8 * xd_type_size(xd_type(plan->piece.datatype)->lane));
    add(options, "-DTHREADS=%d", plan->threads);
    add(options, "-DRESIDENT_BLOCKS=%d", resident);
    for (int i = 0; i < XD_GPU_CONSTANTS; i++)
        add(options, "-DVALUE_%d=%d", i, plan->constant[i]);
}

typedef struct {
    const char *names[MAX_HEADERS], *texts[MAX_HEADERS];
    int count;
} headers_t;

static headers_t list_headers(const xd_gpu_plan_t *plan) {
    headers_t headers = {{"generated.h"}, {plan->generated}, plan->generated != NULL};
    for (const xd_shader_t *file = xd_shaders; file->name && headers.count < MAX_HEADERS; file++)
        if (strstr(file->name, ".h") || strstr(file->name, ".cuh")) {
            headers.names[headers.count] = file->name;
            headers.texts[headers.count++] = xd_shader(file->name)->data;
        }
    return headers;
}

/* Returns whether the log mentions register spills. If `failure` is not NULL, the log's first line
 * becomes its text. */
static bool read_log(nvrtcProgram program, xd_reason_t *failure) {
    size_t size = 0;
    char *log =
        nvrtc.nvrtcGetProgramLogSize(program, &size) == NVRTC_SUCCESS ? calloc(size + 1, 1) : NULL;
    const bool read = log && nvrtc.nvrtcGetProgramLog(program, log) == NVRTC_SUCCESS,
               spills = read && strstr(log, "spilled");
    if (read && failure && *log)
        xd_give_up(failure, failure->status, "NVRTC: %.*s", (int)strcspn(log, "\n\""), log);
    free(log);
    return spills;
}

static bool take_output(nvrtcProgram program, bool ptx, xd_bytes_t *code, xd_reason_t *reason) {
    if (!(ptx ? NVRTC(reason, nvrtcGetPTXSize, program, &code->size)
              : NVRTC(reason, nvrtcGetCUBINSize, program, &code->size)))
        return false;
    if (!(code->data = malloc(code->size)))
        return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory");
    if (ptx ? NVRTC(reason, nvrtcGetPTX, program, code->data)
            : NVRTC(reason, nvrtcGetCUBIN, program, code->data))
        return true;
    free(code->data);
    return false;
}

/* How many blocks should fit on one multiprocessor, where they hide each other's latency. It is
 * more than one only if a thread's sums take at most half of its register budget, and NVRTC can
 * tell whether that budget makes it spill. */
static int resident_blocks(const xd_gpu_plan_t *plan) {
    const int *c = plan->constant, words = xd_type_size(xd_type(plan->piece.datatype)->sum) / 4;
    const int sums =
        c[XD_GPU_RM] * c[XD_GPU_RN] * c[XD_GPU_MM] * c[XD_GPU_MN] / c[XD_GPU_TEAM] * words;
    const bool shares =
        !driver_compiles && plan->variant->engine == XD_ENGINE_FMA && sums <= THREAD_REGISTERS / 2;
    return shares ? REGISTERS / THREAD_REGISTERS / (int)xd_round_up(plan->threads, 32) : 1;
}

static bool compile(const xd_gpu_plan_t *plan, bool ptx, xd_bytes_t *code, xd_reason_t *reason) {
    if (!xd_has_headroom(HEADROOM)) /* NVRTC is built on LLVM, which aborts when memory runs out. */
        return xd_give_up(reason, XD_ERROR_MEMORY, "less than %d MB of memory is left for NVRTC",
                          HEADROOM >> 20);
    static bool compiled;
    xd_note_compile(&compiled);
    const headers_t headers = list_headers(plan);
    for (int resident = resident_blocks(plan);; resident = 1) {
        nvrtcProgram program;
        if (!NVRTC(reason, nvrtcCreateProgram, &program, xd_shader(plan->shader)->data,
                   plan->shader, headers.count, headers.texts, headers.names))
            return false;
        options_t options = {.count = 0};
        write_options(&options, plan, resident);
        bool ok = NVRTC(reason, nvrtcCompileProgram, program, options.count, options.list);
        /* If the register budget caused spills, compile again for one resident block. */
        const bool again = read_log(program, ok ? NULL : reason) && ok && resident > 1;
        ok = ok && !again && take_output(program, ptx, code, reason);
        nvrtc.nvrtcDestroyProgram(&program);
        if (!again)
            return ok;
    }
}

static bool compile_image(const void *plan, xd_bytes_t *code, xd_reason_t *reason) {
    return compile(plan, driver_compiles, code, reason);
}

bool xd_nvrtc_image(const xd_gpu_plan_t *plan, xd_bytes_t *image, xd_reason_t *reason) {
    xd_digest_t key = compiler;
    const headers_t headers = list_headers(plan);
    options_t options = {.count = 0};
    write_options(&options, plan, resident_blocks(plan));
    xd_digest_text(&key, xd_shader(plan->shader)->data);
    for (int i = 0; i < headers.count; i++)
        xd_digest_text(&key, headers.texts[i]);
    for (int i = 0; i < options.count; i++)
        xd_digest_text(&key, options.list[i]);
    return xd_cache_fetch("cubin", key, compile_image, plan, image, reason);
}

bool xd_nvrtc_ptx(const xd_gpu_plan_t *plan, char **ptx, xd_reason_t *reason) {
    xd_bytes_t code = {NULL, 0};
    *ptx = compile(plan, true, &code, reason) ? code.data : NULL;
    return *ptx != NULL;
}
