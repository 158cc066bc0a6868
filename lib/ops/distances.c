/* With both points moved by a common centre, |a - b|^2 = (-2 a, |a|^2, 1) . (b, 1, |b|^2), which a
 * GEMM works out block by block. Its error goes with |a|^2 + |b|^2, so a result far below that is
 * worked out again from the differences. */
#include "lib/ops/distances.h"

#include "lib/cpu/scratch.h"
#include "lib/threads/threads.h"
#include "registry/base/arith.h"
#include "registry/base/error.h"

#include <math.h>
#include <string.h>
#include <xd/gemm.h>

/* A block has at most A_ROWS rows of A and B_ROWS of B, so that its part of D is still in the cache
 * when it is checked. COPY_BYTES bounds the copies of those rows. */
enum { A_ROWS = 256, B_ROWS = 4096, COPY_BYTES = 8 << 20 };

/* `direct` keeps PAIRS vectors of partial sums, and are_sound checks CHECKED distances at once. */
enum { PAIRS = 4, CHECKED = 32 };

/* A distance from the GEMM is kept if it exceeds least_share of |a|^2 + |b|^2, so that at most 8
 * bits have cancelled, and if that sum is below largest_norms, so that nothing has overflowed. */
static const double least_share = 0x1p-8, largest_norms = 0x1p1020;

typedef struct {
    xd_distances_t part; /* with D's rows still `ld` apart */
    int64_t ld;
    const double *a_norms, *b_norms;    /* NULL if there was no GEMM */
    double b_largest[B_ROWS / CHECKED]; /* the largest of each CHECKED b_norms; a NaN wins */
} block_t;

/* Every CPU that xd runs on has vectors of two. */
typedef double pair_t __attribute__((vector_size(2 * sizeof(double))));

XD_INLINE pair_t load(const double *from) {
    pair_t x;
    memcpy(&x, from, sizeof x);
    return x;
}

/* |x - y|^2. If `to` is given, it gets the differences times `factor`. */
XD_INLINE double direct(const double *x, const double *y, int64_t p, double *to, double factor) {
    pair_t sums[PAIRS] = {{0}};
    double sum = 0;
    int64_t i = 0;
    for (; i + 2 * (int64_t)PAIRS <= p;)
#pragma GCC unroll 4
        for (int pair = 0; pair < PAIRS; pair++, i += 2) {
            const pair_t difference = load(x + i) - load(y + i), scaled = factor * difference;
            sums[pair] += difference * difference;
            if (to)
                memcpy(to + i, &scaled, sizeof scaled);
        }
    for (; i < p; i++) {
        sum += (x[i] - y[i]) * (x[i] - y[i]);
        if (to)
            to[i] = factor * (x[i] - y[i]);
    }
    const pair_t all = (sums[0] + sums[1]) + (sums[2] + sums[3]);
    return sum + all[0] + all[1];
}

/* Whether the GEMM's distance d can be kept. `norms` is |a|^2 + |b|^2, or an upper bound of it. */
static bool is_sound(double d, double norms) {
    return isless(norms, largest_norms) && isgreater(d, least_share * norms);
}

/* is_sound for CHECKED distances at once: the fast path, since nearly all are sound. */
static bool are_sound(const double d[CHECKED], double norms) {
    if (!isless(norms, largest_norms))
        return false;
    const pair_t bound = {least_share * norms, least_share * norms};
    int64_t above __attribute__((vector_size(sizeof bound))) = {-1, -1};
#pragma GCC unroll 16
    for (int j = 0; j < CHECKED; j += 2)
        above &= (__typeof__(above))(load(d + j) > bound);
    return above[0] & above[1];
}

/* Recomputes the unsound distances in one task's rows, or all of them if there was no GEMM. */
static void check_rows(const void *shared, int tid, int ntasks) {
    const block_t *block = shared;
    const xd_distances_t x = block->part;
    const int64_t end = xd_part_start(x.n, tid + 1, ntasks);
    for (int64_t i = xd_part_start(x.n, tid, ntasks); i < end; i++)
        for (int64_t first = 0; first < x.m; first += CHECKED) {
            double *d = x.d + i * block->ld;
            if (block->a_norms && first + CHECKED <= x.m &&
                are_sound(d + first, block->a_norms[i] + block->b_largest[first / CHECKED]))
                continue;
            for (int64_t j = first; j < xd_min(x.m, first + CHECKED); j++)
                if (!block->a_norms || !is_sound(d[j], block->a_norms[i] + block->b_norms[j]))
                    d[j] = direct(x.a + i * x.p, x.b + j * x.p, x.p, NULL, 0);
        }
}

static void check(const block_t *block) {
    const double cost = (double)block->part.n * (double)block->part.m / 2;
    xd_run_tasks(check_rows, block, cost, block->part.n);
}

/* Sets `centre` to the mean of a sample of B's rows. Any point would be correct, but one near the
 * data leaves fewer distances to recompute. */
static void find_centre(double *centre, const double *b, int64_t rows, int64_t p) {
    enum { SAMPLES = 32 };
    const int64_t count = xd_min(SAMPLES, rows);
    memset(centre, 0, (size_t)p * sizeof *centre);
    for (int64_t i = 0; i < count; i++)
        for (int64_t j = 0; j < p; j++)
            centre[j] += b[xd_part_start(rows, i, count) * p + j];
    for (int64_t j = 0; j < p; j++)
        centre[j] = isfinite(centre[j]) ? centre[j] / (double)count : 0;
}

/* Writes the GEMM's operand: each row, less the centre, becomes (-2 a, |a|^2, 1) if `is_a`, and
 * else (b, 1, |b|^2). The squared norms also go to `norms`. */
static void extend(double *restrict to, double *norms, const double *restrict from,
                   const double *restrict centre, int64_t rows, int64_t p, bool is_a) {
    const double factor = is_a ? -2 : 1;
    for (int64_t i = 0; i < rows; i++, to += p + 2, from += p) {
        to[p + !is_a] = norms[i] = direct(from, centre, p, to, factor);
        to[p + is_a] = 1;
    }
}

static int64_t block_rows(int64_t rows, int64_t most, int64_t p) {
    most = xd_max(1, xd_min(most, COPY_BYTES / 2 / (int64_t)sizeof(double) / (p + 2)));
    return xd_ceil_div(rows, xd_ceil_div(rows, most));
}

/* Works in blocks of n rows of A and m rows of B. `a` is scratch space for the extended copies of
 * both, their norms and a centre. */
static xd_status_t find_by_gemm(const xd_distances_t *job, int64_t n, int64_t m, double *a) {
    const int64_t p = job->p, k = p + 2;
    double *b = a + n * k, *a_norms = b + m * k, *b_norms = a_norms + n, *centre = b_norms + m;
    for (int64_t j = 0; j < job->m; j += m) {
        block_t block = {{.m = xd_min(m, job->m - j), .p = p, .b = job->b + j * p},
                         job->m,
                         a_norms,
                         b_norms,
                         {0}};
        find_centre(centre, block.part.b, block.part.m, p);
        extend(b, b_norms, block.part.b, centre, block.part.m, p, false);
        for (int64_t i = 0; i < block.part.m; i++) {
            double *largest = &block.b_largest[i / CHECKED];
            *largest = isnan(b_norms[i]) || isgreater(b_norms[i], *largest) ? b_norms[i] : *largest;
        }
        for (int64_t i = 0; i < job->n; i += n) {
            block.part.n = xd_min(n, job->n - i);
            block.part.a = job->a + i * p;
            block.part.d = job->d + i * job->m + j;
            extend(a, a_norms, block.part.a, centre, block.part.n, p, true);
            const xd_status_t status =
                xd_dgemm('T', 'N', (int)block.part.m, (int)block.part.n, (int)k, 1, b, (int)k, a,
                         (int)k, 0, block.part.d, (int)job->m);
            if (status != XD_OK)
                return status;
            check(&block);
        }
    }
    return XD_OK;
}

xd_status_t xd_find_distances(const xd_distances_t *job) {
    const int64_t p = job->p, k = p + 2, n = block_rows(job->n, A_ROWS, p),
                  m = block_rows(job->m, B_ROWS, p);
    double *copies =
        k * (int64_t)sizeof *copies <= COPY_BYTES / 2
            ? xd_scratch_take(XD_SCRATCH_OPERANDS, (size_t)((n + m) * (k + 1) + p) * sizeof *copies)
            : NULL;
    if (!copies) {
        xd_set_last_tier("generic");
        check(&(block_t){*job, job->m, .a_norms = NULL});
        return XD_OK;
    }
    const xd_status_t status = find_by_gemm(job, n, m, copies);
    xd_scratch_return(XD_SCRATCH_OPERANDS, copies);
    return status;
}
