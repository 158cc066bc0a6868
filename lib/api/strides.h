/* The checks that all strided batches share. Any thread may call them. One that fails has set the
 * last error. */
#ifndef XD_LIB_API_STRIDES_H
#define XD_LIB_API_STRIDES_H

#include "lib/batch/tasks.h"

#include <inttypes.h>

/* Checks the size of any batch, which may be negative, and `task` unless that is NULL. */
xd_status_t xd_check_batchsize(int64_t batchsize, const xd_task_t *task);

/* Refuses a stride by which the distance to the end of any of `count` items has no 64-bit value in
 * bytes. The message calls it "stride_" `name`. */
XD_INLINE xd_status_t xd_check_reach(const char *name, int64_t count, int64_t stride,
                                     int64_t extent, int64_t size) {
    int64_t lowest, end;
    if (xd_reach_of_items(count, stride, extent, size, &lowest, &end))
        return XD_OK;
    return xd_fail(XD_ERROR_ARGUMENT,
                   "stride_%s is %" PRId64 ", so that the extent of a batchsize of %" PRId64
                   " overflows",
                   name, stride, count);
}

/* Checks an operand that `count` items need, of which there is at least one. The messages call its
 * arguments `name` and "stride_" `name`. */
xd_status_t xd_check_strided(const xd_gemm_config_t *config, xd_operand_t operand, const char *name,
                             const void *base, int64_t stride, int64_t count);

#endif
