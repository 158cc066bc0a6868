/* What a prepacked or bound operand holds. It never changes after it has been made, but for the
 * atomic members of `bound`. */
#ifndef XD_LIB_OPS_BOUND_PACKED_H
#define XD_LIB_OPS_BOUND_PACKED_H

#include "lib/ops/bound/resident.h"

#include <xd/packed.h>

struct xd_gemm_packed_t {
    xd_gemm_config_t config; /* for the layout of `data` */
    xd_product_t product;
    xd_operand_t operand;
    bool in_panels;
    xd_bound_t *bound; /* may be NULL; if it skips zeros, there is no `product` and no `data` */
    /* For a config on a device, which has no `bound`, `product` or `data`: a kernel of its own, or
     * else a copy from xd_device_alloc for the config's kernel. Both may be NULL. */
    xd_resident_bound_t *resident;
    void *device_copy;
    _Alignas(XD_CACHE_LINE) char data[];
};

/* Which operand of `product` the caller's A or B is. A swapped product exchanges the two. */
static inline xd_operand_t xd_role_of(xd_operand_t operand, const xd_product_t *product) {
    return product->swapped ? XD_OPERAND_A + XD_OPERAND_B - operand : operand;
}

#endif
