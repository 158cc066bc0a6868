/* An FFT as a list of steps, which the CPU and the devices all follow. Each reads the buffer that
 * the one before has written. A buffer, like a table, is a plane of real parts and then one of
 * imaginary parts; only the first step's input and the last one's output are interleaved. */
#ifndef XD_REGISTRY_PROBLEM_FFT_PLAN_H
#define XD_REGISTRY_PROBLEM_FFT_PLAN_H

#include "registry/base/arith.h"

#include <stdbool.h>
#include <xd/base.h>

/* Below this stride, a pass has twiddles for each butterfly, and not just for each run of them. */
enum { XD_FFT_WIDE = 8, XD_FFT_MAX_STEPS = 48 };

/* With a radix r, a Stockham pass of `count` butterflies. Butterfly t = q + stride p takes elements
 * t + k count, and gives its twiddled results j to q + stride (r p + j). Its table has the r roots
 * of unity, and then `twiddles` for each j from 1 on.
 *
 * With a radix of 0, element i of `count` becomes that of the input, or its conjugate, times that
 * of the table if there is one; or 0, from `stride` on. */
typedef struct {
    int64_t count, stride, twiddles;
    int64_t table, length; /* where it begins among the floats, and the length of its planes */
    int radix;
    bool conjugate;
} xd_fft_step_t;

/* One allocation, for `free`. Its buffers make it one thread's at a time. */
typedef struct {
    int n, step_count;
    xd_fft_step_t steps[XD_FFT_MAX_STEPS];
    int64_t pitch;        /* the length of a buffer's planes */
    int64_t table_floats; /* the two buffers follow them */
    _Alignas(XD_CACHE_LINE) float floats[];
} xd_fft_plan_t;

static inline size_t xd_fft_plan_bytes(const xd_fft_plan_t *plan) {
    return sizeof *plan + (size_t)(plan->table_floats + 4 * plan->pitch) * sizeof(float);
}

/* About log2(n), for n of 1 or more. */
static inline int xd_fft_levels(int n) {
    return 32 - __builtin_clz((unsigned)n);
}

/* The one entry point of an FFT's kernel. `out` may be `in`. For the chain's fallback kernel,
 * `slot` may be NULL. */
struct xd_slot;
typedef xd_status_t xd_fft_call_fn(struct xd_slot *slot, xd_fft_plan_t *plan, const float *in,
                                   float *out);

#endif
