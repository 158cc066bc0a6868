/* The generic kernel, compiled once for each element type (XD_BITS) and ISA (XD_PRIMITIVES) under
 * the name XD_KERNEL.
 *
 * An ISA's file defines, for the type `real`:
 *   vector            a GNU C vector of VECTOR_BYTES, of which the ISA has REGISTERS
 *   TILE_VECTORS      the height of the tallest register tile, 3 or 4
 *   fmadd             a * b + c in each lane, rounded once
 *   swap_pairs        exchanges each even lane with the next
 *   in_register       returns a vector, and keeps the compiler from loading it again for each use
 *   load_repeated     fills a vector with copies of a power of two of bytes, fewer than it holds
 *   load_transposed   reads TRANSPOSE_DEPTH adjacent elements from each of as many rows, `ld`
 *                     apart, as a vector has lanes; returns one vector for each column
 *   transpose_pieces  cuts two vectors into pieces of a power of two of bytes, from an element to
 *                     half a vector, and exchanges each odd piece of the first with the even piece
 *                     before it in the second
 *
 * It may define MASKED_LOADS and load_leading, which loads the first few elements and zeros after
 * them. It may define STREAMING_STORES and store_past_caches, which stores a vector at an aligned
 * address. It may define DEEP_TRANSPOSES and load_transposed_twice, which reads twice as many
 * elements of each row as load_transposed. With XD_INTEGER, `real` is an i32, and only the vector,
 * load_repeated and transpose_pieces are needed. Addresses are aligned to their element only. */
#include "lib/cpu/kernel.h"

#if XD_BITS == 64
typedef double real;
#else
typedef float real;
#endif

#include XD_PRIMITIVES

enum { SPARE_REGISTERS = 0, OFFSET = 0 };

XD_INLINE vector accumulate(vector a, vector b, vector sum) {
    return fmadd(a, b, sum);
}

#include "lib/cpu/templates/vector_tmpl.h"

#include "lib/cpu/templates/pack_tmpl.h"
#include "lib/cpu/templates/partials_tmpl.h"

#include "lib/cpu/templates/dot_tmpl.h"
#include "lib/cpu/templates/finish_tmpl.h"
#include "lib/cpu/templates/merge_tmpl.h"
#include "lib/cpu/templates/tile_tmpl.h"

#include "lib/cpu/templates/column_tmpl.h"
#include "lib/cpu/templates/triangle_tmpl.h"

enum { STACK_ELEMENTS = XD_STACK_PANEL / sizeof(real), ROW_CHUNK = 256 };

XD_INLINE void multiply_in_place(const block_t *x) {
    if (x->n == 1 && x->m >= LANES && x->k == XD_KC_STREAM)
        multiply_streamed_column(x);
    else if (x->n == 1 && x->m >= COLUMN_ROWS)
        multiply_long_column(x);
    else
        multiply_tiles(x);
}

/* Copies A into a panel on the stack, as many rows at a time as fit. Tiles read A down its columns,
 * so an A with contiguous rows needs that. This changes `x` and then restores it, because a
 * copy would wait for the stores that have just filled it. */
__attribute__((noinline)) static void multiply_packed(block_t *x) {
    _Alignas(XD_CACHE_LINE) real panel[STACK_ELEMENTS];
    const int m = x->m, padded = (int)xd_round_up(m, LANES);
    const int height =
        (int64_t)padded * x->k <= STACK_ELEMENTS ? padded : STACK_ELEMENTS / x->k / LANES * LANES;
    const real *a = x->a;
    real *c = x->c;
    const xd_strides_t strides = {x->as.row, x->as.col};
    x->a = panel;
    x->as = (xd_strides_t){1, height};
    for (int64_t i = 0; i < m; i += height) {
        x->c = c + i;
        x->m = (int)xd_min(height, m - i);
        pack(panel, height, a + i * strides.row, strides, x->m, x->k);
        multiply_in_place(x);
    }
    x->m = m;
    x->a = a;
    x->as = strides;
    x->c = c;
}

XD_INLINE void multiply_columns(block_t *x) {
    const int64_t size = sizeof(real);
    if (x->k == 0)
        scale(x);
    else if (x->as.row == 1 && !xd_straddles_beyond_l1(x->as.col * size, x->bs.row * size, x->n,
                                                       x->k, sizeof(vector)))
        multiply_in_place(x);
    else
        multiply_packed(x);
}

XD_INLINE void merge_row(const block_t *x, const real *sums, real *c, int64_t step, int count,
                         const xd_scalar_t beta) {
#pragma GCC unroll 4
    for (int i = 0; i < count; i++, c += step)
        store(c, merge(load(sums + i, 1), c, 1, x, beta), 1);
}

/* For a swapped product with k > 0, whose one column is a row of the caller's C with elements
 * `step` apart. Its sums pass through a contiguous buffer. */
__attribute__((noinline)) static void multiply_row(const block_t *block, int64_t step) {
    _Alignas(XD_CACHE_LINE) real sums[ROW_CHUNK];
    const block_t x = *block;
    block_t part = x;
    part.c = sums;
    part.alpha = 1;
    part.alpha_class = XD_SCALAR_ONE;
    part.beta_class = XD_SCALAR_ZERO;
    for (int64_t first = 0; first < x.m; first += ROW_CHUNK) {
        part.m = (int)xd_min(ROW_CHUNK, x.m - first);
        part.a = x.a + first * x.as.row;
        multiply_columns(&part);
        if (x.beta_class == XD_SCALAR_ONE)
            merge_row(&x, sums, x.c + first * step, step, part.m, XD_SCALAR_ONE);
        else
            merge_row(&x, sums, x.c + first * step, step, part.m, x.beta_class);
    }
}

/* In a block-sparse program C is seldom in the cache, and tiles would wait for it one after
 * another. Those with a longer k prefetch their own part. */
XD_INLINE void prefetch_small_c(const block_t *x) {
    enum { MOST_BYTES = 5 << 10 };
    const int64_t bytes = x->n * x->ldc * (int64_t)sizeof(real);
    if (bytes > MOST_BYTES || x->k >= PREFETCH_DEPTH || x->k < 4 || x->n == 1 ||
        x->beta_class == XD_SCALAR_ZERO)
        return;
    for (int64_t at = 0; at < bytes; at += 2 * (int64_t)XD_CACHE_LINE) {
        __builtin_prefetch(xd_pointer((uintptr_t)x->c + (uintptr_t)at));
        __builtin_prefetch(xd_pointer((uintptr_t)x->c + (uintptr_t)at + XD_CACHE_LINE));
    }
}

static void multiply(const xd_product_t *p, double alpha, double beta, const void *a, const void *b,
                     void *c) {
    block_t x = block_of(p, alpha, beta, a, b, c);
    if (p->m == 0)
        return;
    prefetch_small_c(&x);
    if (p->order.lanes > 1)
        multiply_dots(&x, p->c.row);
    else if (p->n == 1 && p->k > 0 && suits_elements(&x, p->c.row))
        multiply_elements(&x, p->c.row);
    else if (p->c.row != 1)
        multiply_row(&x, p->c.row);
    else
        multiply_columns(&x);
}

static void merge_sums(const xd_sums_t *sums, const xd_scalars_t *scalars, void *c, int64_t ldc) {
    merge_parts(sums, scalars, c, ldc, 1);
}

extern const xd_cpu_kernel_t XD_KERNEL;
const xd_cpu_kernel_t XD_KERNEL = {multiply, pack, merge_sums, .finish = finish,
                                   .update_triangle = update_triangle};
