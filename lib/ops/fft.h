/* Plans of FFTs, and the CPU as the floor of their chain. */
#ifndef XD_LIB_OPS_FFT_H
#define XD_LIB_OPS_FFT_H

#include "registry/problem/fft_plan.h"

/* For n of 1 or more. NULL without memory. */
xd_fft_plan_t *xd_fft_plan_create(int n);

/* A plan that is the caller's alone until xd_fft_plan_return. It comes from this thread's cache,
 * unless a signal handler has interrupted a call that has one. NULL without memory. */
xd_fft_plan_t *xd_fft_plan_take(int n);
void xd_fft_plan_return(xd_fft_plan_t *plan);

/* The FFT on the CPU, which is the fallback of its chain. It cannot fail. */
xd_fft_call_fn xd_fft_call;

#endif
