/* Bound operands of f64 and f32, with the other operand and C on the CUDA device. A problem's table
 * may have any size here, and has all the elements of an operand whose zeros are not skipped. Its
 * chain's epilogue may have a bias and an activation. A function that returns false has filled in
 * `reason`. */
#ifndef XD_JIT_GPU_BOUND_OPERATOR_H
#define XD_JIT_GPU_BOUND_OPERATOR_H

#include "jit/gpu/device/device.h"

/* The functions of xd_tier_t; the device is the tier's `context`. */
bool xd_gpu_accept_operator(const xd_request_t *request, xd_reason_t *reason);
bool xd_gpu_build_operator(const xd_request_t *request, xd_kernel_t *kernel, xd_reason_t *reason);
bool xd_gpu_describe_operator(const xd_tier_t *tier, const xd_request_t *request, FILE *out,
                              xd_reason_t *reason);
bool xd_gpu_list_operator(const xd_tier_t *tier, const xd_request_t *request, xd_listing_t listing,
                          char **code, xd_reason_t *reason);

/* Checks the operands of a strided batch with at least one item, and queues it on this thread's
 * stream. The source of the `bound` operand is not used. Any thread may call this. */
bool xd_gpu_run_operator(const xd_kernel_t *kernel, xd_operand_t bound, const xd_batch_t *batch,
                         xd_reason_t *reason);

#endif
