/* The driver's loops. Throughout, i is a row of C, j a column of C, and p a position along k in
 * words. `depth` is the number of words in one block of k. */
#include "lib/cpu/driver.h"

#include "lib/cpu/families.h"
#include "lib/cpu/finish.h"
#include "lib/cpu/kernel.h"
#include "lib/cpu/scratch.h"
#include "lib/threads/threads.h"

#include <assert.h>

typedef struct {
    int64_t begin, end;
} range_t;

/* One thread's view of a job. */
typedef struct {
    const xd_drive_t *job;
    const xd_product_t *product;
    const xd_cpu_kernel_t *kernel;
    const xd_family_t *family; /* NULL for plain operands */
    xd_blocking_t blocking;
    xd_block_kernels_t block_kernels;
    int64_t size;              /* of a word */
    int64_t unit[XD_OPERANDS]; /* the bytes that each operand's strides count */
    char *a_buffer, *b_buffer, *sums;
} walk_t;

static bool runs_in_one_piece(const xd_product_t *p) {
    return !xd_is_lowered(p) && xd_is_small(p);
}

static walk_t begin_walk(const xd_product_t *p) {
    return (walk_t){.product = p,
                    .kernel = xd_word_kernel(p),
                    .family = xd_family_of(p),
                    .blocking =
                        (runs_in_one_piece(p) ? xd_small_blocking : xd_blocking)(p, xd_cpu_isa()),
                    .size = xd_type_size(p->type),
                    .unit = {xd_stride_unit(p, XD_OPERAND_A), xd_stride_unit(p, XD_OPERAND_B),
                             xd_stride_unit(p, XD_OPERAND_C)}};
}

/* The byte offset of (row, col) in an operand that is not packed. */
XD_INLINE int64_t offset(const walk_t *w, const xd_operand_t operand, int64_t row, int64_t col) {
    const xd_product_t *p = w->product;
    const xd_strides_t strides = operand == XD_OPERAND_A   ? p->a
                                 : operand == XD_OPERAND_B ? p->b
                                                           : p->c;
    return (row * strides.row + col * strides.col) * w->unit[operand];
}

static int64_t panels_size(const walk_t *w, int64_t rows, int64_t depth) {
    return xd_ceil_div(rows, w->blocking.mb) * w->blocking.ma * depth * w->size;
}

static int64_t columns_size(const walk_t *w, int64_t cols) {
    return cols * w->blocking.kb * w->size;
}

/* The byte offset of the panel at row i and word p. A prepacked A holds all the panels of one block
 * of k, and then those of the next. */
static int64_t prepacked_a_offset(const walk_t *w, int64_t i, int64_t p, int depth) {
    return panels_size(w, w->product->m, p) + panels_size(w, i, depth);
}

/* The byte offset of column j at word p. A prepacked B holds all the columns of one block of k, and
 * then those of the next. */
static int64_t prepacked_b_offset(const walk_t *w, int64_t p, int64_t j) {
    return columns_size(w, xd_ceil_div(p, w->blocking.kc) * w->product->n + j);
}

/* Describes `count` rows of a lowered A, or columns of a lowered B, for its family to pack. They
 * begin at `from`, which is word p, and are `depth` words long. strides.row leads from one line to
 * the next, and strides.col from one word to the next. */
static xd_lines_t lines_of(const walk_t *w, const char *from, xd_strides_t strides, int64_t count,
                           int64_t p, int64_t depth) {
    const xd_lowering_t *l = &w->product->lowering;
    const int64_t epilogue =
        xd_min(depth * l->group / l->parts, l->steps - p * l->group / l->parts);
    return (xd_lines_t){from,          strides.row,    strides.col / l->group, (int)count,
                        (int)epilogue, l->conjugate_a, l->conjugate_b};
}

static void pack_a(const walk_t *w, char *to, const char *a, int64_t i, int64_t p, int64_t rows,
                   int depth) {
    const xd_strides_t strides = w->product->a;
    a += offset(w, XD_OPERAND_A, i, p);
    if (!w->family) {
        w->kernel->pack(to, w->blocking.ma, a, strides, (int)rows, depth);
        return;
    }
    const xd_lines_t lines = lines_of(w, a, strides, rows / xd_parts(w->product), p, depth);
    w->family->pack_a(w->family, to, w->blocking.ma, &lines);
}

static void pack_b(const walk_t *w, char *to, const char *b, int64_t p, int64_t j, int depth,
                   int cols) {
    const xd_strides_t strides = w->product->b;
    b += offset(w, XD_OPERAND_B, p, j);
    if (!w->family) {
        w->kernel->pack(to, w->blocking.kb, b, strides, depth, cols);
        return;
    }
    const xd_lines_t lines = lines_of(
        w, b, (xd_strides_t){strides.col / xd_parts(w->product), strides.row}, cols, p, depth);
    w->family->pack_b(w->family, to, w->blocking.kb, &lines);
}

/* Returns the block of B at word p and column j, after packing it if need be. */
static const char *block_of_b(const walk_t *w, int64_t p, int64_t j, int depth, int cols) {
    const char *b = w->job->operands.b;
    if (w->job->prepacked_b)
        return b + prepacked_b_offset(w, p, j);
    if (!w->blocking.pack_b)
        return b + offset(w, XD_OPERAND_B, p, j);
    pack_b(w, w->b_buffer, b, p, j, depth, cols);
    return w->b_buffer;
}

/* Returns the first panel of A for `rows` at word p, after packing the panels if need be. Sets
 * *step to the bytes from one panel to the next. */
static const char *panels_of_a(const walk_t *w, range_t rows, int64_t p, int depth, int64_t *step) {
    const char *a = w->job->operands.a;
    *step = w->blocking.pack_a ? panels_size(w, w->blocking.mb, depth)
                               : offset(w, XD_OPERAND_A, w->blocking.mb, 0);
    if (w->job->prepacked_a)
        return a + prepacked_a_offset(w, rows.begin, p, depth);
    if (!w->blocking.pack_a)
        return a + offset(w, XD_OPERAND_A, rows.begin, p);
    pack_a(w, w->a_buffer, a, rows.begin, p, rows.end - rows.begin, depth);
    return w->a_buffer;
}

static double scalar_of(xd_scalar_t class, double value) {
    return class == XD_SCALAR_OTHER ? value : class == XD_SCALAR_ONE;
}

XD_INLINE void run_block(const walk_t *w, const xd_product_t *block, xd_call_fn *block_kernel,
                         const xd_gemm_config_t *config, xd_operands_t x) {
    if (block_kernel) {
        block_kernel(config, x.a, x.b, x.c);
        return;
    }
    const double alpha = scalar_of(block->alpha, config->shape.alpha),
                 beta = scalar_of(block->beta, config->shape.beta);
    if (w->family && w->family->multiply)
        w->family->multiply(&(xd_block_t){block->m, block->n, block->k, x.a, x.b, x.c, block->a.col,
                                          block->b.col, block->c.col, alpha, beta});
    else
        w->kernel->multiply(block, alpha, beta, x.a, x.b, x.c);
}

/* Runs a block that begins at word p, and whatever part of the epilogue is due. The sums go to x.c,
 * which is a buffer if the blocking is `buffered`, and else the region of C. Bias, activation,
 * narrowing and the map function wait for the last block of k. `block_kernel` may be NULL; if it is
 * not, it applies the bias and activation in block->epilogue itself. */
static void run_block_with_epilogue(const walk_t *w, const xd_product_t *block,
                                    xd_call_fn *block_kernel, xd_operands_t x,
                                    const xd_region_t *region, int64_t p) {
    const xd_epilogue_kind_t epilogue = w->product->epilogue;
    const xd_gemm_config_t config = xd_config_at(region);
    const xd_columns_t sums = {x.c, block->c.col};
    const bool narrow = epilogue.output != XD_OUTPUT_SUMS;
    if (narrow && p == 0 && block->beta != XD_SCALAR_ZERO)
        xd_widen_region(region, sums);
    run_block(w, block, block_kernel, &config, x);
    if (xd_is_imaginary(epilogue))
        xd_merge_region(region, sums, p == 0);
    if (p + block->k < w->product->k)
        return;
    if (xd_has_arithmetic(epilogue) && !(block_kernel && xd_has_arithmetic(block->epilogue))) {
        xd_product_t last = *w->product;
        last.m = block->m;
        last.n = block->n;
        last.c = narrow ? block->c : last.c;
        w->kernel->finish(&last, &config, narrow ? x.c : region->c);
    }
    if (narrow)
        xd_narrow_region(region, sums);
    if (epilogue.mapped)
        xd_map_region(region);
}

/* The bytes that the sums of so many blocks take in the buffer. */
static int64_t sums_size(const walk_t *w, int64_t blocks) {
    return blocks * w->blocking.ma * w->blocking.nb * w->size;
}

/* Multiplies the block of k that begins at word p, for these rows and columns of C. */
static void run_k_block(const walk_t *w, range_t rows, range_t cols, int64_t p) {
    const xd_blocking_t *blocking = &w->blocking;
    xd_call_fn *block_kernel = p ? w->block_kernels.later : w->block_kernels.first;
    xd_product_t block = xd_block(w->product, blocking, p > 0);
    block.k = (int)xd_min(blocking->kc, w->product->k - p);
    const bool has_epilogue = blocking->buffered || (p + block.k == w->product->k &&
                                                     xd_epilogue_code(w->product->epilogue));
    int64_t step = 0, number = 0;
    const char *panels = block.k ? panels_of_a(w, rows, p, block.k, &step) : "";
    for (int64_t j = cols.begin; j < cols.end; j += blocking->nb) {
        block.n = (int)xd_min(blocking->nb, cols.end - j);
        const char *b = block.k ? block_of_b(w, p, j, block.k, block.n) : "";
        for (int64_t i = rows.begin, at = 0; i < rows.end; i += blocking->mb, at += step) {
            block.m = (int)xd_min(blocking->mb, rows.end - i);
            char *c = (char *)w->job->operands.c + offset(w, XD_OPERAND_C, i, j);
            const xd_operands_t x = {
                panels + at, b,
                blocking->buffered ? w->sums + sums_size(w, number++ % blocking->buffered) : c};
            const bool whole =
                block.m == blocking->mb && block.n == blocking->nb && block.k == blocking->kc;
            if (has_epilogue)
                run_block_with_epilogue(
                    w, &block, whole ? block_kernel : NULL, x,
                    &(xd_region_t){w->product, w->job->config, i, j, block.m, block.n, c}, p);
            else
                run_block(w, &block, whole ? block_kernel : NULL, w->job->config, x);
        }
    }
}

/* Computes these rows and columns of C, mc x nc at a time. With k = 0 it still makes one pass, to
 * apply beta and the epilogue. */
static void run_k_blocks(const walk_t *w, range_t rows, range_t cols) {
    const xd_blocking_t *b = &w->blocking;
    for (int64_t i = rows.begin; i < rows.end; i += b->mc)
        for (int64_t j = cols.begin; j < cols.end; j += b->nc)
            for (int64_t p = 0; p < xd_max(1, w->product->k); p += xd_max(1, b->kc))
                run_k_block(w, (range_t){i, xd_min(rows.end, i + b->mc)},
                            (range_t){j, xd_min(cols.end, j + b->nc)}, p);
}

/* Lays out the buffers for A, B and the sums in `space` or, if that is NULL, in the thread's
 * scratch buffer. Returns false if the scratch buffer is not available. */
static bool take_buffers(walk_t *w, char *space) {
    const xd_blocking_t *b = &w->blocking;
    const int64_t a_size = b->pack_a && !w->job->prepacked_a
                               ? xd_round_up(panels_size(w, b->mc, b->kc), XD_CACHE_LINE)
                               : 0;
    const int64_t b_size = b->pack_b && !w->job->prepacked_b ? columns_size(w, b->nb) : 0;
    const int64_t bytes = a_size + b_size + sums_size(w, b->buffered);
    assert(!space || bytes <= XD_STACK_BUFFER_BYTES);
    if (bytes == 0)
        return true;
    if (!space && !(space = xd_scratch_take(XD_SCRATCH_PANELS, (size_t)bytes)))
        return false;
    w->a_buffer = space;
    w->b_buffer = space + a_size;
    w->sums = w->b_buffer + b_size;
    return true;
}

/* Runs a lowered product in blocks so small that the buffers fit on the stack. It is not inlined,
 * so that other calls do not pay for that much stack. */
__attribute__((noinline)) static void run_on_stack(walk_t w, range_t rows, range_t cols) {
    _Alignas(XD_CACHE_LINE) char space[XD_STACK_BUFFER_BYTES];
    xd_shrink_for_stack(&w.blocking, w.product, w.job->prepacked_a);
    take_buffers(&w, space);
    run_k_blocks(&w, rows, cols);
}

/* The path without a scratch buffer: plain operands are read in place, and lowered ones are packed
 * in small pieces. Generated block kernels expect the usual layout, and so cannot be used. */
static void run_without_memory(walk_t w, range_t rows, range_t cols) {
    w.block_kernels = (xd_block_kernels_t){.first = NULL};
    if (w.family) {
        run_on_stack(w, rows, cols);
        return;
    }
    assert(!w.blocking.buffered);
    w.blocking.pack_a = w.job->prepacked_a;
    w.blocking.pack_b = w.job->prepacked_b;
    run_k_blocks(&w, rows, cols);
}

/* Part `index` of `parts` of the range from 0 to `total`, cut at multiples of `block`. */
static range_t share(int total, int block, int index, int parts) {
    const int64_t blocks = xd_ceil_div(total, block);
    return (range_t){xd_min(total, xd_part_start(blocks, index, parts) * block),
                     xd_min(total, xd_part_start(blocks, index + 1, parts) * block)};
}

/* Returns the number of rows in the grid of tasks over C. Each task packs for itself, so that none
 * waits for another. A task takes a multiple of mb rows, the unit in which A is packed, and a
 * multiple of XD_SHARED_COLUMNS columns. The best grid gives task 0, whose share is the largest,
 * the least work for each step of k. */
static int grid_rows(const walk_t *w, int ntasks) {
    /* Costs in multiply-adds: of packing an element, of reading one in place, and of a column of C
     * in which two tasks write to the same cache line. */
    enum { PACK_COST = 32, READ_COST = 8, SPLIT_COST = 8192 };
    const xd_blocking_t *b = &w->blocking;
    const int a_cost = b->pack_a || w->product->a.row != 1 ? PACK_COST : READ_COST,
              b_cost = b->pack_b ? PACK_COST : READ_COST;
    int best = 1;
    int64_t least = INT64_MAX;
    for (int parts = ntasks; parts >= 1; parts--) {
        const int64_t m = share(w->product->m, b->mb, 0, parts).end;
        const int64_t n = share(w->product->n, XD_SHARED_COLUMNS, 0, ntasks / parts).end;
        const int64_t work =
            m * n + a_cost * m + b_cost * n + (parts > 1) * SPLIT_COST * n / xd_max(1, b->kc);
        if (work < least) {
            least = work;
            best = parts;
        }
    }
    return best;
}

static void run_whole(const xd_drive_t *job) {
    const xd_operands_t x = job->operands;
    const bool swapped = job->product->swapped;
    job->block_kernels.whole(job->config, swapped ? x.b : x.a, swapped ? x.a : x.b, x.c);
}

static void run_task(const void *shared, int tid, int ntasks) {
    walk_t w = *(const walk_t *)shared;
    if (ntasks == 1 && w.block_kernels.whole) {
        run_whole(w.job);
        return;
    }
    const int down = grid_rows(&w, ntasks), across = ntasks / down;
    if (tid >= down * across)
        return;
    const range_t rows = share(w.product->m, w.blocking.mb, tid % down, down);
    const range_t cols = share(w.product->n, XD_SHARED_COLUMNS, tid / down, across);
    if (runs_in_one_piece(w.product)) {
        w.blocking.mb = w.blocking.mc = (int)(rows.end - rows.begin);
        w.blocking.nb = w.blocking.nc = (int)(cols.end - cols.begin);
    }
    if (take_buffers(&w, NULL))
        run_k_blocks(&w, rows, cols);
    else
        run_without_memory(w, rows, cols);
    xd_scratch_return(XD_SCRATCH_PANELS, w.a_buffer);
}

void xd_drive(const xd_drive_t *job) {
    const xd_product_t *product = job->product;
    if (product->m == 0)
        return;
    walk_t w = begin_walk(product);
    w.family = job->family ? job->family : w.family;
    w.job = job;
    w.block_kernels = job->block_kernels;
    const int64_t blocks =
        xd_ceil_div(product->m, w.blocking.mb) * xd_ceil_div(product->n, XD_SHARED_COLUMNS);
    xd_run_tasks(run_task, &w, xd_product_cost(product), job->serial ? 1 : blocks);
}

size_t xd_prepacked_size(const xd_product_t *product, xd_operand_t operand) {
    if (xd_is_small(product) || xd_is_long(product))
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
