/* The entry points that run, promote and name a prepacked or bound operand. */
#include "lib/api/strides.h"
#include "lib/ops/bound/packed.h"
#include "lib/tiers/configs.h"

#include <xd/batch.h>

static bool runs_on_table(const xd_gemm_packed_t *packed, const xd_bound_items_t *items) {
    const xd_bound_t *bound = packed->bound;
    return packed->form == XD_PACKED_TABLE ||
           (bound && (items->count > 1 || !bound->is_light) && xd_bound_streams(bound, items));
}

static bool has_dense_copy(const xd_gemm_packed_t *packed) {
    return packed->form == XD_PACKED_DENSE || packed->form == XD_PACKED_COPY;
}

/* The operand as the config's own kernel reads it. */
static const void *dense_copy(const xd_gemm_packed_t *packed) {
    return packed->form == XD_PACKED_COPY ? packed->device_copy : packed->data;
}

xd_status_t xd_gemm_call_packed(const xd_gemm_packed_t *packed, const void *other, void *c) {
    if (!packed)
        return xd_fail_null("packed");
    const xd_gemm_config_t *config = &packed->config;
    if (!other && xd_config_needs(config, XD_OPERAND_A))
        return xd_fail_null("other");
    const xd_bound_items_t item = {other, c, 0, 0, 1};
    const bool on_table = runs_on_table(packed, &item);
    if (!on_table && has_dense_copy(packed))
        return packed->operand == XD_OPERAND_A ? xd_gemm_call(config, dense_copy(packed), other, c)
                                               : xd_gemm_call(config, other, dense_copy(packed), c);
    if (!c)
        return xd_fail_null("c");
    if (packed->form == XD_PACKED_RESIDENT)
        return xd_run_resident(packed->resident, config, "call", &item);
    return on_table ? xd_call_bound(packed->bound, other, c)
                    : xd_drive_packed(packed, "call", &item, NULL);
}

static xd_status_t run_strided(const xd_gemm_packed_t *packed, const void *other,
                               int64_t stride_other, void *c, int64_t stride_c, int64_t batchsize,
                               const xd_task_t *task) {
    xd_status_t status = packed ? xd_check_batchsize(batchsize, task) : xd_fail_null("packed");
    if (!packed || status != XD_OK || batchsize == 0)
        return status;
    const xd_gemm_config_t *config = &packed->config;
    const int64_t count = batchsize < 0 ? -batchsize : batchsize;
    const xd_operand_t varying = XD_OPERAND_A + XD_OPERAND_B - packed->operand;
    if (xd_config_needs(config, varying))
        status = xd_check_strided(config, varying, "other", other, stride_other, count);
    if (status == XD_OK && xd_config_needs(config, XD_OPERAND_C))
        status = xd_check_strided(config, XD_OPERAND_C, "c", c, stride_c, count);
    if (status != XD_OK)
        return status;
    if (packed->bound || !has_dense_copy(packed)) {
        const xd_bound_items_t items = {
            other, c, count > 1 ? stride_other * xd_element_size(config, varying) : 0,
            count > 1 ? stride_c * xd_element_size(config, XD_OPERAND_C) : 0, count};
        if (packed->form == XD_PACKED_RESIDENT)
            return task && task->tid > 0
                       ? XD_OK
                       : xd_run_resident(packed->resident, config, "batch", &items);
        if (runs_on_table(packed, &items))
            return xd_run_bound(packed->bound, "batch", &items, task);
        if (packed->form == XD_PACKED_PANELS)
            return xd_drive_packed(packed, "batch", &items, task);
    }
    const bool left = packed->operand == XD_OPERAND_A;
    const void *a = left ? dense_copy(packed) : other, *b = left ? other : dense_copy(packed);
    const int64_t stride_a = left ? 0 : stride_other, stride_b = left ? stride_other : 0;
    return task ? xd_gemm_strided_task(a, stride_a, b, stride_b, c, stride_c, count, config,
                                       task->tid, task->ntasks)
                : xd_gemm_strided(a, stride_a, b, stride_b, c, stride_c, count, config);
}

xd_status_t xd_gemm_strided_packed(const xd_gemm_packed_t *packed, const void *other,
                                   int64_t stride_other, void *c, int64_t stride_c,
                                   int64_t batchsize) {
    return run_strided(packed, other, stride_other, c, stride_c, batchsize, NULL);
}

xd_status_t xd_gemm_strided_packed_task(const xd_gemm_packed_t *packed, const void *other,
                                        int64_t stride_other, void *c, int64_t stride_c,
                                        int64_t batchsize, int tid, int ntasks) {
    return run_strided(packed, other, stride_other, c, stride_c, batchsize,
                       &(xd_task_t){tid, ntasks});
}

xd_status_t xd_gemm_promote_packed(const xd_gemm_packed_t *packed) {
    if (!packed)
        return xd_fail_null("packed");
    if (packed->form != XD_PACKED_TABLE)
        return xd_gemm_promote(&packed->config);
    xd_promote_bound(packed->bound);
    return XD_OK;
}

const char *xd_gemm_tier_packed(const xd_gemm_packed_t *packed) {
    if (!packed) {
        xd_fail_null("packed");
        return "";
    }
    if (packed->form == XD_PACKED_RESIDENT)
        return xd_slot_active_kernel(packed->resident->slot)->tier->name;
    return packed->form == XD_PACKED_TABLE ? xd_bound_kernel(packed->bound)->tier->name
                                           : xd_gemm_tier(&packed->config);
}

int xd_gemm_skips_zeros(const xd_gemm_packed_t *packed) {
    return packed && (packed->form == XD_PACKED_RESIDENT ? packed->resident->skips_zeros
                                                         : packed->form == XD_PACKED_TABLE);
}
