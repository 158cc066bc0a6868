#include "lib/api/gemm/packed_device.h"

#include "lib/tiers/cuda_only.h"
#include "registry/base/memory.h"

#include <xd/device.h>

/* Finds out whether `from` is memory that the host cannot read. It first waits for the thread's
 * stream, whose work may be writing the operand. */
static xd_status_t find_operand(xd_device_t *device, const void *from, bool *on_device) {
    xd_device_scope_t scope;
    xd_reason_t reason;
    const xd_status_t status = xd_device_wait(XD_PLACEMENT_CUDA);
    if (status != XD_OK)
        return status;
    if (!xd_device_enter(device, &scope, &reason))
        return xd_fail_with(&reason);
    const bool ok = device->operations->is_device_only((xd_address_t)from, on_device, &reason);
    xd_device_leave(&scope);
    return ok ? XD_OK : xd_fail_with(&reason);
}

typedef xd_status_t transfer_fn(void *to, const void *from, size_t bytes);

/* Transfers a matrix, but not what lies between its columns. */
static xd_status_t transfer(transfer_fn *move, void *to, int64_t to_ld, const void *from,
                            xd_storage_t stored, int64_t size) {
    if (to_ld == stored.rows && stored.ld == stored.rows)
        return move(to, from, (size_t)(to_ld * stored.cols * size));
    xd_status_t status = XD_OK;
    for (int64_t j = 0; j < stored.cols && status == XD_OK; j++)
        status = move(xd_pointer((uintptr_t)to + (uintptr_t)(j * to_ld * size)),
                      xd_pointer((uintptr_t)from + (uintptr_t)(j * stored.ld * size)),
                      (size_t)(stored.rows * size));
    return status;
}

/* The host has to see the values, so an operand on the device is fetched. */
static xd_status_t bind_kernel(xd_gemm_packed_t *packed, const void *from, bool on_device) {
    const xd_operand_t operand = packed->operand;
    xd_gemm_shape_t s = packed->config.shape;
    const xd_storage_t stored = xd_shape_storage(&s, operand);
    const int size = xd_type_size(s.datatype);
    void *fetched = NULL;
    xd_status_t status = XD_OK;
    if (on_device) {
        xd_shape_tighten(&s, operand);
        fetched = xd_calloc((size_t)xd_shape_extent(&s, operand), (size_t)size);
        status = fetched ? transfer(xd_device_read, fetched, stored.rows, from, stored, size)
                         : xd_fail(XD_ERROR_MEMORY, "out of memory for a copy on the host");
    }
    const xd_dense_t matrix = {on_device ? fetched : from, s.datatype,
                               operand == XD_OPERAND_A ? s.m : s.n, s.k,
                               xd_bound_strides(&s, operand)};
    status = status ? xd_prefix_error(status, "%s", xd_operand_name(operand))
                    : xd_bind_resident(&packed->config, operand, &matrix, &packed->resident);
    xd_free(fetched);
    return status;
}

/* The copy keeps its leading dimension, and so the config's kernel. Once this has waited, any
 * stream may read it. */
static xd_status_t bind_copy(xd_gemm_packed_t *packed, const void *from, bool on_device) {
    const xd_gemm_shape_t *s = &packed->config.shape;
    const xd_storage_t stored = xd_shape_storage(s, packed->operand);
    const int64_t size = xd_type_size(s->datatype);
    packed->device_copy = xd_device_alloc(
        XD_PLACEMENT_CUDA, (size_t)xd_shape_extent(s, packed->operand) * (size_t)size);
    const xd_status_t status = packed->device_copy
                                   ? transfer(on_device ? xd_device_copy : xd_device_write,
                                              packed->device_copy, stored.ld, from, stored, size)
                                   : XD_ERROR_MEMORY;
    return status ? xd_prefix_error(status, "%s", xd_operand_name(packed->operand))
                  : xd_device_wait(XD_PLACEMENT_CUDA);
}

xd_status_t xd_bind_on_device(xd_gemm_packed_t *packed, const void *from) {
    const xd_gemm_config_t *config = &packed->config;
    const xd_problem_t problem = xd_resident_problem(config, packed->operand);
    xd_device_t *device = xd_config_chain(config)->tiers.links[0].tier->context;
    bool on_device = false;
    xd_status_t status = xd_require_cuda(device, &problem, "bound operands");
    if (status != XD_OK || !xd_config_needs(config, packed->operand))
        return status;
    status = find_operand(device, from, &on_device);
    if (status == XD_OK && xd_is_plain(config->shape.datatype))
        status = bind_kernel(packed, from, on_device);
    packed->form = packed->resident ? XD_PACKED_RESIDENT : XD_PACKED_COPY;
    return status != XD_OK || packed->resident ? status : bind_copy(packed, from, on_device);
}
