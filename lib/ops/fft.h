/* FFT plans, and the CPU's FFT. Any thread may call these functions, but a plan contains its work
 * buffers, and so serves one thread at a time. NULL means that memory is exhausted; reporting that
 * is up to the caller. */
#ifndef XD_LIB_OPS_FFT_H
#define XD_LIB_OPS_FFT_H

#include "registry/problem/fft_plan.h"

/* Makes a plan for n >= 1 points, which the caller releases with `free`. */
xd_fft_plan_t *xd_fft_plan_create(int n);

/* Lends a plan for n points until xd_fft_plan_return. It comes from this thread's cache, unless the
 * thread already has a plan on loan, as when a signal handler has interrupted an FFT. A new plan is
 * then made for this loan alone. */
xd_fft_plan_t *xd_fft_plan_take(int n);

/* Ends this thread's latest loan. Do not call it if xd_fft_plan_take returned NULL. */
void xd_fft_plan_return(xd_fft_plan_t *plan);

/* The FFT on the CPU, which is the fallback of its chain. It cannot fail. */
xd_fft_call_fn xd_fft_call;

#endif
