/* Runs the products of an operand that lies in the blocked driver's panels. */
#include "lib/ops/bound/packed.h"

#include "lib/cpu/owners.h"
#include "lib/threads/threads.h"
#include "lib/tiers/configs.h"
#include "lib/tiers/cpu/generic.h"

#include <xd/batch.h>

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
xd_status_t xd_drive_packed(const xd_gemm_packed_t *packed, const char *event,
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
