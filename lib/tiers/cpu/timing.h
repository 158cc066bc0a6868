/* Times CPU kernels of one problem against each other, on the calling thread. Their operands are
 * zeros of its own, with the problem's leading dimensions, since those decide how a kernel fares in
 * the caches. It is for the worker. */
#ifndef XD_LIB_TIERS_CPU_TIMING_H
#define XD_LIB_TIERS_CPU_TIMING_H

#include "jit/config.h"

enum { XD_MOST_TIMED = 16 };

/* False for a GEMM that does no arithmetic, or whose timing would take too much time or memory. */
bool xd_can_time(const xd_request_t *request);

/* Sets the nanoseconds of one call for each of up to XD_MOST_TIMED kernels. Declines if memory is
 * exhausted. */
bool xd_time_kernels(const xd_request_t *request, const xd_kernel_t *const kernels[], int count,
                     float nanoseconds[], xd_reason_t *reason);

#endif
