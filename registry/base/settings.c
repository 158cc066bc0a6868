#include "registry/base/settings.h"

#include "registry/base/arith.h"
#include "registry/base/signals.h"

#include <limits.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xd/unstable/libxs.h>

enum { DEFAULT_WARMUP = 8, MAX_WARMUP = 254, DEFAULT_JIT_MAX = 16, MAX_SIZE = 1024 };
enum { DEFAULT_GPU_THRESHOLD = 32768, DEFAULT_CACHE_MB = 256, DEFAULT_PRINT_SHAPES = 20 };

static const double largest = 1e18; /* beyond this, further digits are ignored */
static const char blanks[] = " \t\r\n", whole[] = "a whole number of 0 or more";

void xd_settings_warn(const char *name, const char *value, const char *expected) {
    const int shown = (int)xd_min((int64_t)strcspn(value, "\r\n"), 64);
    fprintf(stderr, "XD WARNING: %s=%.*s is not %s; using the default\n", name, shown, value,
            expected);
}

/* The value without its leading blanks; NULL if that leaves nothing. */
static const char *lookup(const char *name) {
    const char *value = getenv(name);
    if (value)
        value += strspn(value, blanks);
    return value && *value ? value : NULL;
}

static atomic_bool accepts_libxs;

void xd_accept_libxs_settings(void) {
    if (!accepts_libxs) /* it may be called at every dispatch, and then writes nothing */
        accepts_libxs = true;
}

/* Which of two names of a setting to read: xd's own, unless only that of LIBXS is set and counts.
 */
static const char *either(const char *own, const char *of_libxs) {
    return accepts_libxs && !lookup(own) ? of_libxs : own;
}

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

/* Parses a number of 0 or more, with decimals only if `fraction`. It does not use strtod, which
 * takes its decimal point from the host program's locale. */
static bool parse_number(const char *text, bool fraction, double *number) {
    text += *text == '+';
    bool digits = false;
    for (*number = 0; is_digit(*text); text++, digits = true)
        *number = *number < largest ? *number * 10 + (*text - '0') : *number;
    if (fraction && *text == '.') {
        int64_t scale = 1;
        for (text++; is_digit(*text); text++, digits = true)
            if (scale < INT_MAX)
                *number += (*text - '0') / (double)(scale *= 10);
    }
    return digits && text[strspn(text, blanks)] == '\0';
}

static int to_int(double number) {
    return number < INT_MAX ? (int)number : INT_MAX;
}

static double read_number(const char *name, bool fraction, int least, int most, int fallback,
                          const char *expected) {
    const char *value = lookup(name);
    double number = 0;
    if (!value)
        return fallback;
    if (parse_number(value, fraction, &number) && number >= least &&
        (most == INT_MAX || number <= most))
        return number;
    xd_settings_warn(name, value, expected);
    return fallback;
}

static int read_count(const char *name, int fallback) {
    return to_int(read_number(name, false, 0, INT_MAX, fallback, whole));
}

/* A number from 1 to MAX_SIZE; 0 if the variable is unset or malformed. */
static int read_size(const char *name) {
    return (int)read_number(name, false, 1, MAX_SIZE, 0, "a whole number from 1 to 1024");
}

static bool read_switch(const char *name, bool fallback) {
    return read_number(name, false, 0, 1, fallback, "0 or 1") != 0;
}

static void read_name(const char *name, char out[XD_NAME_SIZE]) {
    const char *value = lookup(name);
    snprintf(out, XD_NAME_SIZE, "%s", value ? value : "");
    for (size_t end = strlen(out); end > 0 && strchr(blanks, out[end - 1]); end--)
        out[end - 1] = '\0';
    for (char *c = out; *c; c++)
        if (*c >= 'A' && *c <= 'Z')
            *c = (char)(*c - 'A' + 'a');
}

/* The number in the first of `names` that an MPI launcher has set. The list ends with NULL. */
static int read_rank(const char *const names[], int fallback) {
    for (; *names; names++) {
        const char *value = lookup(*names);
        double rank = 0;
        if (value && parse_number(value, false, &rank))
            return to_int(rank);
    }
    return fallback;
}

/* The path names code to load, so a set-user-ID program must not take it from its caller. */
static void read_path(const char *name, char out[XD_PATH_SIZE]) {
    const char *path = secure_getenv(name);
    if (path && strlen(path) >= XD_PATH_SIZE) {
        xd_settings_warn(name, path, "a path of under 4096 bytes");
        path = NULL;
    }
    snprintf(out, XD_PATH_SIZE, "%s", path ? path : "");
}

/* Under sudo, HOME may be another user's, who could not use a folder that root has made there. */
static bool is_own_folder(const char *path) {
    struct stat status;
    return path && *path == '/' && stat(path, &status) == 0 && status.st_uid == geteuid();
}

static void find_cache_folder(char out[XD_PATH_SIZE]) {
    const char *chosen = secure_getenv("XD_CACHE_DIR"), *base = secure_getenv("XDG_CACHE_HOME"),
               *home = secure_getenv("HOME");
    *out = '\0';
    if (chosen && *chosen) {
        /* The working directory may change later. */
        if (*chosen != '/' && !getcwd(out, XD_PATH_SIZE))
            return;
        const size_t at = strlen(out), room = XD_PATH_SIZE - at;
        if ((size_t)snprintf(out + at, room, "%s%s", at ? "/" : "", chosen) < room)
            return;
        xd_settings_warn("XD_CACHE_DIR", chosen, "a path of under 4096 bytes");
    }
    const bool based = base && *base == '/';
    if (!(based || is_own_folder(home)) ||
        snprintf(out, XD_PATH_SIZE, "%s%s/xd", based ? base : home, based ? "" : "/.cache") >=
            XD_PATH_SIZE)
        *out = '\0';
}

/* A count in a variable of other software; 0 if it is unset. A list counts as its first number, as
 * in OpenMP's "4,2" and Slurm's "4(x2),3". A malformed value is passed over in silence, since its
 * owner may accept it. */
static int read_foreign_count(const char *name) {
    const char *value = lookup(name);
    char first[XD_NAME_SIZE];
    double number = 0;
    if (!value)
        return 0;
    snprintf(first, sizeof first, "%.*s", (int)strcspn(value, ",("), value);
    return parse_number(first, false, &number) ? to_int(number) : 0;
}

/* The least number of threads that these variables give; 0 if none does. */
static int read_foreign_threads(const char *const names[]) {
    int least = 0;
    for (; *names; names++) {
        const int count = read_foreign_count(*names);
        least = count && (!least || count < least) ? count : least;
    }
    return least;
}

/* An MPI launcher within a Slurm job knows better than Slurm, and so comes first. The last name is
 * for a program that no launcher has started: Open MPI then gives it a rank, and only this count.
 */
static int read_local_ranks(void) {
    static const char *const names[] = {"OMPI_COMM_WORLD_LOCAL_SIZE",
                                        "MV2_COMM_WORLD_LOCAL_SIZE",
                                        "MPI_LOCALNRANKS",
                                        "PALS_LOCAL_SIZE",
                                        "SLURM_STEP_TASKS_PER_NODE",
                                        "SLURM_TASKS_PER_NODE",
                                        "OMPI_APP_CTX_NUM_PROCS"};
    int ranks = 0;
    for (size_t i = 0; i < XD_COUNT(names) && !ranks; i++)
        ranks = read_foreign_count(names[i]);
    return ranks;
}

static void read_thread_settings(xd_settings_t *settings) {
    _Static_assert(MAX_SIZE - XD_MAX_THREADS == 0,
                   "read_size has the bound of a number of threads");
    settings->threads = read_size("XD_NUM_THREADS");
    settings->omp_threads = read_foreign_threads((const char *[]){"OMP_NUM_THREADS", NULL});
    settings->omp_thread_limit = read_foreign_threads((const char *[]){"OMP_THREAD_LIMIT", NULL});
    settings->blas_threads = read_foreign_threads(
        (const char *[]){"OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "BLIS_NUM_THREADS", NULL});
}

static void read_cache_settings(xd_settings_t *settings) {
    const double megabytes = read_number("XD_CACHE_MB", false, 1, INT_MAX, DEFAULT_CACHE_MB,
                                         "a whole number of 1 or more");
    settings->cache = read_switch("XD_CACHE", true);
    settings->cache_bytes = (int64_t)to_int(megabytes) << 20;
    find_cache_folder(settings->cache_folder);
}

static void read_gpu_settings(xd_settings_t *settings) {
    settings->gpu_threshold =
        read_number("XD_GEMM_GPU_THRESHOLD", false, 0, INT_MAX, DEFAULT_GPU_THRESHOLD, whole);
    settings->gpu_software = read_switch("XD_GPU_SOFTWARE", false);
    settings->gpu_device = read_count("XD_GPU_DEVICE", -1);
    settings->local_rank =
        read_rank((const char *[]){"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK",
                                   "MPI_LOCALRANKID", "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID",
                                   "SLURM_LOCALID", NULL},
                  0);
    settings->gpu_cuda = read_switch("XD_GPU_CUDA", true);
    const char *rocr = getenv("ROCR_VISIBLE_DEVICES");
    settings->cuda_restricted = getenv("CUDA_VISIBLE_DEVICES") != NULL;
    settings->rocr_restricted = rocr != NULL;
    snprintf(settings->rocr_visible, XD_LIST_SIZE, "%s",
             rocr && strlen(rocr) < XD_LIST_SIZE ? rocr : "");
    settings->vk_f64 = read_switch("XD_VK_F64", true);
    settings->vk_fma = read_switch("XD_VK_FMA", true);
    settings->vk_coopmat = read_switch("XD_VK_COOPMAT", true);
    settings->vk_limits = read_switch("XD_VK_LIMITS", true);
    settings->vk_driver_named =
        lookup("VK_DRIVER_FILES") || lookup("VK_ICD_FILENAMES") || lookup("VK_ADD_DRIVER_FILES");
    settings->cuda_mma = (int)read_number("XD_CUDA_MMA", false, 0, 1, -1, "0 or 1");
    settings->cublas_emulates_f64 = read_foreign_count("CUBLAS_EMULATE_DOUBLE_PRECISION") > 0;
    settings->cublas_emulates_f32 = read_foreign_count("CUBLAS_EMULATE_SINGLE_PRECISION") > 0 ||
                                    read_foreign_count("NVIDIA_TF32_OVERRIDE") > 0;
    read_path("CUDA_PATH", settings->cuda_path);
}

void xd_settings_read(xd_settings_t *settings) {
    const int warmup =
        read_count(either("XD_GEMM_JIT_WARMUP", "LIBXS_GEMM_JIT_WARMUP"), DEFAULT_WARMUP);
    const bool async = read_switch("XD_GEMM_JIT_ASYNC", true);
    settings->warmup = (int)xd_max(1, xd_min(warmup, MAX_WARMUP));
    settings->wait = !async || warmup <= 1;
    settings->jit_max = read_number(either("XD_GEMM_JIT_MAX", "LIBXS_GEMM_JIT_MAX"), true, 0,
                                    INT_MAX, DEFAULT_JIT_MAX, "a number of 0 or more");
    settings->print = XD_TRACE
                          ? read_count(either("XD_GEMM_PRINT", "LIBXS_GEMM_PRINT"), XD_PRINT_OFF)
                          : XD_PRINT_OFF;
    settings->print_shapes = read_count("XD_GEMM_PRINT_SHAPES", DEFAULT_PRINT_SHAPES);
    settings->symbols = read_switch("XD_JIT_SYMBOLS", false);
    settings->bm = read_size(either("XD_GEMM_BM", "LIBXS_GEMM_BM"));
    settings->bn = read_size(either("XD_GEMM_BN", "LIBXS_GEMM_BN"));
    settings->bk = read_size(either("XD_GEMM_BK", "LIBXS_GEMM_BK"));
    settings->dot = read_switch("XD_DOT", true);
    settings->syrk_blas = read_switch(either("XD_SYRK_BLAS", "LIBXS_SYRK_BLAS"), false);
    settings->syrk_print =
        XD_TRACE ? read_count(either("XD_SYRK_PRINT", "LIBXS_SYRK_PRINT"), 0) : 0;
    settings->profile = XD_TRACE && read_switch("XD_PROFILE", false);
    settings->rank =
        read_rank((const char *[]){"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "PALS_RANKID",
                                   "FLUX_TASK_RANK", "SLURM_PROCID", NULL},
                  -1);
    settings->local_ranks = read_local_ranks();
    read_name(either("XD_GEMM_BACKEND", "LIBXS_GEMM_BACKEND"), settings->backend);
    read_name("XD_REQUIRE_TIER", settings->tier);
    read_name("XD_REQUIRE_ISA", settings->isa);
    read_path("XD_MODULE_PATH", settings->module_path);
    read_thread_settings(settings);
    read_cache_settings(settings);
    read_gpu_settings(settings);
}

static xd_settings_t process_settings;

static void read_process_settings(void) {
    xd_settings_read(&process_settings);
}

const xd_settings_t *xd_settings(void) {
    static xd_once_t once;
    xd_once(&once, read_process_settings);
    return &process_settings;
}
