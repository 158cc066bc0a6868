#include "sets.h"

#include "../harness/own.h"
#include "../harness/roof.h"
#include "../peers/peers.h"
#include "gpu.h"
#include "operators.h"
#include "plans.h"
#include "solves.h"

static void race_peers(work_t work, peer_group_t peers, lineup_t lineup) {
    add_contestant(&lineup, own_contestant(&work));
    if (peers != LIBXSMM_ONLY)
        add_blas(&lineup, &work);
    if (peers == ALL_PEERS)
        add_mkl_jit(&lineup, &work);
    if (peers != BLAS_ONLY)
        add_libxsmm(&lineup, &work);
    if (peers == ALL_PEERS)
        add_libxs(&lineup, &work);
    race(&lineup, &work, xd_gemm_tier(lineup.contestants[0].state));
}

/* One product. The FMA roof is that of one core, so a threaded set has none. */
static void race_gemm(const set_t *set, xd_gemm_shape_t shape) {
    shape.lda += set->pad;
    shape.ldb += set->pad;
    shape.ldc += set->pad;
    shape.beta = set->beta_0 ? 0 : shape.beta;
    lineup_t lineup = {.threaded = set->threaded};
    if (!set->threaded)
        lineup.roof = set->ideal_kernel ? kernel_roof() : fma_roof();
    if (set->ideal_kernel)
        lineup.second_roof = touching_roof();
    race_peers(single_work(shape, set->shift), set->peers, lineup);
}

/* Takes the f64 shapes of the list, first in c64 and then in c32. */
static void run_complex(const shapes_t *list) {
    for (int i = 0; i < 2 * list->count; i++) {
        xd_gemm_shape_t shape = list->shapes[i % list->count];
        if (shape.datatype != XD_DATATYPE_F64)
            continue;
        shape.datatype = i < list->count ? XD_DATATYPE_C64 : XD_DATATYPE_C32;
        shape.transa = shape.transa == 'N' ? 'N' : 'C';
        race_peers(single_work(shape, 0), BLAS_ONLY, (lineup_t){0});
    }
}

/* Takes an unscaled f64 shape in f16, bf16 or i8, and passes over any other. Where LIBXSMM has no
 * kernel, the row has only xd's time. */
static void race_narrow(const set_t *set, xd_gemm_shape_t shape) {
    if (shape.datatype != XD_DATATYPE_F64 || shape.alpha != 1)
        return;
    shape.datatype = set->type;
    shape.beta = 0; /* as in a layer of a neural network */
    race_peers(single_work(shape, 0), LIBXSMM_ONLY, (lineup_t){0});
}

static void race_stream(const set_t *set, xd_gemm_shape_t shape) {
    race_peers(stream_work(shape, LARGE_POOL), set->peers,
               (lineup_t){.roof = memory_roof(), .second_roof = fma_roof()});
}

static void race_stack(const set_t *set, xd_gemm_shape_t shape) {
    race_peers(stack_work(shape, set->pool, 0), set->peers, (lineup_t){.roof = fma_roof()});
}

/* Races one of xd's interfaces against another, which takes the place of a peer. */
static void race_own(work_t work, contestant_t (*subject)(const work_t *),
                     contestant_t (*baseline)(const work_t *)) {
    lineup_t lineup = {{subject(&work), baseline(&work)}, 2, .roof = fma_roof()};
    race(&lineup, &work, xd_gemm_tier(promoted(work.shape)));
}

static void race_packed(const set_t *set, xd_gemm_shape_t shape) {
    race_own(single_work(shape, set->shift), own_packed_contestant, own_contestant);
}

static void race_fused(const set_t *set, xd_gemm_shape_t shape) {
    shape.beta = 0; /* as in a layer of a neural network */
    race_own(single_work(shape, set->shift), own_fused_contestant, own_contestant);
}

static void run_mixed(const shapes_t *list) {
    (void)list;
    const xd_gemm_shape_t shape = make_shape(XD_DATATYPE_F64, "NN", 5, 5, 5, 0, 1, 1);
    race_own(stack_work(shape, SMALL_POOL, 13), own_stack_contestant, own_sorted_contestant);
    race_own(stack_work(shape, LARGE_POOL, 13), own_stack_contestant, own_sorted_contestant);
}

/* The second line is from block-sparse, discontinuous Galerkin and spectral-element codes. */
const char small_shapes[] =
    "2 3 4 5 6 8 9 12 13 16 23 24 32 48 64 "
    "5x13x13 13x5x5 4x4x13 26x13x5 56x9x56 35x9x35 20x9x20 8x64x8 64x8x8 10x100x10 "
    "NT 5 13 23 32 TN 5 13 23 32 TT 5 13 23 32 alpha=2.5,beta=0.5 13 23 f32 5 8 13 23 32 64";
static const char large_shapes[] = "f64 256 1024 2048 2048x64x2048 64x2048x2048 2048x2048x64 "
                                   "f32 256 1024 2048 2048x64x2048 64x2048x2048 2048x2048x64";
static const char batched_shapes[] = "4 5 8 13 23 32 5x13x13";

const set_t sets[] = {
    {"small", "small shapes in cache", small_shapes, race_gemm, .mean = 1.6, .least = 0.95,
     .avx512 = {1.35, 0.95}},
    {"random", "random shapes up to 40", .generate = list_random, .race = race_gemm, .mean = 1.55,
     .least = 0.9, .avx512 = {1.35, 0.9}},
    {"lopsided", "one size from 40 to 400, the others up to 60; the roof is an ideal kernel",
     .ideal_kernel = true, .generate = list_lopsided, .race = race_gemm, .mean = 1.5, .least = 0.9,
     .avx512 = {1.2, 0.9}},
    {"beta0", "the small shapes with beta = 0", small_shapes, race_gemm, .beta_0 = true,
     .least = 0.9},
    {"padded", "the small shapes with padded leading dimensions", small_shapes, race_gemm, .pad = 3,
     .least = 0.9},
    {"misaligned", "the small shapes, one element past a cache line", small_shapes, race_gemm,
     .shift = 1, .least = 0.9},
    {"settled", "the kernel that a shape settles on, against the generic one",
     .generate = list_settled, .run = run_settled, .least = 0.97},
    {"stream", "strided batches of 64 MB; the roof is the bandwidth", batched_shapes, race_stream,
     .mean = 1.3, .least = 0.9},
    {"stack", "index batches from 256 KB, 16 products for each C", batched_shapes, race_stack,
     .pool = SMALL_POOL, .mean = 1.3, .least = 0.9, .avx512 = {1.05, 0.9}},
    {"stack-large", "the same from 64 MB", batched_shapes, race_stack, .pool = LARGE_POOL,
     .mean = 1.6, .least = 1.2, .avx512 = {2, 1.5}},
    {"batch", "short batches in cache, against a loop of calls", "3 4 5 6 7 8 9 f32 3 4 5 6 7 8 9",
     race_batch, .mean = 1.3, .least = 0.95},
    {"many-shapes", "a stack in random order, against a loop over held configs",
     .run = run_many_shapes, .mean = 1, .least = 0.9},
    {"tasks", "the slowest of 32 shares of a batch, against one share with everything", "5",
     race_tasks, .least = 12},
    {"cold", "the small shapes on the generic kernel, against the BLAS", small_shapes, race_gemm,
     .peers = BLAS_ONLY, .mean = 2, .least = 0.9, .avx512 = {1.4, 0.9},
     .setting = "XD_GEMM_BACKEND=generic"},
    {"large", "large shapes on one thread", large_shapes, race_gemm, .peers = BLAS_ONLY, .mean = 1,
     .least = 0.9},
    {"threads", "large shapes on all cores", large_shapes, race_gemm, .peers = BLAS_ONLY, .mean = 1,
     .least = 0.9, .threaded = true},
    {"medium", "cubes from 64 to 256 on all cores, against OpenBLAS", .generate = list_medium,
     .race = race_medium, .least = 0.9, .threaded = true},
    {"callers", "four callers for each core, against the same with one thread each",
     .generate = list_callers, .race = race_callers, .least = 0.9, .threaded = true},
    {"cubes", "every cube from 2 to 256", .generate = list_cubes, .race = race_gemm, .least = 0.9},
    {"thin", "m, n or k equal to 1", .generate = list_thin, .race = race_gemm, .least = 0.9},
    {"packed", "a prepacked A, against the plain call", "2048x16x2048", race_packed, .least = 1.15},
    {"operators", "bound operators on one block of 40 columns, against LIBXSMM's sparse kernels",
     .run = run_operators, .mean = 1, .least = 0.8},
    {"operators-stream", "the same on 100 MB of blocks", .run = run_streamed_operators, .mean = 1.4,
     .least = 0.95},
    {"operators-fresh", "the same for fresh Kronecker products and random patterns",
     .run = run_fresh_operators, .mean = 1.3, .least = 0.9},
    {"stiffness", "a sparse 56 x 56 or 35 x 35 times 9 columns, against dense peers",
     .run = run_stiffness_matrices, .mean = 1.5, .least = 1},
    {"mixed", "a mixed stack, against its items sorted by shape", .run = run_mixed, .least = 0.85},
    {"planned", "a planned stack, against the same stack without a plan", .run = run_planned,
     .mean = 1.2, .least = 0.95},
    {"fused", "the small shapes with a bias and ReLU, against the plain call", small_shapes,
     race_fused, .mean = 0.95},
    {"fused-large", "the same for the large shapes", large_shapes, race_fused, .mean = 0.95},
    {"complex", "the small shapes in c64 and c32, against the BLAS", small_shapes,
     .run = run_complex, .mean = 2},
    {"complex-large", "the same for the large shapes", large_shapes, .run = run_complex,
     .mean = 0.9},
    {"f16", "the small shapes in f16 with f32 sums, against LIBXSMM", small_shapes, race_narrow,
     .type = XD_DATATYPE_F16, .mean = 1},
    {"bf16", "the same in bf16", small_shapes, race_narrow, .type = XD_DATATYPE_BF16, .mean = 1,
     .least = 0.8},
    {"i8", "the same in i8 with i32 sums", small_shapes, race_narrow, .type = XD_DATATYPE_I8,
     .mean = 1},
    {"gemv", "GEMV in four types, plain and transposed, against the BLAS",
     "8x1x8 23x1x23 64x1x64 200x1x200 1000x1x1000 4000x1x3000 10000x1x30 30x1x10000",
     .run = run_gemvs, .mean = 0.95},
    {"distances", "pairwise distances, against xd's GEMM of their size",
     "256x256x64 1000x1000x64 3000x3000x64 4000x200x100 1000x1000x256 500x500x1024", race_distances,
     .least = 0.8},
    {"fft", "the FFT, beside FFTW", "16 64 256 1000 1009 1024 2187 4096 65536 100003 1048576",
     .race = race_fft},
    {"syrk", "SYRK and SYR2K up to n = 64",
     "4 8 13 16 23 32 48 64 TN 5 13 32 64 NN 40x40x8 20x20x300", .run = run_syrks, .mean = 1.5},
    {"syrk-large", "SYRK and SYR2K at 1024", "NN 1024 TN 1024", .run = run_syrks, .least = 0.9},
    {"solves", "batches of 200 solves in cache, with n up to 8", "2 3 4 5 6 7 8", race_solves,
     .batched = true, .mean = 4.5, .least = 2},
    {"solves-medium", "the same with n from 9 to 32", .generate = list_medium_solves,
     .race = race_solves, .batched = true, .mean = 3, .least = 1.3},
    {"solves-stream", "batches of 100 MB, with n up to 32", .generate = list_streamed_solves,
     .race = race_streamed_solves, .mean = 2.5, .least = 1.2},
    {"solve", "single solves with n up to 16", "2 3 4 6 8 11 13 16", race_solves, .mean = 3,
     .least = 1.2},
    {"solve-large", "single solves with n from 64 to 256", .generate = list_large_solves,
     .race = race_solves, .least = 0.7},
    {"solve-compile", "the time to compile the longest kernel of each solve",
     .run = run_solve_compiles, .setting = "XD_GEMM_JIT_ASYNC=0"},
    {"fortran", "a call from Fortran, against one from C", "13", .run = run_fortran, .least = 0.95},
    {"drop-in", "a hot call of the drop-in BLAS, against OpenBLAS", "13", race_drop_in, .least = 3},
    {"sweep", "1,000 random forms of the drop-in's routines, against OpenBLAS", .run = run_sweep,
     .mean = 1.4, .least = 0.8},
    {"payback", "whole runs on one core, against XD_GEMM_JIT_MAX=0", .run = run_payback,
     .least = 0.95, .setting = "XD_CACHE=1"},
    {"summary", "such runs with XD_GEMM_PRINT=0, against without it", .run = run_summary,
     .least = 0.97, .setting = "XD_CACHE=1"},
    {"dispatch", "a hit in the registry", .run = run_dispatch, .least = 2},
    {"compile", "the time and memory that a generated kernel takes", .generate = list_random,
     .run = run_compile},
    {"cached", "a promotion from the disk cache", small_shapes, .run = run_cached,
     .setting = "XD_CACHE=1"},
    {"load", "endless shapes and alphas, and a thousand hot shapes", .run = run_load,
     .threaded = true},
    {"growth", "the time and memory of a job of ten times the size", .run = run_growth},
    {"vulkan", "vulkan-f32 on resident operands, against cuBLAS", "4096", race_resident,
     .gpu = XD_PLACEMENT_VULKAN, .type = XD_DATATYPE_F32, .least = 0.6,
     .setting = "XD_REQUIRE_TIER=vulkan-f32"},
    {"cuda", "cuda-f64 on resident operands, against cuBLAS", "4096", race_resident,
     .gpu = XD_PLACEMENT_CUDA, .type = XD_DATATYPE_F64, .least = 0.9,
     .setting = "XD_REQUIRE_TIER=cuda-f64"},
    {"cuda-batch", "its strided batches; the roof is the bandwidth, and the target 80% of that",
     "4 5 8 13 16 23 32", race_resident, .gpu = XD_PLACEMENT_CUDA, .type = XD_DATATYPE_F64,
     .batched = true, .least = 1, .setting = "XD_REQUIRE_TIER=cuda-f64"},
    {"cuda-operators",
     "bound operators on resident data; the roof is a copy, and the target 80% of it",
     .run = run_resident_operators, .gpu = XD_PLACEMENT_CUDA, .least = 1,
     .setting = "XD_REQUIRE_TIER=cuda-f64"},
    {"cuda-lu", "batched LU on resident matrices, against cuBLAS; the roof is a copy",
     "4 5 8 9 13 16 17 23 32 f32 4 8 16 32", race_resident_lu, .gpu = XD_PLACEMENT_CUDA,
     .least = 1.5},
    {"cuda-stack", "planned stacks on resident operands, against cuBLAS's batched and grouped GEMM",
     .run = run_resident_stacks, .gpu = XD_PLACEMENT_CUDA, .least = 2},
    {"routing", "host operands wherever xd sends them, against its CPU tiers",
     "f64 64 128 256 512 1024 2048 4096 f32 64 128 256 512 1024 2048 4096", race_routed,
     .gpu = XD_PLACEMENT_DEVICE, .least = 0.9, .threaded = true},
    {.name = NULL}};
