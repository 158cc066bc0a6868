/* The benchmark's sets of races, and their targets. */
#ifndef XD_TOOLS_BENCH_SETS_SETS_H
#define XD_TOOLS_BENCH_SETS_SETS_H

#include "../harness/work.h"

typedef struct {
    xd_gemm_shape_t shapes[512];
    int count;
} shapes_t;

typedef struct {
    const char *name, *title;
    void (*list)(shapes_t *shapes); /* NULL if the set has no shapes to replace */
    void (*run)(const shapes_t *shapes);
    double mean, least; /* targets for the ratios to the best peer; 0 is none */
    bool threaded;
    bool gpu;            /* the others keep xd off any GPU */
    const char *setting; /* for xd's environment; may be NULL */
} set_t;

/* Ends with a NULL name. */
extern const set_t sets[];

/* In shapes.c. */
void list_small(shapes_t *shapes);
void list_random(shapes_t *shapes);
void list_batched(shapes_t *shapes);
void list_large(shapes_t *shapes);
void list_medium(shapes_t *shapes);
void list_callers(shapes_t *shapes);
void list_cubes(shapes_t *shapes);
void list_thin(shapes_t *shapes);
void list_packed(shapes_t *shapes);
void list_small_syrks(shapes_t *shapes);
void list_large_syrks(shapes_t *shapes);
void list_gemvs(shapes_t *shapes);
void list_distances(shapes_t *shapes);
void list_ffts(shapes_t *shapes);
void list_fortran(shapes_t *shapes);
void list_huge(shapes_t *shapes);
void list_gpu_batched(shapes_t *shapes);
void list_routed(shapes_t *shapes);

/* In gpu.c. */
extern size_t gpu_pool_bytes; /* of a batch */
void run_vulkan(const shapes_t *shapes);
void run_cuda(const shapes_t *shapes);
void run_cuda_batches(const shapes_t *shapes);
void run_routing(const shapes_t *shapes);

/* In threads.c. */
void run_medium(const shapes_t *shapes);
void run_callers(const shapes_t *shapes);

/* In updates.c. */
void run_syrks(const shapes_t *shapes);

/* In best.c. */
void run_gemvs(const shapes_t *shapes);
void run_distances(const shapes_t *shapes);
void run_ffts(const shapes_t *shapes);

/* In load.c. */
void run_load(const shapes_t *shapes);

/* In overheads.c. */
void run_dispatch(const shapes_t *shapes);
void run_fortran(const shapes_t *shapes);
void run_drop_in(const shapes_t *shapes);
void run_cached(const shapes_t *shapes);
void run_compile(const shapes_t *shapes);

#endif
