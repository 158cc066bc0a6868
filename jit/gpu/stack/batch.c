#include "jit/gpu/stack/batch.h"

#include "jit/config.h"
#include "jit/gpu/run/resident.h"
#include "jit/gpu/select/route.h"
#include "jit/gpu/stack/footprint.h"
#include "jit/gpu/stack/kernel.h"
#include "jit/gpu/stack/table.h"
#include "registry/base/clock.h"

#include <stdlib.h>

struct xd_gpu_batch {
    xd_device_t *device;
    const xd_program_t *program; /* the registry's; NULL if the batch leaves C as it is */
    xd_gemm_config_t config;
    xd_batch_t batch; /* with `origin` for its bases; its lists are `indices`, or are never read */
    uintptr_t origin;
    int (*indices)[XD_OPERANDS];
    xd_kept_segments_t segments;
    xd_memory_t table;
    xd_footprint_t footprint; /* empty for a batch of pointers */
};

static bool out_of_memory(xd_reason_t *reason) {
    return xd_give_up(reason, XD_ERROR_MEMORY, "out of memory for a batch's table");
}

/* The vendor's library would run the items of a list one by one. */
static const xd_program_t *program_for(const xd_batch_t *batch) {
    const xd_route_t *route = xd_config_slot(batch->config)->built_offload.state;
    const xd_variant_t *best = route->best.program.plan.variant;
    if (!best || batch->count == 0 || !xd_config_needs(batch->config, XD_OPERAND_C))
        return NULL;
    return best->engine == XD_ENGINE_BLAS && route->standby.program.plan.variant
               ? &route->standby.program
               : &route->best.program;
}

static bool check_pointers(xd_device_t *device, const xd_batch_t *batch, xd_reason_t *reason) {
    xd_device_scope_t scope;
    if (!xd_device_enter_unless_exiting(device, true, &scope, reason))
        return false;
    const bool ok = xd_check_resident(device, batch, NULL, reason);
    xd_device_leave(&scope);
    return ok;
}

static void measure(xd_gpu_batch_t *kept) {
    const xd_batch_t *batch = &kept->batch;
    xd_interval_t hulls[XD_OPERANDS] = {{0, 0}};
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        if (batch->form == XD_BATCH_POINTERS || !xd_config_needs(batch->config, x))
            continue;
        const int64_t size = xd_element_size(batch->config, x),
                      extent = xd_shape_extent(&batch->config->shape, x);
        hulls[x] = (xd_interval_t){INT64_MAX, INT64_MIN};
        for (int64_t i = 0; i < batch->count; i++) {
            const int64_t offset = (int64_t)(xd_batch_address(batch, x, i) - kept->origin) / size;
            hulls[x] = (xd_interval_t){xd_min(hulls[x].begin, offset),
                                       xd_max(hulls[x].end, offset + extent)};
        }
    }
    xd_footprint_init(&kept->footprint, batch->config, hulls);
}

static bool copy_indices(xd_gpu_batch_t *kept, xd_reason_t *reason) {
    if (!(kept->indices = calloc((size_t)kept->batch.count, sizeof *kept->indices)))
        return out_of_memory(reason);
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        xd_source_t *source = &kept->batch.source[x];
        for (int64_t i = 0; i < kept->batch.count; i++)
            memcpy(&kept->indices[i][x], source->list + i * source->step, sizeof(int));
        source->list = (const char *)&kept->indices[0][x];
        source->step = sizeof *kept->indices;
    }
    return true;
}

static bool prepare(xd_gpu_batch_t *kept, xd_reason_t *reason) {
    const xd_batch_t *batch = &kept->batch;
    if ((batch->form == XD_BATCH_POINTERS && !check_pointers(kept->device, batch, reason)) ||
        (batch->form == XD_BATCH_INDICES && !copy_indices(kept, reason)))
        return false;
    measure(kept);
    xd_kept_segments_t *segments = &kept->segments;
    if (!xd_segments_keep(segments, batch, xd_program_bounds(kept->program, kept->device, batch)))
        return out_of_memory(reason);
    const bool ok = xd_device_table_upload(kept->device, segments->tables, segments->table_bytes,
                                           &kept->table, reason);
    xd_segments_uploaded(segments, kept->table.address);
    return ok;
}

xd_gpu_batch_t *xd_gpu_batch_create(const xd_batch_t *batch, uintptr_t origin,
                                    xd_reason_t *reason) {
    xd_gpu_batch_t *kept = calloc(1, sizeof *kept);
    if (!kept) {
        out_of_memory(reason);
        return NULL;
    }
    kept->device = xd_config_device(batch->config);
    kept->program = program_for(batch);
    kept->config = *batch->config;
    kept->batch = *batch;
    kept->batch.config = &kept->config;
    kept->origin = origin;
    if (!kept->program || prepare(kept, reason))
        return kept;
    xd_gpu_batch_release(kept);
    return NULL;
}

static xd_batch_t at_bases(const xd_gpu_batch_t *kept, const xd_address_t bases[XD_OPERANDS]) {
    xd_batch_t batch = kept->batch;
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++)
        if (xd_config_needs(batch.config, x))
            batch.source[x].base += bases[x] - kept->origin;
    return batch;
}

static bool is_apart(const void *context, xd_operand_t operand,
                     const xd_address_t bases[XD_OPERANDS], xd_reason_t *reason) {
    (void)operand;
    const xd_gpu_batch_t *kept = context;
    const xd_batch_t batch = at_bases(kept, bases);
    return xd_check_resident(kept->device, &batch, NULL, reason);
}

bool xd_gpu_batch_run(xd_gpu_batch_t *kept, xd_operands_t operands, xd_reason_t *reason) {
    const xd_address_t bases[] = {(xd_address_t)operands.a, (xd_address_t)operands.b,
                                  (xd_address_t)operands.c};
    xd_device_scope_t scope;
    if (!kept->program)
        return true;
    if (!xd_device_enter_unless_exiting(kept->device, true, &scope, reason))
        return false;
    xd_lease_t *lease =
        xd_check_footprint(&kept->footprint, kept->device, bases, is_apart, kept, reason)
            ? xd_lease_take_for(kept->device, kept->program->plan.variant, reason)
            : NULL;
    const xd_batch_t batch = at_bases(kept, bases);
    double start = xd_now();
    const bool ok =
        lease &&
        xd_lease_return(lease, xd_program_run_kept(kept->program, lease, &batch, &kept->segments) &&
                                   xd_lease_profile(lease, XD_STAGE_KERNEL, &start));
    xd_device_leave(&scope);
    xd_set_last_tier(kept->program->plan.variant->tier->name);
    return ok;
}

void xd_gpu_batch_release(xd_gpu_batch_t *kept) {
    if (!kept)
        return;
    xd_device_table_release(kept->device, &kept->table);
    xd_segments_free(&kept->segments);
    free((void *)kept->indices);
    free(kept);
}
