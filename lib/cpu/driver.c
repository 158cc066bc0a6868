#include "lib/cpu/driver.h"

#include "lib/cpu/finish.h"
#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"
#include "lib/cpu/threads.h"

typedef struct {
    int64_t begin, end;
} range_t;

/* One thread's view of a job. */
typedef struct {
    const xd_job_t *job;
    const xd_product_t *product;
    const xd_cpu_kernel_t *kernel;
    xd_blocking_t blocking;
    xd_leaves_t leaves;
    int64_t size; /* of an element */
    char *a_buffer, *b_buffer;
} walk_t;

static walk_t begin_walk(const xd_product_t *product) {
    return (walk_t){.product = product,
                    .kernel = xd_cpu_kernel(product->type),
                    .blocking = xd_blocking(product, xd_cpu_isa()),
                    .size = xd_type_size(product->type)};
}

static int64_t offset(const walk_t *w, xd_strides_t strides, int64_t row, int64_t col) {
    return (row * strides.row + col * strides.col) * w->size;
}

static int64_t panels_size(const walk_t *w, int64_t rows, int64_t depth) {
    return xd_ceil_div(rows, w->blocking.mb) * w->blocking.ma * depth * w->size;
}

static int64_t columns_size(const walk_t *w, int64_t cols) {
    return cols * w->blocking.kb * w->size;
}

/* A prepacked operand holds all its panels, or all its columns, for one block of k after another.
 */
static int64_t prepacked_a_offset(const walk_t *w, int64_t i, int64_t p, int depth) {
    return panels_size(w, w->product->m, p) + panels_size(w, i, depth);
}

static int64_t prepacked_b_offset(const walk_t *w, int64_t p, int64_t j) {
    return columns_size(w, xd_ceil_div(p, w->blocking.kc) * w->product->n + j);
}

static void pack_a(const walk_t *w, char *to, const char *a, int64_t i, int64_t p, int64_t rows,
                   int depth) {
    const xd_strides_t strides = w->product->a;
    w->kernel->pack(to, w->blocking.ma, a + offset(w, strides, i, p), strides, (int)rows, depth);
}

static void pack_b(const walk_t *w, char *to, const char *b, int64_t p, int64_t j, int depth,
                   int cols) {
    const xd_strides_t strides = w->product->b;
    w->kernel->pack(to, w->blocking.kb, b + offset(w, strides, p, j), strides, depth, cols);
}

static const char *block_of_b(const walk_t *w, int64_t p, int64_t j, int depth, int cols) {
    const char *b = w->job->operands.b;
    if (w->job->prepacked_b)
        return b + prepacked_b_offset(w, p, j);
    if (!w->blocking.pack_b)
        return b + offset(w, w->product->b, p, j);
    pack_b(w, w->b_buffer, b, p, j, depth, cols);
    return w->b_buffer;
}

/* The panels of these rows, and how many bytes lie from one to the next. */
static const char *panels_of_a(const walk_t *w, range_t rows, int64_t p, int depth, int64_t *step) {
    const char *a = w->job->operands.a;
    *step = w->blocking.pack_a ? panels_size(w, w->blocking.mb, depth)
                               : offset(w, w->product->a, w->blocking.mb, 0);
    if (w->job->prepacked_a)
        return a + prepacked_a_offset(w, rows.begin, p, depth);
    if (!w->blocking.pack_a)
        return a + offset(w, w->product->a, rows.begin, p);
    pack_a(w, w->a_buffer, a, rows.begin, p, rows.end - rows.begin, depth);
    return w->a_buffer;
}

XD_INLINE void run_block(const walk_t *w, const xd_product_t *block, xd_call_fn *leaf,
                         const xd_gemm_config_t *config, xd_operands_t x) {
    if (leaf)
        leaf(config, x.a, x.b, x.c);
    else
        w->kernel->multiply(block, config->shape.alpha,
                            block->beta == XD_SCALAR_ONE ? 1 : config->shape.beta, x.a, x.b, x.c);
}

/* With the epilogue, for the block at row i and column j. A leaf has fused what its block has. */
static void run_last_block(const walk_t *w, const xd_product_t *block, xd_call_fn *leaf,
                           xd_operands_t x, int64_t i, int64_t j) {
    const xd_gemm_config_t config = xd_config_at(w->job->config, w->product, i, j);
    xd_product_t last = *block;
    last.epilogue = w->product->epilogue;
    run_block(w, block, leaf, &config, x);
    if (xd_has_arithmetic(last.epilogue) && !(leaf && xd_has_arithmetic(block->epilogue)))
        w->kernel->finish(&last, &config, x.c);
    if (last.epilogue.mapped)
        xd_map_block(&last, &config, x.c, i, j, w->product->swapped);
}

/* The block of k that begins at step p. */
static void run_layer(const walk_t *w, range_t rows, range_t cols, int64_t p) {
    const xd_blocking_t *blocking = &w->blocking;
    xd_call_fn *leaf = p ? w->leaves.later : w->leaves.first;
    xd_product_t block = xd_block(w->product, blocking, p > 0);
    block.k = (int)xd_min(blocking->kc, w->product->k - p);
    const bool finishes = p + block.k == w->product->k && xd_steps_code(w->product->epilogue);
    int64_t step;
    const char *panels = panels_of_a(w, rows, p, block.k, &step);
    for (int64_t j = cols.begin; j < cols.end; j += blocking->nb) {
        block.n = (int)xd_min(blocking->nb, cols.end - j);
        const char *b = block_of_b(w, p, j, block.k, block.n);
        for (int64_t i = rows.begin, at = 0; i < rows.end; i += blocking->mb, at += step) {
            block.m = (int)xd_min(blocking->mb, rows.end - i);
            const char *a = panels + at;
            char *c = (char *)w->job->operands.c + offset(w, block.c, i, j);
            const bool whole =
                block.m == blocking->mb && block.n == blocking->nb && block.k == blocking->kc;
            if (finishes)
                run_last_block(w, &block, whole ? leaf : NULL, (xd_operands_t){a, b, c}, i, j);
            else
                run_block(w, &block, whole ? leaf : NULL, w->job->config, (xd_operands_t){a, b, c});
        }
    }
}

/* Without memory the operands are read where they lie, which only the generic kernel can. */
static void take_buffers(walk_t *w) {
    xd_blocking_t *blocking = &w->blocking;
    const bool packs_a = blocking->pack_a && !w->job->prepacked_a;
    const bool packs_b = blocking->pack_b && !w->job->prepacked_b;
    const int64_t a_size = packs_a ? panels_size(w, blocking->mc, blocking->kc) : 0;
    const int64_t b_offset = xd_round_up(a_size, XD_CACHE_LINE);
    if (!packs_a && !packs_b)
        return;
    w->a_buffer = xd_scratch(XD_SCRATCH_PANELS,
                             (size_t)(b_offset + (packs_b ? columns_size(w, blocking->nb) : 0)));
    if (w->a_buffer) {
        w->b_buffer = w->a_buffer + b_offset;
        return;
    }
    blocking->pack_a = w->job->prepacked_a;
    blocking->pack_b = w->job->prepacked_b;
    w->leaves = (xd_leaves_t){NULL, NULL};
}

static range_t share(int total, int block, int index, int parts) {
    const int64_t blocks = xd_ceil_div(total, block);
    return (range_t){xd_min(total, xd_part_start(blocks, index, parts) * block),
                     xd_min(total, xd_part_start(blocks, index + 1, parts) * block)};
}

/* Tasks form a grid over C and pack for themselves, so that they never wait for each other. This
 * is its number of rows: the one that leaves the first task, which has the most, least to do. */
static int grid_rows(const walk_t *w, int ntasks) {
    enum { PACK_COST = 32 }; /* packing an element takes as long as so many multiply-adds */
    int best = 1;
    int64_t least = INT64_MAX;
    for (int parts = ntasks; parts >= 1; parts--) {
        const int64_t m = share(w->product->m, w->blocking.mb, 0, parts).end;
        const int64_t n = share(w->product->n, w->blocking.nb, 0, ntasks / parts).end;
        const int64_t work = m * n + PACK_COST * (m + n);
        if (work < least) {
            least = work;
            best = parts;
        }
    }
    return best;
}

static void run_task(const void *shared, int tid, int ntasks) {
    walk_t w = *(const walk_t *)shared;
    const int down = grid_rows(&w, ntasks), across = ntasks / down;
    if (tid >= down * across)
        return;
    const range_t rows = share(w.product->m, w.blocking.mb, tid % down, down);
    const range_t cols = share(w.product->n, w.blocking.nb, tid / down, across);
    take_buffers(&w);
    for (int64_t i = rows.begin; i < rows.end; i += w.blocking.mc)
        for (int64_t p = 0; p < w.product->k; p += w.blocking.kc)
            run_layer(&w, (range_t){i, xd_min(rows.end, i + w.blocking.mc)}, cols, p);
}

void xd_drive(const xd_job_t *job) {
    const xd_product_t *product = job->product;
    walk_t w = begin_walk(product);
    w.job = job;
    w.leaves = job->leaves;
    const int64_t blocks =
        xd_ceil_div(product->m, w.blocking.mb) * xd_ceil_div(product->n, w.blocking.nb);
    const int threads = job->serial ? 1 : xd_threads_for(xd_product_cost(product));
    xd_run_tasks(run_task, &w, (int)xd_min(threads, blocks));
}

size_t xd_prepacked_size(const xd_product_t *product, xd_operand_t operand) {
    if (xd_is_small(product))
        return 0;
    const walk_t w = begin_walk(product);
    if (operand == XD_OPERAND_A)
        return w.blocking.pack_a ? (size_t)panels_size(&w, product->m, product->k) : 0;
    return w.blocking.pack_b ? (size_t)prepacked_b_offset(&w, product->k, 0) : 0;
}

void xd_prepack(const xd_product_t *product, xd_operand_t operand, const void *from, void *to) {
    const walk_t w = begin_walk(product);
    for (int64_t p = 0; p < product->k; p += w.blocking.kc) {
        const int depth = (int)xd_min(w.blocking.kc, product->k - p);
        if (operand == XD_OPERAND_A)
            pack_a(&w, (char *)to + prepacked_a_offset(&w, 0, p, depth), from, 0, p, product->m,
                   depth);
        else
            pack_b(&w, (char *)to + prepacked_b_offset(&w, p, 0), from, p, 0, depth, product->n);
    }
}
