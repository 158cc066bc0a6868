/* Lays a stack out for shaders/common/stack.h: as a table, and a few launches that read it.
 *
 * A launch has the runs that one tile suits, longest first. There are more launches than tiles only
 * where a device bounds a launch's memory, work or loops. A run may then be cut into pieces, and so
 * the launches must run in order.
 *
 * A layout owns its arrays and borrows nothing. Once it is made, any thread may read it. */
#ifndef XD_JIT_GPU_STACK_LAYOUT_H
#define XD_JIT_GPU_STACK_LAYOUT_H

#include "jit/gpu/device/lease.h"
#include "jit/gpu/ops/fixed_kernel.h"
#include "jit/gpu/stack/tile.h"
#include "registry/problem/stack/runs.h"

/* An item in the table. `k` is 0 if the item reads neither A nor B. */
typedef struct {
    int64_t offsets[XD_OPERANDS];
    int32_t m, n, k, kc;
} xd_item_record_t;

/* A block in the table: it takes the tile at (row, col) of the launch's items from `first` to just
 * before `end`. */
typedef struct {
    int32_t first, end, row, col;
} xd_share_record_t;

typedef struct {
    xd_stack_tile_t tile;
    const xd_fixed_kernel_t *kernel; /* for the layout's user to set */
    size_t start; /* the byte of the table at which its items' records begin, before its blocks' */
    int items, blocks;
    xd_interval_t hulls[XD_OPERANDS]; /* all that it touches; {0, 0} for nothing */
} xd_stack_launch_t;

typedef struct {
    char *table;
    size_t table_bytes;
    xd_stack_launch_t *launches;
    int launch_count;
    xd_interval_t hulls[XD_OPERANDS]; /* of all launches */
} xd_stack_layout_t;

/* `config` gives the type, transposes and scalars. Every run gets `*tile`, unless that is NULL. It
 * declines an item that no launch can take. Call xd_stack_layout_free whether or not it fails. */
bool xd_stack_lay_out(xd_stack_layout_t *layout, const xd_runs_t *runs,
                      const xd_gemm_config_t *config, const xd_limits_t *limits,
                      const xd_stack_tile_t *tile, xd_reason_t *reason);
void xd_stack_layout_free(xd_stack_layout_t *layout);

/* In launch.c. Queues the launches, in a device scope. `config` has the largest m and n. `table` is
 * the address of the table's copy on the device, or 0 to upload one to the lease's buffer. A
 * failure fills in lease->reason. */
bool xd_stack_queue(const xd_stack_layout_t *layout, const xd_gemm_config_t *config,
                    const xd_address_t bases[XD_OPERANDS], xd_address_t table, xd_lease_t *lease);

#endif
