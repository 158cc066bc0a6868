/* How a large product is cut into blocks. A block is an ordinary small product: a panel of A (mb
 * rows by kc), which stays in L1, times a block of B (kc by nb columns), which stays in L2. A
 * "block of k" is a range of kc words along k; lib/cpu/convert.h explains "word" and "lowered". Of
 * all these sizes, only kc affects the result's bits.
 *
 * The functions depend only on their arguments, allocate nothing and cannot fail. Any thread may
 * call them. */
#ifndef XD_LIB_CPU_BLOCKING_H
#define XD_LIB_CPU_BLOCKING_H

#include "registry/problem/gemm/product.h"
#include "registry/target/isa.h"

typedef struct {
    int mb, nb, kc; /* m, n and k of a full block; those at the far edges are smaller */
    int mc;         /* rows of A that are packed and kept at a time; a multiple of mb */
    int ma, kb;     /* the leading dimensions of a packed panel of A and block of B */
    int nc; /* columns that are finished before the next are begun; a multiple of nb, or n */
    bool pack_a, pack_b;
    /* How many blocks' sums the buffer holds, with leading dimension ma; 0 if sums go straight to
     * C. A C whose type is narrower than the sums cannot carry them from one block of k to the
     * next, so the buffer then holds all the blocks of mc rows and nc columns. */
    int buffered;
} xd_blocking_t;

/* Threads share the columns of C in multiples of this: one tile of the narrowest kind. */
enum { XD_SHARED_COLUMNS = 4 };

/* Whether a product is small: it has one block of k, little work, and operands that fit L2. Unless
 * it is lowered, each thread then runs its part in one piece, without packing buffers. */
bool xd_is_small(const xd_product_t *product);

/* Whether a real or complex product is long: it would be small but for its several blocks of k, and
 * its C stays in L1 from one block to the next. A product with few columns is long too if its C
 * stays in L2, and if its A is complex, is transposed or stays in L3. So is one with few rows and a
 * transposed B that stays in L3. Dot products are long if xd_streams_rows holds, if they have few
 * rows or columns and fit L3, or if they take a part of L2. One generated function then runs block
 * after block, without the driver. */
bool xd_is_long(const xd_product_t *product);

/* The leading dimension for a copy with columns of so many elements. A transposing copy writes a
 * little of each column in turn, and takes twice as long if those share a few sets of L1. */
static inline int64_t xd_uncrowded_ld(int64_t rows, int64_t size) {
    enum { CROWDING_BYTES = 512 };
    return rows * size % CROWDING_BYTES ? rows : rows + XD_CACHE_LINE / size;
}

/* Whether the generic tier, on one thread, runs a product of f64 or f32 block after block of k,
 * without the driver. */
bool xd_skips_packing(const xd_product_t *product);

/* Whether the generic tier, on one thread, runs a lowered product by xd_cpu_kernel_t's `gemm`. */
bool xd_skips_lowering(const xd_product_t *product);

/* The blocking of a product that is lowered or not small. */
xd_blocking_t xd_blocking(const xd_product_t *product, const xd_isa_t *isa);

/* The blocking of a small product that is not lowered. It sets only `kc` and `mb`, which is here
 * the unit in which threads share the rows. */
xd_blocking_t xd_small_blocking(const xd_product_t *product, const xd_isa_t *isa);

/* The most that the buffers take after xd_shrink_for_stack. */
enum { XD_STACK_BUFFER_BYTES = 20 << 10 };

/* Shrinks the blocking of a lowered product, so that its buffers fit on the stack. Prepacked
 * operands keep their layout. */
void xd_shrink_for_stack(xd_blocking_t *blocking, const xd_product_t *product, bool prepacked_a);

/* Describes a full block as a product of its own: for the first block of k or, if `later`, for any
 * other. The block has the epilogue only if the product has one block of k and is not lowered. */
xd_product_t xd_block(const xd_product_t *product, const xd_blocking_t *blocking, bool later);

#endif
