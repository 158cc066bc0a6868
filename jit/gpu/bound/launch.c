#include "jit/gpu/bound/launch.h"

#include <limits.h>

bool xd_launch_operator(const xd_specialised_t *kernel, xd_queue_t *queue,
                        const xd_operator_batch_t *batch, xd_reason_t *reason) {
    const xd_data_t type = kernel->plan.piece.datatype;
    const int64_t size = xd_type_size(type), most = batch->y.stride ? INT_MAX / batch->width : 1;
    for (int64_t first = 0, items; first < batch->count; first += items) {
        items = xd_min(batch->count - first, most);
        const struct OperatorArgs args = {
            .x = (int64_t)batch->x.first + first * batch->x.stride * size,
            .table = (int64_t)kernel->table.address,
            .y = (int64_t)batch->y.first + first * batch->y.stride * size,
            .ldx = batch->x.ld,
            .ldy = batch->y.ld,
            .stride_x = batch->x.stride,
            .stride_y = batch->y.stride,
            .alpha = xd_scalar_bits(type, batch->alpha),
            .beta = xd_scalar_bits(type, batch->beta),
            .width = batch->width,
            .columns = (int)(items * batch->width),
            .epilogue = {(int64_t)batch->bias, xd_scalar_bits(type, batch->pair[0]),
                         xd_scalar_bits(type, batch->pair[1]), 0}};
        if (!xd_specialised_launch(kernel, queue, (xd_args_t){.bound = args}, args.columns, reason))
            return false;
    }
    return true;
}
