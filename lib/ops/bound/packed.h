/* What a prepacked or bound operand holds. It never changes after it has been made, but for the
 * atomic members of `bound`. */
#ifndef XD_LIB_OPS_BOUND_PACKED_H
#define XD_LIB_OPS_BOUND_PACKED_H

#include "lib/ops/bound/resident.h"

#include <xd/packed.h>

/* Where the operand's values are. */
typedef enum {
    XD_PACKED_DENSE,    /* in `data`, as `config` lays them out; none if the product reads none */
    XD_PACKED_PANELS,   /* in `data`, as the blocked driver packs them for `product` */
    XD_PACKED_TABLE,    /* only in the table of `bound`, which skips zeros */
    XD_PACKED_COPY,     /* in `device_copy`, for the config's own kernel */
    XD_PACKED_RESIDENT, /* in the kernel of `resident` */
} xd_packed_form_t;

struct xd_gemm_packed_t {
    xd_gemm_config_t config;
    xd_product_t product;
    xd_operand_t operand;
    xd_packed_form_t form;
    /* Beside XD_PACKED_DENSE and XD_PACKED_PANELS there may be one too, for work that streams. */
    xd_bound_t *bound;
    xd_resident_bound_t *resident;
    void *device_copy; /* from xd_device_alloc */
    _Alignas(XD_CACHE_LINE) char data[];
};

/* In driven.c: xd_run_bound for an operand of XD_PACKED_PANELS. */
xd_status_t xd_drive_packed(const xd_gemm_packed_t *packed, const char *event,
                            const xd_bound_items_t *items, const xd_task_t *task);

/* Which operand of `product` the caller's A or B is. A swapped product exchanges the two. */
static inline xd_operand_t xd_role_of(xd_operand_t operand, const xd_product_t *product) {
    return product->swapped ? XD_OPERAND_A + XD_OPERAND_B - operand : operand;
}

#endif
