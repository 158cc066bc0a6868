/* The memory that a plan touches, counted from its bases. It lets a run check the bases in a time
 * that does not grow with the items. Any number of threads may check one footprint at once. */
#ifndef XD_JIT_GPU_STACK_FOOTPRINT_H
#define XD_JIT_GPU_STACK_FOOTPRINT_H

#include "jit/gpu/device/device.h"
#include "registry/problem/stack/runs.h"

typedef struct {
    xd_interval_t bytes[XD_OPERANDS]; /* empty for an operand that is not touched */
    const xd_gemm_config_t *config;   /* borrowed */
    /* For A and B, the latest distance from C's base at which the blocks were found apart. */
    _Atomic xd_address_t apart[XD_OPERAND_C];
} xd_footprint_t;

/* `hulls` count elements of the config's operands. */
void xd_footprint_init(xd_footprint_t *footprint, const xd_gemm_config_t *config,
                       const xd_interval_t hulls[XD_OPERANDS]);

/* Checks, block by block, that A or B shares no element with C. If it does, this fills in
 * `reason`. */
typedef bool xd_apart_fn(const void *context, xd_operand_t operand,
                         const xd_address_t bases[XD_OPERANDS], xd_reason_t *reason);

/* Checks that each operand is aligned, lies in one buffer of the device, and is apart from C, and
 * checks the bias. It calls `is_apart` only for an operand that is interleaved with C, and not
 * again while their distance stays the same. Call in a device scope. A failure fills in `reason`.
 */
bool xd_check_footprint(xd_footprint_t *footprint, const xd_device_t *device,
                        const xd_address_t bases[XD_OPERANDS], xd_apart_fn *is_apart,
                        const void *context, xd_reason_t *reason);

#endif
