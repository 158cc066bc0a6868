/* Everything that xd takes from the environment. docs/settings.md describes each variable. Any
 * thread may call these functions. They cannot fail: a malformed value of xd's own gets a warning
 * on stderr, and the default is used. */
#ifndef XD_REGISTRY_BASE_SETTINGS_H
#define XD_REGISTRY_BASE_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

enum { XD_PRINT_OFF = -1, XD_PRINT_SUMMARY = 0, XD_NAME_SIZE = 32, XD_PATH_SIZE = 4096 };
enum { XD_MAX_THREADS = 1024, XD_LIST_SIZE = 1024 };

typedef struct {
    int warmup;       /* uses before promotion; at least 1 */
    bool wait;        /* the use that makes a shape hot waits for its build */
    double jit_max;   /* XD_GEMM_JIT_MAX, in flops per byte */
    int print;        /* XD_PRINT_OFF, XD_PRINT_SUMMARY, or the period of the trace */
    int print_shapes; /* the most that the summary lists; 0 for all */
    bool symbols;     /* generated kernels get names for perf and gdb */
    int bm, bn, bk;   /* the tiles of SYRK and SYR2K; 0 leaves each to xd */
    bool dot;         /* dot-product instructions beyond the ISA's own may be used */
    bool syrk_blas;
    int syrk_print;  /* trace every nth SYRK that goes to the BLAS; 0 traces none */
    int rank;        /* -1 outside an MPI launcher */
    int local_ranks; /* on this node; 0 if no launcher has said */
    /* XD_NUM_THREADS, OMP_NUM_THREADS, OMP_THREAD_LIMIT, and the least of the variables of
     * OpenBLAS, MKL and BLIS. Each is 0 if unset. */
    int threads, omp_threads, omp_thread_limit, blas_threads;
    bool profile;
    bool cache;
    int64_t cache_bytes;
    char cache_folder[XD_PATH_SIZE]; /* absolute; empty if there is no place for it */
    double gpu_threshold;            /* the fewest multiply-adds for a GPU */
    bool gpu_software;
    int gpu_device;                             /* -1 leaves it to `local_rank` */
    int local_rank;                             /* 0 outside an MPI launcher */
    bool vk_f64, vk_fma, vk_coopmat, vk_limits; /* whether to use what the device has */
    bool gpu_cuda;                              /* whether to use CUDA at all */
    /* Whether CUDA_VISIBLE_DEVICES and ROCR_VISIBLE_DEVICES are set, if only to nothing; and the
     * second's value, which is empty if it is too long. */
    bool cuda_restricted, rocr_restricted;
    char rocr_visible[XD_LIST_SIZE];
    bool vk_driver_named;                          /* the Vulkan loader has been told of a driver */
    bool cublas_emulates_f64, cublas_emulates_f32; /* cuBLAS's own variables ask it to */
    int cuda_mma; /* 0 never, 1 for every shape, -1 where it should pay */
    /* Empty when unset. Names are in lower case, and checked by whoever knows the choices. */
    char backend[XD_NAME_SIZE], tier[XD_NAME_SIZE], isa[XD_NAME_SIZE];
    char module_path[XD_PATH_SIZE], cuda_path[XD_PATH_SIZE];
} xd_settings_t;

/* The process's settings, read at the first call. They never change and are never freed. */
const xd_settings_t *xd_settings(void);

/* Reads the environment afresh into the caller's struct. It does not change xd_settings. */
void xd_settings_read(xd_settings_t *settings);

/* Prints the warning for a variable `name` whose `value` is malformed. `expected` completes "is not
 * ...". */
void xd_settings_warn(const char *name, const char *value, const char *expected);

#endif
