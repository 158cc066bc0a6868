#include "roof.h"

#include <string.h>

/* Independent chains of FMAs: more than any core has in flight. All operands are zero. */
enum { CHAINS = 12 };

#if defined(__x86_64__)

static void fma_avx2(long iterations) {
    __asm__ volatile("vzeroall\n1:\n.irp r,0,1,2,3,4,5,6,7,8,9,10,11\n"
                     "vfmadd231pd %%ymm12, %%ymm13, %%ymm\\r\n.endr\ndec %0\njg 1b\nvzeroupper"
                     : "+r"(iterations)::"cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                       "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
                       "xmm15");
}

static void fma_avx512(long iterations) {
    __asm__ volatile("vzeroall\n1:\n.irp r,0,1,2,3,4,5,6,7,8,9,10,11\n"
                     "vfmadd231pd %%zmm12, %%zmm13, %%zmm\\r\n.endr\ndec %0\njg 1b\nvzeroupper"
                     : "+r"(iterations)::"cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5",
                       "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14",
                       "xmm15");
}

/* Runs steps of k, four at a time, for a tile of 3 vectors by 4 columns. No tile that fits 16
 * registers needs fewer loads for each FMA. Every step reads the same zeros. */
static void tile_avx2(long steps) {
    static const _Alignas(64) double zeros[16];
    __asm__ volatile(
        ".macro column x, y, z\nvbroadcastsd 96(%1), %%ymm15\n"
        "vfmadd231pd %%ymm12, %%ymm15, %%ymm\\x\nvfmadd231pd %%ymm13, %%ymm15, %%ymm\\y\n"
        "vfmadd231pd %%ymm14, %%ymm15, %%ymm\\z\n.endm\n"
        "vzeroall\n.p2align 6\n1:\n.rept 4\n"
        "vmovapd (%1), %%ymm12\nvmovapd 32(%1), %%ymm13\nvmovapd 64(%1), %%ymm14\n"
        "column 0, 1, 2\ncolumn 3, 4, 5\ncolumn 6, 7, 8\ncolumn 9, 10, 11\n"
        ".endr\nsub $4, %0\njg 1b\nvzeroupper\n.purgem column"
        : "+&r"(steps)
        : "r"(zeros), "m"(zeros)
        : "cc", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9",
          "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

/* Transposes pairs of vectors of f64 within L1, with one shuffle for each. */
static void transpose_avx2(long pairs) {
    static _Alignas(64) double memory[16];
    __asm__ volatile("1:\nvmovapd (%1), %%xmm0\nvinsertf128 $1, 16(%1), %%ymm0, %%ymm0\n"
                     "vmovapd 32(%1), %%xmm1\nvinsertf128 $1, 48(%1), %%ymm1, %%ymm1\n"
                     "vunpcklpd %%ymm1, %%ymm0, %%ymm2\nvunpckhpd %%ymm1, %%ymm0, %%ymm3\n"
                     "vmovapd %%ymm2, 64(%1)\nvmovapd %%ymm3, 96(%1)\ndec %0\njg 1b\nvzeroupper"
                     : "+&r"(pairs)
                     : "r"(memory)
                     : "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3");
}

/* The vectors of sums, and those of an operand that must first be transposed, for one step of k. */
typedef struct {
    long sums, transposed;
} step_t;

/* For vectors along a side of C that has `length` elements. */
static step_t step_along(long length, long other, long lanes, bool transposes) {
    const long vectors = (length + lanes - 1) / lanes;
    return (step_t){vectors * other, transposes && other > 1 ? vectors : 0};
}

/* The vectors run along the columns of C or along its rows, whichever is faster. A transposed
 * vector takes a cycle, as two FMAs do. Where dot products could do without transposing, none is
 * counted. */
static void run_tiles(const contestant_t *self, const work_t *work, long repeats) {
    (void)self;
    const xd_gemm_shape_t *s = &work->shape;
    const long lanes = 32 / element_size(work);
    const step_t down = step_along(s->m, s->n, lanes, s->transa != 'N' && s->transb != 'N'),
                 across = step_along(s->n, s->m, lanes, s->transa == 'N' && s->transb == 'N');
    const step_t best =
        down.sums + 2 * down.transposed <= across.sums + 2 * across.transposed ? down : across;
    if (best.transposed)
        transpose_avx2(best.transposed * s->k * repeats / 2);
    tile_avx2(best.sums * s->k * repeats / CHAINS);
}

#elif defined(__aarch64__)

/* Runs 2 * CHAINS chains for half the iterations, to fill cores that have four FMA pipes. */
static void fma_neon(long iterations) {
    __asm__ volatile("movi v31.2d, #0\n1:\n"
                     ".irp r,0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23\n"
                     "fmla v\\r\\().2d, v31.2d, v31.2d\n.endr\nsubs %0, %0, #2\nb.gt 1b"
                     : "+r"(iterations)::"cc", "v0", "v1", "v2", "v3", "v4", "v5", "v6", "v7", "v8",
                       "v9", "v10", "v11", "v12", "v13", "v14", "v15", "v16", "v17", "v18", "v19",
                       "v20", "v21", "v22", "v23", "v31");
}

#endif

typedef struct {
    const char *isa;
    int vector_bytes;
    void (*run)(long iterations);
} fma_loop_t;

static fma_loop_t fma_loops[] = {
#if defined(__x86_64__)
    {"avx2", 32, fma_avx2},
    {"avx512", 64, fma_avx512},
#elif defined(__aarch64__)
    {"neon", 16, fma_neon},
#endif
    {"", 0, NULL}};

static void run_fma(const contestant_t *self, const work_t *work, long repeats) {
    const fma_loop_t *loop = self->state;
    const double per_iteration = 2.0 * CHAINS * loop->vector_bytes / (double)element_size(work);
    loop->run((long)(work->flops * (double)repeats / per_iteration));
}

contestant_t fma_roof(void) {
    for (fma_loop_t *loop = fma_loops; loop->run; loop++)
        if (strcmp(loop->isa, xd_isa()) == 0)
            return (contestant_t){"FMA peak", run_fma, .state = loop, .unchecked = true};
    return (contestant_t){0};
}

/* Reads a byte of each cache line of a matrix, and writes it back if `updates`. */
static inline void touch_matrix(char *matrix, long rows, long cols, long ld, long size,
                                const bool updates) {
    const bool dense = ld == rows;
    const uintptr_t bytes = (uintptr_t)((dense ? rows * cols : rows) * size);
    for (long j = 0; j < (dense ? 1 : cols); j++) {
        volatile char *column = matrix + j * ld * size;
#pragma GCC unroll 4
        for (uintptr_t at = 0; at < bytes; at += 64) {
            const char value = column[at];
            if (updates)
                column[at] = value;
        }
    }
}

static void run_touches(const contestant_t *self, const work_t *work, long repeats) {
    (void)self;
    const xd_gemm_shape_t *s = &work->shape;
    const bool plain_a = s->transa == 'N', plain_b = s->transb == 'N';
    const long size = element_size(work);
    while (repeats-- > 0) {
        touch_matrix(work->a, plain_a ? s->m : s->k, plain_a ? s->k : s->m, s->lda, size, false);
        touch_matrix(work->b, plain_b ? s->k : s->n, plain_b ? s->n : s->k, s->ldb, size, false);
        touch_matrix(work->c, s->m, s->n, s->ldc, size, true);
    }
}

contestant_t touching_roof(void) {
    return (contestant_t){"touching", run_touches, .unchecked = true};
}

contestant_t kernel_roof(void) {
#if defined(__x86_64__)
    if (strcmp(xd_isa(), "avx2") == 0)
        return (contestant_t){"ideal kernel", run_tiles, .unchecked = true};
#endif
    return fma_roof();
}

/* Touches one byte of each cache line, which moves the whole line. The three operands advance in
 * proportion to their sizes: pace[x] / STEP lines at a time. */
static void run_memory(const contestant_t *self, const work_t *work, long repeats) {
    enum { STEP = 256, AHEAD = 1024 };
    (void)self;
    volatile char *const base[3] = {work->a, work->b, work->c};
    size_t lines[3], longest = 1;
    for (int x = 0; x < 3; x++) {
        lines[x] = work->elements[x] * (size_t)element_size(work) / 64;
        longest = lines[x] > longest ? lines[x] : longest;
    }
    const size_t pace[3] = {lines[0] * STEP / longest, lines[1] * STEP / longest,
                            lines[2] * STEP / longest};
    while (repeats-- > 0)
        for (size_t i = 0; i < longest; i++)
            for (int x = 0; x < 3; x++) {
                volatile char *line = base[x] + i * pace[x] / STEP * 64;
                __builtin_prefetch((const char *)line + AHEAD);
                const char value = *line;
                if (x == 2)
                    *line = value;
            }
}

contestant_t memory_roof(void) {
    return (contestant_t){"bandwidth", run_memory, .unchecked = true};
}
