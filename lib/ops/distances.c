/* With both points moved by a common centre, |a - b|^2 = (-2 a, |a|^2, 1) . (b, 1, |b|^2), which a
 * GEMM works out block by block. Its error goes with |a|^2 + |b|^2, so a result far below that is
 * worked out again from the differences. */
#include "lib/ops/distances.h"

#include "lib/cpu/scratch.h"
#include "lib/cpu/threads.h"
#include "registry/arith.h"
#include "registry/error.h"

#include <math.h>
#include <string.h>
#include <xd/gemm.h>

/* The rows of a block, of which D is still in the cache when it is checked; and the most that their
 * copies take. */
enum { A_ROWS = 512, B_ROWS = 1024, COPY_BYTES = 8 << 20 };

enum { PARTIALS = 8, CHECKED = 64 };

/* At most 8 bits cancel in what is kept. */
static const double least_share = 0x1p-8;

typedef struct {
    xd_distances_t part; /* with D's rows still `ld` apart */
    int64_t ld;
    const double *a_norms, *b_norms; /* NULL if there was no GEMM */
} block_t;

static double direct(const double *x, const double *y, int64_t p) {
    double sums[PARTIALS] = {0}, sum = 0;
    int64_t i = 0;
    for (; i + PARTIALS <= p; i += PARTIALS)
        for (int lane = 0; lane < PARTIALS; lane++)
            sums[lane] += (x[i + lane] - y[i + lane]) * (x[i + lane] - y[i + lane]);
    for (; i < p; i++)
        sum += (x[i] - y[i]) * (x[i] - y[i]);
    for (int lane = 0; lane < PARTIALS; lane++)
        sum += sums[lane];
    return sum;
}

/* Has its top bit set unless d is finite and above its bound. In integers, which vectorise, and
 * raise nothing for a NaN. */
XD_INLINE uint64_t doubt(double d, double norms) {
    const double bound = least_share * norms, infinity = INFINITY;
    uint64_t bits[3];
    memcpy(bits, (double[]){d, bound, infinity}, sizeof bits);
    return bits[0] | bits[1] | (bits[0] - bits[1] - 1) | (bits[2] - bits[0] - 1);
}

static void check_rows(const void *shared, int tid, int ntasks) {
    const block_t *block = shared;
    const xd_distances_t x = block->part;
    for (int64_t i = xd_part_start(x.n, tid, ntasks); i < xd_part_start(x.n, tid + 1, ntasks); i++)
        for (int64_t first = 0; first < x.m; first += CHECKED) {
            const int64_t end = xd_min(x.m, first + CHECKED);
            double *d = x.d + i * block->ld;
            uint64_t any = block->a_norms ? 0 : UINT64_MAX;
            for (int64_t j = first; block->a_norms && j < end; j++)
                any |= doubt(d[j], block->a_norms[i] + block->b_norms[j]);
            for (int64_t j = first; any >> 63 && j < end; j++)
                if (!block->a_norms || doubt(d[j], block->a_norms[i] + block->b_norms[j]) >> 63)
                    d[j] = direct(x.a + i * x.p, x.b + j * x.p, x.p);
        }
}

static void check(const block_t *block) {
    const double cost = (double)block->part.n * (double)block->part.m / 2;
    xd_run_tasks(check_rows, block, xd_threads_for(cost));
}

/* The mean of some of B's rows. Any point would do, and a nearer one leaves less to work out again.
 */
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

static void extend(double *restrict to, double *norms, const double *restrict from,
                   const double *restrict centre, int64_t rows, int64_t p, bool is_a) {
    const double factor = is_a ? -2 : 1;
    for (int64_t i = 0; i < rows; i++, to += p + 2, from += p) {
        for (int64_t j = 0; j < p; j++)
            to[j] = factor * (from[j] - centre[j]);
        to[p + !is_a] = norms[i] = direct(from, centre, p);
        to[p + is_a] = 1;
    }
}

static int64_t block_rows(int64_t rows, int64_t most, int64_t p) {
    most = xd_max(1, xd_min(most, COPY_BYTES / 2 / (int64_t)sizeof(double) / (p + 2)));
    return xd_ceil_div(rows, xd_ceil_div(rows, most));
}

xd_status_t xd_find_distances(const xd_distances_t *job) {
    const int64_t p = job->p, k = p + 2, n = block_rows(job->n, A_ROWS, p),
                  m = block_rows(job->m, B_ROWS, p);
    double *a = k * (int64_t)sizeof *a <= COPY_BYTES / 2
                    ? xd_scratch(XD_SCRATCH_OPERANDS, (size_t)((n + m) * (k + 1) + p) * sizeof *a)
                    : NULL;
    if (!a) {
        xd_set_last_tier("generic");
        check(&(block_t){*job, job->m, NULL, NULL});
        return XD_OK;
    }
    double *b = a + n * k, *a_norms = b + m * k, *b_norms = a_norms + n, *centre = b_norms + m;
    for (int64_t j = 0; j < job->m; j += m) {
        block_t block = {
            {.m = xd_min(m, job->m - j), .p = p, .b = job->b + j * p}, job->m, a_norms, b_norms};
        find_centre(centre, block.part.b, block.part.m, p);
        extend(b, b_norms, block.part.b, centre, block.part.m, p, false);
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
