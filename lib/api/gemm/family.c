/* The entry point for kernel families from outside the library. */
#include <xd/unstable/family.h>

#include "lib/api/runtime.h"
#include "lib/cpu/driver.h"

enum { MAX_GROUP = 64 };

static xd_status_t check_family(const xd_family_t *family, xd_data_t type) {
    if (!family->pack_a || !family->pack_b)
        return xd_fail_null(family->pack_a ? "family->pack_b" : "family->pack_a");
    if (!xd_is_plain(type))
        return xd_fail(XD_ERROR_ARGUMENT, "datatype is %s, but a family's C must be f64 or f32",
                       xd_type(type)->name);
    if (family->element_size < 1)
        return xd_fail(XD_ERROR_ARGUMENT, "family->element_size is %d, but must be positive",
                       family->element_size);
    if (family->group < 1 || family->group > (family->multiply ? MAX_GROUP : 1))
        return xd_fail(XD_ERROR_ARGUMENT,
                       "family->group is %d, but must be from 1 to %d, and 1 without `multiply`",
                       family->group, MAX_GROUP);
    return XD_OK;
}

xd_status_t xd_family_gemm(const xd_family_t *family, const xd_gemm_shape_t *shape, const void *a,
                           const void *b, void *c) {
    if (!family || !shape)
        return xd_fail_null(family ? "shape" : "family");
    const xd_gemm_config_t config = {.shape = xd_shape_normalised(shape)};
    xd_status_t status;
    if ((status = xd_start()) != XD_OK ||
        (status = check_family(family, shape->datatype)) != XD_OK ||
        (status = xd_shape_check(&config.shape)) != XD_OK ||
        (status = xd_shape_check_operands(&config.shape, false, a, b, c)) != XD_OK)
        return status;
    const xd_product_t product = xd_lowered_product(
        &config.shape, (xd_epilogue_kind_t){.mapped = false},
        (xd_lowering_t){shape->datatype, family->element_size, 1, .group = family->group});
    xd_drive(&(xd_drive_t){
        .config = &config, .product = &product, .family = family, .operands = {a, b, c}});
    return XD_OK;
}
