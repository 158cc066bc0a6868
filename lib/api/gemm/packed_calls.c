/* The entry points that run, promote and name a prepacked or bound operand. */
#include "lib/api/gemm/strides.h"
#include "lib/cpu/owners.h"
#include "lib/ops/bound/packed.h"
#include "lib/threads/threads.h"
#include "lib/tiers/configs.h"
#include "lib/tiers/cpu/generic.h"

#include <xd/batch.h>

static bool runs_on_table(const xd_gemm_packed_t *packed, const xd_bound_items_t *items) {
    const xd_bound_t *bound = packed->bound;
    return xd_skips_zeros(bound) ||
           (bound && (items->count > 1 || !bound->is_light) && xd_bound_streams(bound, items));
}

/* The operand as the config's own kernel reads it. */
static const void *dense_copy(const xd_gemm_packed_t *packed) {
    return packed->device_copy ? packed->device_copy : packed->data;
}

/* Items of an operand that lies in the driver's panels. */
typedef struct {
    const xd_gemm_packed_t *packed;
    const xd_bound_items_t *items;
    bool by_address, serial;
} driven_t;

static void drive_share(const void *context, int tid, int ntasks) {
    const driven_t *d = context;
    const xd_gemm_packed_t *packed = d->packed;
    const bool owns = d->by_address && ntasks > 1, left = packed->operand == XD_OPERAND_A;
    const int64_t count = d->items->count,
                  end = owns ? count : xd_part_start(count, tid + 1, ntasks);
    for (int64_t i = owns ? 0 : xd_part_start(count, tid, ntasks); i < end; i++) {
        const char *other = d->items->other + i * d->items->other_step;
        char *c = d->items->c + i * d->items->c_step;
        if (owns && !xd_owns(xd_owner(tid, ntasks), (uintptr_t)c))
            continue;
        xd_drive_t job =
            xd_generic_drive(&packed->config, &packed->product, left ? packed->data : other,
                             left ? other : packed->data, c);
        job.prepacked_a = xd_role_of(packed->operand, &packed->product) == XD_OPERAND_A;
        job.prepacked_b = !job.prepacked_a;
        job.serial = d->serial;
        xd_drive(&job);
    }
}

/* Threads share the items if each gets several. Otherwise they share each item in turn. */
static xd_status_t drive(const xd_gemm_packed_t *packed, const char *event,
                         const xd_bound_items_t *items, const xd_task_t *task) {
    const xd_gemm_config_t *config = &packed->config;
    const uint64_t uses = xd_share_of(items->count, task);
    const xd_status_t status = uses ? xd_note_config(event, config, uses) : XD_OK;
    if (status != XD_OK)
        return status;
    const driven_t job = {packed, items, task && !(config->flags & XD_GEMM_FLAG_NOLOCK),
                          task != NULL};
    const double cost = xd_product_cost(&packed->product) * (double)items->count;
    xd_slot_t *slot = uses ? xd_config_slot(config) : NULL;
    const xd_running_t running = xd_begin_uses(slot, uses);
    xd_set_last_tier(xd_config_cpu_kernel(config)->tier->name);
    if (task)
        drive_share(&job, task->tid, task->ntasks);
    else if (items->c_step && items->count >= 4 * (int64_t)xd_threads_for(cost))
        xd_run_tasks(drive_share, &job, cost, items->count);
    else
        drive_share(&job, 0, 1);
    xd_end_uses(slot, running);
    return XD_OK;
}

xd_status_t xd_gemm_call_packed(const xd_gemm_packed_t *packed, const void *other, void *c) {
    if (!packed)
        return xd_fail_null("packed");
    const xd_gemm_config_t *config = &packed->config;
    if (!other && xd_config_needs(config, XD_OPERAND_A))
        return xd_fail_null("other");
    const xd_bound_items_t item = {other, c, 0, 0, 1};
    const bool on_table = runs_on_table(packed, &item);
    if (!on_table && !packed->in_panels && !packed->resident)
        return packed->operand == XD_OPERAND_A ? xd_gemm_call(config, dense_copy(packed), other, c)
                                               : xd_gemm_call(config, other, dense_copy(packed), c);
    if (!c)
        return xd_fail_null("c");
    if (packed->resident)
        return xd_run_resident(packed->resident, config, "call", &item);
    return on_table ? xd_call_bound(packed->bound, other, c) : drive(packed, "call", &item, NULL);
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
    if (packed->bound || packed->in_panels || packed->resident) {
        const xd_bound_items_t items = {
            other, c, count > 1 ? stride_other * xd_element_size(config, varying) : 0,
            count > 1 ? stride_c * xd_element_size(config, XD_OPERAND_C) : 0, count};
        if (packed->resident)
            return task && task->tid > 0
                       ? XD_OK
                       : xd_run_resident(packed->resident, config, "batch", &items);
        if (runs_on_table(packed, &items))
            return xd_run_bound(packed->bound, "batch", &items, task);
        if (packed->in_panels)
            return drive(packed, "batch", &items, task);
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
    if (!xd_skips_zeros(packed->bound))
        return xd_gemm_promote(&packed->config);
    xd_promote_bound(packed->bound);
    return XD_OK;
}

const char *xd_gemm_tier_packed(const xd_gemm_packed_t *packed) {
    if (!packed) {
        xd_fail_null("packed");
        return "";
    }
    if (packed->resident)
        return xd_slot_active_kernel(packed->resident->slot)->tier->name;
    return xd_skips_zeros(packed->bound) ? xd_bound_kernel(packed->bound)->tier->name
                                         : xd_gemm_tier(&packed->config);
}

int xd_gemm_skips_zeros(const xd_gemm_packed_t *packed) {
    return packed &&
           (packed->resident ? packed->resident->skips_zeros : xd_skips_zeros(packed->bound));
}
