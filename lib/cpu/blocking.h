/* How a large product is cut into blocks, each of which is an ordinary small product: a panel of A
 * that stays in L1, times a block of B that stays in L2. Only kc bears on the result's bits. */
#ifndef XD_LIB_CPU_BLOCKING_H
#define XD_LIB_CPU_BLOCKING_H

#include "registry/isa.h"
#include "registry/product.h"

typedef struct {
    int mb, nb, kc; /* a whole block; those at the far edges are smaller */
    int mc;         /* rows of A that are packed and kept at a time; a multiple of mb */
    int ma, kb;     /* the heights of a packed panel of A and of a packed block of B */
    bool pack_a, pack_b;
} xd_blocking_t;

/* Whether a product runs in one piece, on one thread and without packing buffers. */
bool xd_is_small(const xd_product_t *product);

/* For a product that is not small. */
xd_blocking_t xd_blocking(const xd_product_t *product, const xd_isa_t *isa);

/* A whole block as a product: of the first kc steps along k, or of later ones. It has
 * the epilogue only if there are no later ones. */
xd_product_t xd_block(const xd_product_t *product, const xd_blocking_t *blocking, bool later);

#endif
