/* The sets of xd-bench: named groups of races, each with its shapes and its targets.
 *
 * main.c runs each set on the main thread of a process of its own, so a set may change the
 * environment and xd's global state. A set reports its rows through harness/report.h, prints a line
 * if it is skipped, and ends its process on any failure. */
#ifndef XD_TOOLS_BENCH_SETS_SETS_H
#define XD_TOOLS_BENCH_SETS_SETS_H

#include "../harness/race.h"

typedef struct {
    xd_gemm_shape_t shapes[600];
    int count;
} shapes_t;

/* The bytes of a stack's A and B, to lie within the L2 cache or far beyond it. */
enum { SMALL_POOL = 256 << 10, LARGE_POOL = 64 << 20 };

/* For the geometric mean and the minimum of xd's speed over the best peer's; 0 for none. */
typedef struct {
    double mean, least;
} targets_t;

typedef enum { ALL_PEERS, BLAS_ONLY, LIBXSMM_ONLY } peer_group_t;

typedef struct set {
    const char *name, *title;
    /* Its shapes, unless --shape replaces them: text for add_listed, or else `generate`. Both are
     * NULL if the set takes no shapes. */
    const char *shapes;
    /* `race` is called for each shape. A set that needs the whole list has `run` instead. */
    void (*race)(const struct set *set, xd_gemm_shape_t shape);
    void (*generate)(shapes_t *shapes);
    void (*run)(const shapes_t *shapes);
    double mean, least;  /* as in targets_t */
    targets_t avx512;    /* where it is given, for AVX-512, with which the peers leave less room */
    size_t pool;         /* the bytes of a stack's A and B */
    const char *setting; /* NAME=VALUE for xd's environment, or NULL */
    xd_placement_t gpu;  /* the device that it needs; if 0, xd is kept off every GPU */
    bool threaded;       /* it runs on all cores */
    /* Options for the `race` functions that several sets share. */
    bool beta_0, batched;
    bool ideal_kernel; /* the roof is kernel_roof or touching_roof */
    peer_group_t peers;
    xd_data_t type; /* replaces the shapes' type in race_narrow and race_resident */
    int pad, shift; /* elements added to each leading dimension, and to each operand's address */
} set_t;

/* In sets.c. The array ends with a NULL name. */
extern const set_t sets[];
extern const char small_shapes[];

/* In shapes.c. Appends the shapes in a text such as "4 5x13x13 f32,TN 8". A single number is a
 * cube. A word that begins with a letter gives the options of the shapes after it, up to the next
 * such word, in the syntax of add_words. */
void add_listed(shapes_t *shapes, const char *text);

/* In shapes.c. Each fills an empty list with shapes that are computed or drawn at random. */
void list_random(shapes_t *shapes);
void list_lopsided(shapes_t *shapes);
void list_settled(shapes_t *shapes);
void list_medium(shapes_t *shapes);
void list_callers(shapes_t *shapes);
void list_cubes(shapes_t *shapes);
void list_thin(shapes_t *shapes);

/* In batches.c. */
void race_batch(const set_t *set, xd_gemm_shape_t shape);
void run_many_shapes(const shapes_t *shapes);
void race_tasks(const set_t *set, xd_gemm_shape_t shape);

/* In settled.c. */
void run_settled(const shapes_t *shapes);

/* In gpu.c. */
extern size_t gpu_pool_bytes;           /* the size of a batch's operands */
bool has_gpu(xd_placement_t placement); /* prints the device's name, or why there is none */
void race_resident(const set_t *set, xd_gemm_shape_t shape);
void race_routed(const set_t *set, xd_gemm_shape_t shape);

/* In threads.c. */
void race_medium(const set_t *set, xd_gemm_shape_t shape);
void race_callers(const set_t *set, xd_gemm_shape_t shape);

/* In syrk.c. */
void run_syrks(const shapes_t *shapes);
/* Calls `function`, a BLAS's Fortran SYRK or SYR2K for the work's type. */
contestant_t syrk_contestant(const char *name, any_fn *function);

/* In sweep.c. */
void run_sweep(const shapes_t *shapes);

/* In payback.c. */
void run_payback(const shapes_t *shapes);
void run_summary(const shapes_t *shapes);

/* In ops.c. */
void run_gemvs(const shapes_t *shapes);
void race_distances(const set_t *set, xd_gemm_shape_t shape);
void race_fft(const set_t *set, xd_gemm_shape_t shape);

/* In growth.c. */
void run_growth(const shapes_t *unused);

/* In load.c. */
void run_load(const shapes_t *shapes);

/* In overheads.c. */
any_fn *drop_in_function(const char *name);
void run_dispatch(const shapes_t *shapes);
void run_fortran(const shapes_t *shapes);
void race_drop_in(const set_t *set, xd_gemm_shape_t shape);
void run_cached(const shapes_t *shapes);
void run_compile(const shapes_t *shapes);

#endif
