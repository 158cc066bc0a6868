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

/* Runs `tiles` tiles of 3 vectors by 4 columns, each over `steps` of k. No tile that fits 16
 * registers needs fewer loads for each FMA. Every step reads the same zeros, and every tile updates
 * the same C. */
static void tiles_avx2(long tiles, long steps) {
    static _Alignas(64) double memory[(CHAINS + 4) * 4];
    long left;
    __asm__ volatile(
        "1:\n.irp r,0,1,2,3,4,5,6,7,8,9,10,11\nvxorpd %%xmm\\r, %%xmm\\r, %%xmm\\r\n.endr\n"
        "mov %[steps], %[left]\n.p2align 6\n2:\n"
        "vmovapd 384(%[at]), %%ymm12\nvmovapd 416(%[at]), %%ymm13\nvmovapd 448(%[at]), %%ymm14\n"
        ".macro column x, y, z\nvbroadcastsd 480(%[at]), %%ymm15\n"
        "vfmadd231pd %%ymm12, %%ymm15, %%ymm\\x\nvfmadd231pd %%ymm13, %%ymm15, %%ymm\\y\n"
        "vfmadd231pd %%ymm14, %%ymm15, %%ymm\\z\n.endm\n"
        "column 0, 1, 2\ncolumn 3, 4, 5\ncolumn 6, 7, 8\ncolumn 9, 10, 11\n.purgem column\n"
        "dec %[left]\njg 2b\n"
        ".irp r,0,1,2,3,4,5,6,7,8,9,10,11\nvaddpd 32*\\r(%[at]), %%ymm\\r, %%ymm\\r\n"
        "vmovapd %%ymm\\r, 32*\\r(%[at])\n.endr\ndec %[tiles]\njg 1b\nvzeroupper"
        : [tiles] "+&r"(tiles), [left] "=&r"(left)
        : [steps] "r"(steps), [at] "r"(memory)
        : "cc", "memory", "xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8",
          "xmm9", "xmm10", "xmm11", "xmm12", "xmm13", "xmm14", "xmm15");
}

/* The vectors may run along the columns of C or along its rows, whichever takes fewer. */
static void run_tiles(const contestant_t *self, const work_t *work, long repeats) {
    (void)self;
    const long lanes = 32 / element_size(work), m = work->shape.m, n = work->shape.n;
    const long down = (m + lanes - 1) / lanes * n, across = (n + lanes - 1) / lanes * m;
    tiles_avx2((down < across ? down : across) * repeats / CHAINS, work->shape.k);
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
