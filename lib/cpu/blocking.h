/* How a large product is cut into blocks, each of which is an ordinary small product: a panel of A
 * that stays in L1, times a block of B that stays in L2. Only kc bears on the result's bits. */
#ifndef XD_LIB_CPU_BLOCKING_H
#define XD_LIB_CPU_BLOCKING_H

#include "registry/problem/gemm/product.h"
#include "registry/target/isa.h"

typedef struct {
    int mb, nb, kc; /* a whole block; those at the far edges are smaller */
    int mc;         /* rows of A that are packed and kept at a time; a multiple of mb */
    int ma, kb;     /* the heights of a packed panel of A and of a packed block of B */
    int nc; /* columns that are finished before the next are begun; a multiple of nb, or n */
    bool pack_a, pack_b;
    /* Blocks leave their sums in a buffer, ma high, and not in C. It holds so many of them: all
     * those of mc rows and nc columns if C is too narrow to keep them from one block of k to the
     * next. */
    int buffered;
} xd_blocking_t;

/* Threads share the columns of C in multiples of this: one tile of the narrowest kind. */
enum { XD_SHARED_COLUMNS = 4 };

/* Whether each thread can run its part of a product in one piece, without packing buffers. */
bool xd_is_small(const xd_product_t *product);

/* For a product that is not small, or is lowered. */
xd_blocking_t xd_blocking(const xd_product_t *product, const xd_isa_t *isa);

/* For a plain product that is small. It has only `kc`, and as `mb` the unit in which threads share
 * the rows. */
xd_blocking_t xd_small_blocking(const xd_product_t *product, const xd_isa_t *isa);

/* For a lowered product, with buffers of XD_FRUGAL_BYTES in all. What is prepacked keeps its
 * layout. */
enum { XD_FRUGAL_BYTES = 20 << 10 };
void xd_make_frugal(xd_blocking_t *blocking, const xd_product_t *product, bool prepacked_a);

/* A whole block as a product: of the first kc steps along k, or of later ones. It has
 * the epilogue only if there are no later ones, and the product is plain. */
xd_product_t xd_block(const xd_product_t *product, const xd_blocking_t *blocking, bool later);

#endif
