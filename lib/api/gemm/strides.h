/* The checks that all strided batches share. Any thread may call them. One that fails has set the
 * last error. */
#ifndef XD_LIB_API_GEMM_STRIDES_H
#define XD_LIB_API_GEMM_STRIDES_H

#include "lib/batch/tasks.h"

/* Checks the size of any batch, which may be negative, and `task` unless that is NULL. */
xd_status_t xd_check_batchsize(int64_t batchsize, const xd_task_t *task);

/* Checks an operand that `count` items need, of which there is at least one. The messages call its
 * arguments `name` and "stride_" `name`. */
xd_status_t xd_check_strided(const xd_gemm_config_t *config, xd_operand_t operand, const char *name,
                             const void *base, int64_t stride, int64_t count);

#endif
