#include "jit/gpu/stack/layout.h"

#include "jit/config.h"

static bool queue_one(const xd_stack_launch_t *part, const xd_gemm_config_t *config,
                      const xd_address_t bases[XD_OPERANDS], xd_address_t table,
                      xd_lease_t *lease) {
    xd_launch_t launch = xd_stack_launch(config);
    for (xd_operand_t x = 0; x < XD_OPERANDS; x++) {
        const uint64_t size = (uint64_t)xd_element_size(config, x);
        launch.args.addresses[x] = (int64_t)bases[x];
        launch.spans[x] = (xd_address_range_t){bases[x] + (uint64_t)part->hulls[x].begin * size,
                                               bases[x] + (uint64_t)part->hulls[x].end * size};
    }
    const xd_address_t records = table + part->start;
    launch.args.addresses[XD_BINDING_TABLE] = (int64_t)records;
    launch.spans[XD_BINDING_TABLE] =
        (xd_address_range_t){records, records + (size_t)part->items * sizeof(xd_item_record_t) +
                                          (size_t)part->blocks * sizeof(xd_share_record_t)};
    launch.args.gemm.items = part->items;
    launch.blocks = launch.args.gemm.groups = part->blocks;
    return xd_fixed_kernel_launch(part->kernel, lease, &launch);
}

bool xd_stack_queue(const xd_stack_layout_t *layout, const xd_gemm_config_t *config,
                    const xd_address_t bases[XD_OPERANDS], xd_address_t table, xd_lease_t *lease) {
    if (!table) {
        if (!xd_lease_reserve(lease, XD_BINDING_TABLE, layout->table_bytes))
            return false;
        table = lease->buffers[XD_BINDING_TABLE].address;
        if (!xd_upload(lease, table, layout->table, layout->table_bytes) || !xd_flush(lease))
            return false;
    }
    for (int i = 0; i < layout->launch_count; i++)
        if (!queue_one(&layout->launches[i], config, bases, table, lease))
            return false;
    return true;
}
