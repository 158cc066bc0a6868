#include "lib/api/strides.h"

#include "jit/config.h"

#include <inttypes.h>

xd_status_t xd_check_batchsize(int64_t batchsize, const xd_task_t *task) {
    const xd_status_t status = task ? xd_check_task(*task) : XD_OK;
    if (status == XD_OK && batchsize == INT64_MIN)
        return xd_fail(XD_ERROR_ARGUMENT, "batchsize is %" PRId64 ", whose magnitude overflows",
                       batchsize);
    return status;
}

/* Whether two of `count` blocks of C, `stride` apart, share some elements but not all. */
static bool overlaps(const xd_gemm_shape_t *shape, int64_t stride, int64_t count) {
    const int64_t extent = xd_shape_extent(shape, XD_OPERAND_C), step = imaxabs(stride);
    for (int64_t i = 1; i < count && step > 0 && i * step < extent; i++) {
        const int64_t cols = i * step / shape->ldc, rows = i * step % shape->ldc;
        if (rows < shape->m || (shape->ldc - rows < shape->m && cols + 1 < shape->n))
            return true;
    }
    return false;
}

xd_status_t xd_check_strided(const xd_gemm_config_t *config, xd_operand_t operand, const char *name,
                             const void *base, int64_t stride, int64_t count) {
    const xd_gemm_shape_t *shape = &config->shape;
    if (!base)
        return xd_fail_null(name);
    const xd_status_t status = xd_check_reach(name, count, stride, xd_shape_extent(shape, operand),
                                              xd_element_size(config, operand));
    if (status != XD_OK)
        return status;
    if (operand == XD_OPERAND_C && count > 1 && overlaps(shape, stride, count))
        return xd_fail(XD_ERROR_ARGUMENT,
                       "stride_c is %" PRId64 ", but blocks of C must be identical or disjoint",
                       stride);
    return XD_OK;
}
