#include "sets.h"

#include "../harness/own.h"
#include "../harness/roof.h"
#include "../peers/peers.h"

enum { SMALL_POOL = 256 << 10, LARGE_POOL = 64 << 20, PADDING = 3 };

typedef enum { ALL_PEERS, BLAS_ONLY, BLAS_THREADED, LIBXSMM_ONLY } peer_group_t;

static void race_peers(work_t work, peer_group_t peers, contestant_t roof) {
    lineup_t lineup = {.roof = roof, .threaded = peers == BLAS_THREADED};
    add_contestant(&lineup, own_contestant(&work));
    if (peers == LIBXSMM_ONLY)
        add_libxsmm(&lineup, &work);
    else
        add_blas(&lineup, &work);
    if (peers == ALL_PEERS) {
        add_mkl_jit(&lineup, &work);
        add_libxsmm(&lineup, &work);
        add_libxs(&lineup, &work);
    }
    race(&lineup, &work, xd_gemm_tier(lineup.contestants[0].state));
    free_work(&work);
}

static void run_singles(const shapes_t *list, peer_group_t peers, int pad, int shift, bool beta_0) {
    for (int i = 0; i < list->count; i++) {
        xd_gemm_shape_t shape = list->shapes[i];
        shape.lda += pad;
        shape.ldb += pad;
        shape.ldc += pad;
        shape.beta = beta_0 ? 0 : shape.beta;
        race_peers(single_work(shape, shift), peers,
                   peers == BLAS_THREADED ? (contestant_t){0} : fma_roof());
    }
}

static void run_plain(const shapes_t *list) {
    run_singles(list, ALL_PEERS, 0, 0, false);
}

static void run_beta_0(const shapes_t *list) {
    run_singles(list, ALL_PEERS, 0, 0, true);
}

static void run_padded(const shapes_t *list) {
    run_singles(list, ALL_PEERS, PADDING, 0, false);
}

static void run_misaligned(const shapes_t *list) {
    run_singles(list, ALL_PEERS, 0, 1, false);
}

static void run_against_blas(const shapes_t *list) {
    run_singles(list, BLAS_ONLY, 0, 0, false);
}

static void run_complex(const shapes_t *list) {
    for (int i = 0; i < 2 * list->count; i++) {
        xd_gemm_shape_t shape = list->shapes[i % list->count];
        if (shape.datatype != XD_DATATYPE_F64)
            continue;
        shape.datatype = i < list->count ? XD_DATATYPE_C64 : XD_DATATYPE_C32;
        shape.transa = shape.transa == 'N' ? 'N' : 'C';
        race_peers(single_work(shape, 0), BLAS_ONLY, (contestant_t){0});
    }
}

/* Where LIBXSMM has no kernel, a row has only xd's time. */
static void run_narrow(const shapes_t *list, xd_data_t type) {
    for (int i = 0; i < list->count; i++) {
        xd_gemm_shape_t shape = list->shapes[i];
        if (shape.datatype != XD_DATATYPE_F64 || shape.alpha != 1)
            continue;
        shape.datatype = type;
        shape.beta = 0; /* as in a layer of a network */
        race_peers(single_work(shape, 0), LIBXSMM_ONLY, (contestant_t){0});
    }
}

static void run_f16(const shapes_t *list) {
    run_narrow(list, XD_DATATYPE_F16);
}

static void run_bf16(const shapes_t *list) {
    run_narrow(list, XD_DATATYPE_BF16);
}

static void run_i8(const shapes_t *list) {
    run_narrow(list, XD_DATATYPE_I8);
}

static void run_threaded(const shapes_t *list) {
    run_singles(list, BLAS_THREADED, 0, 0, false);
}

static void run_stream(const shapes_t *list) {
    for (int i = 0; i < list->count; i++)
        race_peers(stream_work(list->shapes[i], LARGE_POOL), ALL_PEERS, memory_roof());
}

static void run_stack(const shapes_t *list) {
    for (int i = 0; i < 2 * list->count; i++)
        race_peers(
            stack_work(list->shapes[i % list->count], i < list->count ? SMALL_POOL : LARGE_POOL, 0),
            ALL_PEERS, fma_roof());
}

static void race_own(work_t *work, contestant_t first, contestant_t second) {
    lineup_t lineup = {.contestants = {first, second}, .count = 2, .roof = fma_roof()};
    race(&lineup, work, xd_gemm_tier(promoted(work->shape)));
    free_work(work);
}

static void run_packed(const shapes_t *list) {
    for (int i = 0; i < list->count; i++) {
        work_t work = single_work(list->shapes[i], 0);
        race_own(&work, own_packed_contestant(&work), own_contestant(&work));
    }
}

/* As a layer of a network has it: beta = 0. */
static void run_fused(const shapes_t *list) {
    for (int i = 0; i < list->count; i++) {
        xd_gemm_shape_t shape = list->shapes[i];
        shape.beta = 0;
        work_t work = single_work(shape, 0);
        race_own(&work, own_fused_contestant(&work), own_contestant(&work));
    }
}

static void run_mixed(const shapes_t *list) {
    (void)list;
    for (int i = 0; i < 2; i++) {
        work_t work = stack_work(make_shape(XD_DATATYPE_F64, "NN", 5, 5, 5, 0, 1, 1),
                                 i ? LARGE_POOL : SMALL_POOL, 13);
        race_own(&work, own_stack_contestant(&work), own_sorted_contestant(&work));
    }
}

const set_t sets[] = {
    {"small", "small shapes in cache", list_small, run_plain, .mean = 1.6, .least = 0.95},
    {"random", "random shapes up to 40", list_random, run_plain, .mean = 1.5, .least = 0.9},
    {"beta0", "the small shapes with beta = 0", list_small, run_beta_0, .mean = 1.44},
    {"padded", "the small shapes with padded leading dimensions", list_small, run_padded,
     .mean = 1.44},
    {"misaligned", "the small shapes, one element past a cache line", list_small, run_misaligned,
     .mean = 1.44},
    {"stream", "strided batches of 64 MB; the roof is the bandwidth", list_batched, run_stream,
     .mean = 1.4, .least = 0.95},
    {"stack", "index batches, 16 products for each C", list_batched, run_stack, .mean = 1.4,
     .least = 0.95},
    {"cold", "the small shapes on the generic kernel, against the BLAS", list_small,
     run_against_blas, .mean = 1.5, .setting = "XD_GEMM_BACKEND=generic"},
    {"large", "large shapes on one thread", list_large, run_against_blas, .mean = 1, .least = 0.9},
    {"threads", "large shapes on all cores", list_large, run_threaded, .mean = 1, .least = 0.9,
     .threaded = true},
    {"medium", "cubes from 64 to 256 on all cores, against OpenBLAS", list_medium, run_medium,
     .least = 0.9, .threaded = true},
    {"callers", "four callers for each core, against the same with one thread each", list_callers,
     run_callers, .least = 0.9, .threaded = true},
    {"cubes", "every cube from 2 to 256", list_cubes, run_plain, .least = 0.9},
    {"thin", "m, n or k equal to 1", list_thin, run_plain, .least = 0.9},
    {"packed", "a prepacked A, against the plain call", list_packed, run_packed, .least = 1.15},
    {"mixed", "a mixed stack, against its items sorted by shape", NULL, run_mixed, .least = 0.85},
    {"fused", "the small shapes with a bias and ReLU, against the plain call", list_small,
     run_fused, .mean = 0.95},
    {"fused-large", "the same for the large shapes", list_large, run_fused, .mean = 0.95},
    {"complex", "the small shapes in c64 and c32, against the BLAS", list_small, run_complex,
     .mean = 2},
    {"complex-large", "the same for the large shapes", list_large, run_complex, .mean = 0.9},
    {"f16", "the small shapes in f16 with f32 sums, against LIBXSMM", list_small, run_f16,
     .mean = 1},
    {"bf16", "the same in bf16", list_small, run_bf16, .mean = 1},
    {"i8", "the same in i8 with i32 sums", list_small, run_i8, .mean = 1},
    {"gemv", "GEMV in four types, plain and transposed, against the BLAS", list_gemvs, run_gemvs,
     .mean = 0.95},
    {"distances", "pairwise distances, against xd's GEMM of their size", list_distances,
     run_distances, .least = 0.8},
    {"fft", "the FFT, beside FFTW", list_ffts, run_ffts, .mean = 0},
    {"syrk", "SYRK and SYR2K up to n = 64", list_small_syrks, run_syrks, .mean = 1.5},
    {"syrk-large", "SYRK and SYR2K at 1024", list_large_syrks, run_syrks, .least = 0.9},
    {"fortran", "a call from Fortran, against one from C", list_fortran, run_fortran,
     .least = 0.95},
    {"drop-in", "a hot call of the drop-in BLAS, against OpenBLAS", list_fortran, run_drop_in,
     .least = 3},
    {"dispatch", "a hit in the registry", NULL, run_dispatch, .least = 2},
    {"compile", "the time and memory that a generated kernel takes", list_random, run_compile,
     .mean = 0},
    {"cached", "a promotion from the disk cache", list_small, run_cached, .setting = "XD_CACHE=1"},
    {"load", "endless shapes and alphas, and a thousand hot shapes", NULL, run_load,
     .threaded = true},
    {"vulkan", "vulkan-f32 on resident operands, against cuBLAS", list_huge, run_vulkan,
     .least = 0.6, .gpu = true, .setting = "XD_REQUIRE_TIER=vulkan-f32"},
    {"cuda", "cuda-f64 on resident operands, against cuBLAS", list_huge, run_cuda, .least = 0.9,
     .gpu = true, .setting = "XD_REQUIRE_TIER=cuda-f64"},
    {"cuda-batch", "its strided batches; the roof is the bandwidth, and the target 80% of that",
     list_gpu_batched, run_cuda_batches, .least = 1, .gpu = true,
     .setting = "XD_REQUIRE_TIER=cuda-f64"},
    {"routing", "host operands wherever xd sends them, against its CPU tiers", list_routed,
     run_routing, .least = 0.9, .threaded = true, .gpu = true},
    {.name = NULL}};
